package dev.plumline.upstream;

import dev.plumline.schema.SourceTable;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One family's catalog. It names tables as that family's change records do, with no topic. */
interface UpstreamCatalog {
  /** The users' tables, without partitions. */
  List<SourceTable> tables(Connection connection) throws SQLException;

  /** Those of other databases than the URL's, which the connection reaches too. */
  default List<SourceTable> tablesElsewhere(Connection connection) throws SQLException {
    return List.of();
  }

  /** The tables and partitions that have this name, in any schema and any case. */
  List<SourceTable> named(Connection connection, String name) throws SQLException;

  /** Whichever of those have this schema and this very spelling, if that is quicker to find. */
  default List<SourceTable> spelt(Connection connection, String schema, String name)
      throws SQLException {
    return List.of();
  }

  /** Null if the table is gone. */
  @Nullable UpstreamTable describe(Connection connection, SourceTable table) throws SQLException;

  /** The table that this is a partition of, at any depth; else itself. */
  default SourceTable root(Connection connection, SourceTable table) throws SQLException {
    return table;
  }

  /** Reads the current row. */
  interface Row<T> {
    T read(ResultSet row) throws SQLException;
  }

  static <T> List<T> query(
      Connection connection, String sql, Row<T> row, @Nullable String... values)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) {
        statement.setString(i + 1, values[i]);
      }
      return rows(statement.executeQuery(), row);
    }
  }

  /** Reads a result, and closes it. */
  static <T> List<T> rows(ResultSet result, Row<T> row) throws SQLException {
    try (result) {
      List<T> rows = new ArrayList<>();
      while (result.next()) {
        rows.add(row.read(result));
      }
      return rows;
    }
  }
}
