package dev.plumline.verify;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.plumline.db.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.postgresql.PGConnection;

/**
 * Cancels a session's statements from a time on, until it is closed. The server's own timeout is
 * for one statement, and the search for refused rows runs thousands.
 */
final class TimeLimit implements AutoCloseable {
  private static final long AGAIN_MILLIS = 50;

  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final PGConnection connection;

  TimeLimit(Session session, Duration limit) throws SQLException {
    connection = session.jdbc().unwrap(PGConnection.class);
    var unused = timer.schedule(this::cancel, limit.toMillis(), MILLISECONDS);
  }

  /** A server ignores it between statements. */
  private synchronized boolean cancel() throws SQLException {
    if (!timer.isShutdown()) {
      connection.cancelQuery();
      var unused = timer.schedule(this::cancel, AGAIN_MILLIS, MILLISECONDS);
    }
    return true;
  }

  @Override
  public synchronized void close() {
    timer.shutdownNow();
  }
}
