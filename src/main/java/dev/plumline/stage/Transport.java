package dev.plumline.stage;

import dev.plumline.db.Session;
import dev.plumline.stage.StagingSql.StagingTable;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Collections;

/** A way for rows to reach a staging table. */
interface Transport {
  int INSERT_BATCH = 1024;

  Transport COPY =
      (session, name, table, rows) ->
          session.copy("COPY " + name + table.names() + " FROM STDIN", rows.array(), rows.length());

  Transport INSERT =
      (session, name, table, rows) ->
          session.atomically(inside -> insert(inside, name + table.names(), rows));

  /** Puts all the rows into the table of this name, or throws. */
  void send(Session session, String name, StagingTable table, CopyText rows) throws SQLException;

  private static void insert(Session session, String name, CopyText rows) throws SQLException {
    String parameters = String.join(", ", Collections.nCopies(rows.values(0).size(), "?"));
    try (PreparedStatement statement =
        session.jdbc().prepareStatement("INSERT INTO " + name + " VALUES (" + parameters + ")")) {
      for (int row = 0; row < rows.rows(); row++) {
        int parameter = 0;
        for (String value : rows.values(row)) {
          statement.setObject(++parameter, value, Types.OTHER);
        }
        statement.addBatch();
        if ((row + 1) % INSERT_BATCH == 0) {
          statement.executeBatch();
        }
      }
      statement.executeBatch();
    }
  }
}
