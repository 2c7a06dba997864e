package dev.plumline.verify;

import dev.plumline.db.Activity;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.ledger.Markers;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.Merge;
import dev.plumline.source.jdbc.QueryReader;
import dev.plumline.verify.Suspects.Picked;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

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

  private static final int MOST_SLOW_READS = 5;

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
  private Duration quickest = Duration.ofDays(1);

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
    Instant busyUntil = Instant.now().plus(mirror.plan().job().target().retryFor());
    int slowReads = 0;
    for (long done = 0; ; ) {
      activity.doing("Mending " + mirror.id(), mended.written());
      Picked picked = suspects.pick(condition + " AND _id > " + done, size);
      if (picked.keys().isEmpty()) {
        return;
      }
      try {
        mended = mended.plus(session.transaction(inside -> write(picked)));
        done = picked.last();
        slowReads = 0;
        busyUntil = Instant.now().plus(mirror.plan().job().target().retryFor());
        resize(picked.keys().size());
      } catch (QueryReader.TooSlow e) {
        if (++slowReads == MOST_SLOW_READS) {
          throw new SQLException(
              "upstream takes over %d s to find rows by their key, which is too long to hold the job back; index the key there, or stop the job for this sync"
                  .formatted(PATIENCE.toSeconds()),
              e);
        }
        size = Math.max(1, picked.keys().size() / 4);
        held = PATIENCE;
      } catch (SQLException e) {
        boolean busy = Fault.lockBusy(e) || "40P01".equals(e.getSQLState());
        if (!busy || Instant.now().isAfter(busyUntil)) {
          throw e;
        }
        held = PATIENCE;
      }
      if (job.runs()) {
        Thread.sleep(held.toMillis() / 2);
      }
    }
  }

  private TableCounts write(Picked picked) throws SQLException {
    lock();
    Instant locked = Instant.now();
    String source = null;
    if (!mirror.keyless() && job.lastCommit(mirror.id()) != commitBefore) {
      copier.copy(
          mirror, picked.keys(), job.runs() ? locked.plus(PATIENCE) : Instant.MAX, read -> {});
      source = suspects.compare(picked.scope(), true);
      copier.drop(mirror);
    }
    TableCounts written = rows.write(picked, source);
    held = Duration.between(locked, Instant.now());
    return written;
  }

  private void lock() throws SQLException {
    session.lock(work.commitLock());
    session.execute("SET LOCAL lock_timeout = " + PATIENCE.toMillis());
    // A command that is suspended, or cut off from the database, must not keep the lock.
    session.execute(
        "SELECT set_config(name, '5s', true) FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout'");
    Merge.lock(session, mirror.plan().server(), mirror.target());
  }

  /** A table that must be scanned costs as much for a few rows as for many, so it gets many. */
  private void resize(long last) {
    quickest = Collections.min(List.of(quickest, held));
    long aim = Math.max(AIM.toMillis(), quickest.toMillis() * 3 / 2);
    long fitting = last * aim / Math.max(1, held.toMillis());
    size = Math.max(1, Math.min(MOST_ROWS, Math.min(4 * size, fitting)));
  }

  /** Settles the table's outcome. It was compared with upstream as that was after this time. */
  void finish(Instant started) throws SQLException, InterruptedException {
    comparison.attempt(
        () -> comparison.finish(mended, suspects.rows("coalesce(_flaw, _reason) IS NOT NULL")));
    Finding.Verdict verdict = comparison.finding().verdict();
    if (verdict == Finding.Verdict.EQUAL || verdict == Finding.Verdict.MENDED) {
      rows.forgetParked(started);
      session.atomically(
          inside -> {
            session.lock(work.commitLock());
            new Markers(work).replacedBefore(session, mirror.id(), started);
          });
    }
  }
}
