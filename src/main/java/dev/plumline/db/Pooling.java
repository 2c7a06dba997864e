package dev.plumline.db;

import dev.plumline.config.SetupException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.flink.util.function.SupplierWithException;
import org.postgresql.PGConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refuses a pooler that lends a server connection for one transaction or statement at a time. A
 * session's settings, its role among them, would hold only by chance, and pass to other clients.
 */
public final class Pooling {
  private static final Logger LOG = LoggerFactory.getLogger(Pooling.class);
  private static final int ANSWER_MILLIS = 2000;
  private static final int ROUNDS = 5;

  private Pooling() {}

  /**
   * Gives the id of the connection's own server process, and throws {@link SetupException} if it
   * has none. Only behind a pooler, which makes up the id that it gives the driver, is {@code
   * another} opened.
   */
  public static int ownBackend(
      Connection connection,
      SupplierWithException<Connection, SQLException> another,
      String setting)
      throws SQLException {
    int backend = backend(connection);
    if (connection.unwrap(PGConnection.class).getBackendPID() != backend
        && isShared(connection, backend, another)) {
      throw new SetupException(
          setting
              + " leads to a pooler that shares server connections between clients, so the job's settings and locks would not hold; set pool_mode = session for this database or user, or connect to the server itself");
    }
    return backend;
  }

  /** Asks twice in a row, since a pool of two that takes turns would look like two sessions. */
  private static boolean isShared(
      Connection connection, int backend, SupplierWithException<Connection, SQLException> another) {
    try (Connection other = another.get()) {
      other.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
      for (int round = 0; round < ROUNDS; round++) {
        if (backend(other) == backend
            || backend(connection) != backend
            || backend(connection) != backend) {
          return true;
        }
      }
    } catch (SQLException e) {
      LOG.debug("The pool is full, though one that shared could lend this idle connection", e);
    }
    return false;
  }

  private static int backend(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SELECT pg_backend_pid()")) {
      row.next();
      return row.getInt(1);
    }
  }
}
