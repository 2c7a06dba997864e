package dev.plumline.verify;

import dev.plumline.db.Activity;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.ledger.Markers;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.TableLocks;
import dev.plumline.source.jdbc.QueryReader;
import dev.plumline.verify.Suspects.Picked;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Mends one table's suspects, a few at a time. Each lot is read from upstream again and written
 * under the job's commit lock, so whatever the stream commits later ends at the same value or a
 * newer one. Nothing is read again while the job has committed nothing to the table, since the
 * first reading is then as good.
 */
final class Mender {
  private static final long FIRST_ROWS = 256;
  private static final long MOST_ROWS = 100_000;

  /** How long a lot should hold the job's commits back. */
  private static final Duration AIM = Duration.ofSeconds(1);

  /** The most that it waits, with commits held back, for upstream or for a lock. */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  /** A lot that takes longer is undone, and tried again in parts. */
  private static final Duration LIMIT = Duration.ofMillis(3500);

  private static final int MOST_SLOW_READS = 20;

  final Mirror mirror;
  private final Session session;
  private final Copier copier;
  private final LiveJob job;
  private final Activity activity;
  private final Comparison comparison;
  private final Suspects suspects;
  private final WorkSchema work;
  private final MendingRows rows;
  private final long commitBefore;
  private final Set<String> tried = new HashSet<>();
  private TableCounts mended = TableCounts.NONE;
  private long size = FIRST_ROWS;
  private Duration held = Duration.ZERO;
  private @Nullable Duration quickest;

  /** It is made before upstream is first read. */
  Mender(Session session, Copier copier, LiveJob job, Activity activity, Comparison comparison)
      throws SQLException {
    this.session = session;
    this.copier = copier;
    this.job = job;
    this.activity = activity;
    this.comparison = comparison;
    mirror = comparison.mirror;
    suspects = comparison.suspects;
    work = new WorkSchema(mirror.plan().job());
    rows = new MendingRows(session, mirror, suspects);
    commitBefore = job.lastCommit(mirror.id());
  }

  /**
   * Mends the suspects that meet a condition, or, from the second time on, those of them that were
   * refused. Gives how many are refused now.
   */
  long mend(String condition) throws SQLException, InterruptedException {
    long[] refused = {0};
    comparison.attempt(
        () -> {
          if (tried.isEmpty()) {
            session.execute(
                "CREATE INDEX ON %s (_id); ANALYZE %1$s (_id)".formatted(suspects.table()));
          }
          String again = condition + " AND _reason IS NOT NULL";
          mendAll(
              tried.add(condition)
                  ? condition + " AND _flaw IS NULL AND " + Suspects.STANDING
                  : again);
          refused[0] = suspects.count(again);
        });
    return refused[0];
  }

  private void mendAll(String condition) throws SQLException, InterruptedException {
    Instant mendedAt = Instant.now();
    int slowReads = 0;
    for (long done = 0; ; ) {
      activity.doing("Mending " + mirror.id(), mended.written());
      Picked picked = suspects.pick(condition + " AND _id > " + done, size);
      if (picked.count() == 0) {
        return;
      }
      boolean live = job.runs();
      try {
        mended = mended.plus(session.transaction(inside -> write(picked, live)));
        done = picked.last();
        slowReads = 0;
        mendedAt = Instant.now();
        resize(picked.count());
      } catch (SQLException e) {
        if (e instanceof QueryReader.TooSlow && ++slowReads == MOST_SLOW_READS) {
          throw new SQLException(
              "upstream takes over %d s to find rows by their key, which is too long to hold the job back; index the key there, or stop the job for this sync"
                  .formatted(PATIENCE.toSeconds()),
              e);
        }
        if (e instanceof QueryReader.TooSlow || (Fault.cancelled(e) && picked.count() > 1)) {
          size = Math.max(1, picked.count() / 8);
        } else if (!isBusy(e, mendedAt)) {
          throw e;
        }
        held = PATIENCE;
      }
      if (live) {
        Thread.sleep(held.toMillis() / 2);
      }
    }
  }

  /** Whether another session was in the way, and may still be waited for. */
  private boolean isBusy(SQLException error, Instant since) {
    return (Fault.lockBusy(error) || "40P01".equals(error.getSQLState()))
        && Instant.now().isBefore(since.plus(mirror.plan().job().target().retryFor()));
  }

  private TableCounts write(Picked picked, boolean live) throws SQLException {
    session.lock(work.commitLock());
    Instant locked = Instant.now();
    // What one row takes, the job's own commits take too.
    try (TimeLimit unused =
        live && picked.count() > 1 ? new TimeLimit(session, atLeast(LIMIT, 3)) : null) {
      lockTable();
      String fresh = null;
      if (!mirror.keyless() && job.lastCommit(mirror.id()) != commitBefore) {
        Instant deadline = live ? locked.plus(PATIENCE) : Instant.MAX;
        copier.copy(mirror, new Copier.Reading(suspects.keys(picked), false, deadline), read -> {});
        fresh = suspects.compare(picked.scope(), true);
        copier.drop(mirror);
      }
      TableCounts written = rows.write(picked, fresh);
      held = Duration.between(locked, Instant.now());
      return written;
    }
  }

  private void lockTable() throws SQLException {
    session.execute("SET LOCAL lock_timeout = " + PATIENCE.toMillis());
    // A command that is suspended, or cut off from the database, must not keep the lock.
    session.limitIdling(Duration.ofSeconds(5));
    TableLocks.lock(session, mirror.plan().server(), mirror.target());
  }

  private void resize(long last) {
    quickest = quickest == null || held.compareTo(quickest) < 0 ? held : quickest;
    long fitting = last * atLeast(AIM, 1.5).toMillis() / Math.max(1, held.toMillis());
    size = Math.max(1, Math.min(MOST_ROWS, Math.min(4 * size, fitting)));
  }

  /**
   * A time, or so many times that of the quickest lot. A table that must be scanned costs as much
   * for a few rows as for many, so it gets many.
   */
  private Duration atLeast(Duration time, double times) {
    long scans = quickest == null ? 0 : Math.round(quickest.toMillis() * times);
    return Duration.ofMillis(Math.max(time.toMillis(), scans));
  }

  /** Sees to it that nothing that the job still holds for the table undoes the mending. */
  void ready() throws SQLException, InterruptedException {
    comparison.attempt(
        () -> {
          if (!mirror.keyless()) {
            rows.forgetOutdated(comparison.readAt());
          } else if (job.stoppedBehind()) {
            comparison.note(
                "left as it is: it has no key, so the changes that the job has yet to load would count twice; start the job, and run sync again");
            comparison.finish(TableCounts.NONE, suspects.rows(Suspects.STANDING));
          } else {
            forgetParked();
          }
        });
    if (comparison.isEqual()) {
      forgetParked();
    }
  }

  /** Without a key, a delete may be waiting for a row that is in flight. */
  private void forgetParked() throws SQLException, InterruptedException {
    if (rows.hasParked() && (!mirror.keyless() || job.catchUp() || !job.stoppedBehind())) {
      rows.forgetParked(comparison.readAt());
    }
  }

  /** Settles the table's outcome. If it is equal, no older row may be written to it later. */
  void finish() throws SQLException, InterruptedException {
    comparison.attempt(
        () -> comparison.finish(mended, suspects.rows("coalesce(_flaw, _reason) IS NOT NULL")));
    if (comparison.isEqual()) {
      forgetParked();
      session.atomically(
          inside -> {
            session.lock(work.commitLock());
            new Markers(work).replacedBefore(session, mirror.id(), comparison.readAt());
          });
    }
  }
}
