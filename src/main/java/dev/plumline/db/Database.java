package dev.plumline.db;

import dev.plumline.config.TargetSpec;
import java.io.Closeable;
import java.sql.SQLException;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The target as an operator uses it: one connection, opened when needed, and patience while the
 * database is away or busy.
 */
public final class Database implements Closeable {
  static final String SUBJECT = "the database";

  private final TargetSpec target;
  private final Waits waits;
  private final Session.Task setUp;
  private volatile @Nullable Session session;
  private volatile boolean closed;

  public Database(TargetSpec target) {
    this(target, Waits.UNLISTED, session -> {});
  }

  /** Runs {@code setUp} on each new connection. */
  public Database(TargetSpec target, Waits waits, Session.Task setUp) {
    this.target = target;
    this.waits = waits;
    this.setUp = setUp;
  }

  /**
   * Runs the work, from its start and on a new connection after each passing fault, for up to
   * {@code target.retry-for}.
   */
  public <T> T retrying(Session.Work<T> work) throws SQLException, InterruptedException {
    try (Wait wait = waits.begin(SUBJECT)) {
      Instant deadline = null;
      while (true) {
        Instant started = Instant.now();
        try {
          return once(work, wait);
        } catch (SQLException e) {
          if (closed) {
            throw new InterruptedException("The job is being cancelled");
          }
          if (Fault.of(e) != Fault.PASSING) {
            throw e;
          }
          if (deadline == null) {
            deadline = (Fault.lockBusy(e) ? started : Instant.now()).plus(target.retryFor());
          }
          if (!Instant.now().isBefore(deadline)) {
            String lead = "The database was away or busy for longer than target.retry-for: ";
            throw new SQLException(lead + Fault.describe(e), e.getSQLState(), e);
          }
          wait.backOff(Fault.describe(e));
        }
      }
    }
  }

  /** Runs the work with no second try. */
  public <T> T once(Session.Work<T> work) throws SQLException {
    try (Wait wait = waits.begin(SUBJECT)) {
      return once(work, wait);
    }
  }

  private <T> T once(Session.Work<T> work, Wait wait) throws SQLException {
    try {
      Session current = connected();
      wait.runsOn(current);
      return work.run(current);
    } catch (SQLException e) {
      if (Fault.of(e) == Fault.PASSING) {
        disconnect();
      }
      throw e;
    }
  }

  private Session connected() throws SQLException {
    Session current = session;
    if (current == null) {
      current = Session.open(target);
      session = current;
      if (closed) {
        disconnect();
      }
      try {
        setUp.run(current);
      } catch (SQLException e) {
        disconnect();
        throw e;
      }
    }
    return current;
  }

  private void disconnect() {
    Session current = session;
    session = null;
    if (current != null) {
      current.abort();
    }
  }

  /** Ends any statement that is running. Another thread may call this. */
  @Override
  public void close() {
    closed = true;
    disconnect();
  }
}
