package dev.plumline.db;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * One session's savepoints.
 *
 * <p>Greenplum 7.0 and 7.1 lose rows that are written under a savepoint, if another session's query
 * scans them before the commit: that query marks their writer as aborted. So there a transaction
 * runs without savepoints. Only if it meets an error does it run again with them, and it must then
 * keep readers out of its tables.
 */
final class Savepoints {
  private final Session session;
  private @Nullable Boolean unsafe;
  private Stage stage = Stage.OUTSIDE;

  private enum Stage {
    OUTSIDE,
    FIRST_TRY,
    SECOND_TRY
  }

  /** Ends a first try, past the code that would have gone on from a savepoint. */
  private static final class Needed extends RuntimeException {
    private static final long serialVersionUID = 1L;
    final SQLException error;

    Needed(SQLException error) {
      super(error);
      this.error = error;
    }
  }

  Savepoints(Session session) {
    this.session = session;
  }

  /** Runs a whole transaction. One that went on with earlier work cannot run again. */
  <T> T around(Session.Work<T> transaction, boolean repeatable) throws SQLException {
    try {
      stage = Stage.FIRST_TRY;
      return transaction.run(session);
    } catch (Needed e) {
      if (!repeatable) {
        throw e.error;
      }
      stage = Stage.SECOND_TRY;
      return transaction.run(session);
    } finally {
      stage = Stage.OUTSIDE;
    }
  }

  boolean secondTry() {
    return stage == Stage.SECOND_TRY;
  }

  <T> T nested(Session.Work<T> work) throws SQLException {
    if (unsafe == null) {
      unsafe = Server.of(session).title().matches("Greenplum Database 7\\.[01]\\..*");
    }
    return unsafe && stage == Stage.FIRST_TRY ? without(work) : under(work);
  }

  private <T> T without(Session.Work<T> work) throws SQLException {
    try {
      return work.run(session);
    } catch (SQLException e) {
      if (Fault.of(e) == Fault.PASSING || Fault.cancelled(e)) {
        throw e;
      }
      throw new Needed(e);
    }
  }

  private <T> T under(Session.Work<T> work) throws SQLException {
    session.execute("SAVEPOINT nested");
    T result;
    try {
      result = work.run(session);
    } catch (SQLException e) {
      if (Fault.of(e) != Fault.PASSING) {
        session.execute("ROLLBACK TO SAVEPOINT nested; RELEASE SAVEPOINT nested");
      }
      throw e;
    }
    session.execute("RELEASE SAVEPOINT nested");
    return result;
  }
}
