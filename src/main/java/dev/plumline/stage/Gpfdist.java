package dev.plumline.stage;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.GpfdistSpec;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.stage.StagingSql.StagingTable;
import java.io.Closeable;
import java.io.IOException;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Has Greenplum's segments fetch the rows from the writer, so that none passes the coordinator.
 *
 * <p>They read a temporary external table. Its columns are text, so one serves all staging tables
 * of its width, and neither new tables nor new shapes fill the catalog. Its location holds a secret
 * that is made for the connection and is never logged.
 */
final class Gpfdist implements Transport, Closeable {
  private static final String EXTERNAL = "plumline_gpfdist_";
  private static final String CONNECTION_FAILURE = "08006";
  private static final int SECRET_BYTES = 16;

  private final GpfdistServer server;
  private final SecureRandom random = new SecureRandom();

  /** The connection that has the external tables of these widths, with this secret. */
  private @Nullable Session owner;

  private final Set<Integer> widths = new HashSet<>();
  private String secret = "";

  /** Begins to listen. The message of a failure is for the user. */
  Gpfdist(GpfdistSpec spec) throws IOException {
    server = new GpfdistServer(spec);
  }

  @Override
  public void send(Session session, String name, StagingTable table, CopyText rows)
      throws SQLException {
    List<String> types = table.types();
    String values =
        IntStream.range(0, types.size())
            .mapToObj(place -> "f" + place + "::" + types.get(place))
            .collect(joining(", "));
    String insert = "INSERT INTO %s%s SELECT %s FROM ".formatted(name, table.names(), values);
    transfer(session, types.size(), rows, (inside, external) -> inside.execute(insert + external));
  }

  /** Has every segment connect, and one of them fetch a row. */
  void probe(Session session) throws SQLException {
    CopyText row = new CopyText();
    row.beginRow();
    row.endRow();
    row.number(CopyText.LEAST_ID);
    transfer(
        session, 1, row, (inside, external) -> inside.number("SELECT count(*) FROM " + external));
  }

  /** Reads an external table, and gives the number of its rows. */
  private interface Scan {
    long run(Session session, String external) throws SQLException;
  }

  private void transfer(Session session, int width, CopyText rows, Scan scan) throws SQLException {
    try {
      String external = external(session, width);
      try (GpfdistServer.Offer unused = server.offer(secret, rows)) {
        session.atomically(
            inside -> {
              // A segment would wait for ever on a connection that the network has lost.
              inside.execute("SET LOCAL readable_external_table_timeout = 60");
              long fetched = scan.run(inside, external);
              if (fetched != rows.rows()) {
                throw new SQLException(
                    "gpfdist delivered %d rows of %d".formatted(fetched, rows.rows()),
                    CONNECTION_FAILURE);
              }
            });
      }
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  private String external(Session session, int width) throws SQLException {
    if (!session.equals(owner)) {
      // With a new secret, a statement that outlives its connection can take no later rows.
      byte[] bytes = new byte[SECRET_BYTES];
      random.nextBytes(bytes);
      secret = HexFormat.of().formatHex(bytes);
      widths.clear();
      owner = session;
    }
    if (!widths.contains(width)) {
      // Unlike execute, this does not log the statement.
      session.update(
          """
          CREATE EXTERNAL TEMPORARY TABLE %s (%s) LOCATION (%s)
          FORMAT 'TEXT' (NEWLINE 'LF') ENCODING 'UTF8'"""
              .formatted(
                  EXTERNAL + width,
                  IntStream.range(0, width).mapToObj(i -> "f" + i + " text").collect(joining(", ")),
                  Sql.literal("gpfdist://" + server.address() + "/" + secret)));
      widths.add(width);
    }
    return "pg_temp." + EXTERNAL + width;
  }

  /** The error has no cause, since Greenplum's own quotes the location in several of its parts. */
  private SQLException explain(SQLException error) {
    String words = Fault.describe(error).replace(secret, "***");
    String state = String.valueOf(error.getSQLState());
    // A segment's crash takes the temporary tables with it. A new connection makes them again.
    if (state.matches("42P01|3F000") && words.contains("pg_temp")) {
      return new SQLException(words, CONNECTION_FAILURE);
    }
    if (state.startsWith("08") && words.contains("gpfdist")) {
      words = "Greenplum's segments cannot fetch rows from %s: %s".formatted(address(), words);
    }
    return new SQLException(words, error.getSQLState());
  }

  String address() {
    return server.address();
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
