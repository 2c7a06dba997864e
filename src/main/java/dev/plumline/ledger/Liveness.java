package dev.plumline.ledger;

import dev.plumline.config.JobSpec;
import dev.plumline.db.LockWait;
import dev.plumline.db.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Whether a job runs, and how far it is behind its source, as its target tells. All times are of
 * the target's clock.
 *
 * @param now when this was read
 * @param heardAt the run's last heartbeat. For release 1.0, which has none, its last commit
 * @param caughtUpAt all that the source held at this time is committed
 * @param lag zero if nothing is left to commit, else the time since {@code caughtUpAt}. Null if
 *     that is not known
 * @param backlog the records of Kafka, or the files, that were not committed at {@code heardAt}
 * @param failure the last one, unless a run has ended well since
 */
public record Liveness(
    State state,
    Instant now,
    @Nullable Instant heardAt,
    @Nullable Instant caughtUpAt,
    @Nullable Duration lag,
    long backlog,
    @Nullable LastFailure failure) {
  /** How often a run writes its heartbeat. */
  public static final Duration BEAT = Duration.ofSeconds(2);

  /** An older heartbeat no longer shows that the source has nothing new. */
  private static final Duration STALE = BEAT.multipliedBy(4);

  private static final Duration SILENCE = Duration.ofSeconds(30);

  /** What has become of the latest run. */
  public enum State {
    /** No run is known. */
    NONE,
    ALIVE,
    /** It has connections, but its heartbeat has stopped. */
    HUNG,
    /** It went without a word. */
    DEAD,
    /** Flink may be about to restart it. */
    FAILED,
    STOPPED,
    /** A bounded run that has committed. */
    FINISHED;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Why a run ended or restarted. */
  public record LastFailure(Instant at, String message) {}

  private record Heard(String run, long submitted, Instant at, RunLog.Beat beat) {}

  private record Failed(String run, long submitted, LastFailure failure) {}

  public boolean alive() {
    return state == State.ALIVE;
  }

  /**
   * Whether all that the source held at this time is committed. Take the time from {@link #clock}.
   */
  public boolean hasCommitted(Instant time) {
    return caughtUpAt != null && !caughtUpAt.isBefore(time);
  }

  /** Whether a monitor that allows this lag has nothing to report. */
  public boolean isWithin(Duration most) {
    return (alive() || state == State.FINISHED) && (lag == null || lag.compareTo(most) <= 0);
  }

  /** The target's time. */
  public static Instant clock(Session session) throws SQLException {
    return session.one("SELECT clock_timestamp()", row -> row.getTimestamp(1).toInstant());
  }

  /** Of the job's runs of the kind that its file describes: bounded or continuous. */
  public static Liveness read(Session session, JobSpec job) throws SQLException {
    return read(session, new WorkSchema(job), job.source().input().bounded());
  }

  public static Liveness read(Session session, WorkSchema work, boolean bounded)
      throws SQLException {
    if (!work.exists(session)) {
      return new Liveness(State.NONE, clock(session), null, null, null, 0, null);
    }
    boolean logged = work.hasTable(session, RunLog.HEARTBEATS);
    List<Heard> runs = logged ? heartbeats(session, work, bounded) : List.of();
    Failed failed = logged ? lastFailure(session, work, bounded).orElse(null) : null;
    for (Heard run : runs) {
      if (run.beat().state() == State.ALIVE && isConnected(session, work, run.run())) {
        return of(run, true, failed, clock(session));
      }
    }
    Heard latest = runs.isEmpty() ? null : runs.get(0);
    long submitted = latest == null ? 0 : latest.submitted();
    Claim.Holder holder = bounded ? null : Claim.holder(session, work).orElse(null);
    boolean unheard =
        holder != null
            && holder.submittedMicros() > submitted
            && isConnected(session, work, holder.run());
    Instant now = clock(session);
    if (!unheard && failed != null && failed.submitted() > submitted) {
      return new Liveness(
          State.FAILED, now, failed.failure().at(), null, null, 0, failed.failure());
    }
    if (!unheard && latest != null) {
      return of(latest, false, failed, now);
    }
    // A run of release 1.0 is known by its connections and its commits alone.
    Instant commit = new Ledger(work).latest(session).map(Ledger.Entry::at).orElse(null);
    State ended = commit == null ? State.NONE : bounded ? State.FINISHED : State.STOPPED;
    Duration lag = unheard || commit == null ? null : Duration.between(commit, now);
    return new Liveness(unheard ? State.ALIVE : ended, now, commit, null, lag, 0, null);
  }

  private static Liveness of(Heard run, boolean connected, @Nullable Failed failed, Instant now) {
    RunLog.Beat beat = run.beat();
    Duration silence = Duration.between(run.at(), now);
    State state = beat.state();
    if (connected) {
      state = silence.compareTo(SILENCE) > 0 ? State.HUNG : State.ALIVE;
    } else if (state != State.FINISHED
        && failed != null
        && failed.run().equals(run.run())
        && failed.failure().at().isAfter(beat.startedAt())) {
      state = State.FAILED;
    } else if (state == State.ALIVE) {
      state = State.DEAD;
    }
    boolean level = connected && !beat.behind() && silence.compareTo(STALE) <= 0;
    Instant caughtUpAt = beat.caughtUpAt();
    Duration lag =
        caughtUpAt == null ? null : level ? Duration.ZERO : Duration.between(caughtUpAt, now);
    boolean endedWell = state == State.STOPPED || state == State.FINISHED;
    LastFailure failure = failed == null || endedWell ? null : failed.failure();
    return new Liveness(state, now, run.at(), caughtUpAt, lag, beat.backlog(), failure);
  }

  /** The last of each run, the latest run first. */
  private static List<Heard> heartbeats(Session session, WorkSchema work, boolean bounded)
      throws SQLException {
    return session.list(
        """
        SELECT DISTINCT ON (submitted, run) run, submitted, heard_at, state, started_at, caught_up_at, behind, backlog
        FROM %s WHERE job = ? AND bounded = ? ORDER BY submitted DESC, run, heard_at DESC"""
            .formatted(work.table(RunLog.HEARTBEATS)),
        row ->
            new Heard(row.getString(1), row.getLong(2), row.getTimestamp(3).toInstant(), beat(row)),
        work.job(),
        bounded);
  }

  private static RunLog.Beat beat(ResultSet row) throws SQLException {
    Timestamp caughtUpAt = row.getTimestamp(6);
    return new RunLog.Beat(
        State.valueOf(row.getString(4).toUpperCase(Locale.ROOT)),
        row.getTimestamp(5).toInstant(),
        caughtUpAt == null ? null : caughtUpAt.toInstant(),
        row.getBoolean(7),
        row.getLong(8));
  }

  private static Optional<Failed> lastFailure(Session session, WorkSchema work, boolean bounded)
      throws SQLException {
    return session.first(
        "SELECT run, submitted, failed_at, message FROM %s WHERE job = ? AND bounded = ? ORDER BY submitted DESC, failed_at DESC LIMIT 1"
            .formatted(work.table(RunLog.FAILURES)),
        row ->
            new Failed(
                row.getString(1),
                row.getLong(2),
                new LastFailure(row.getTimestamp(3).toInstant(), row.getString(4))),
        work.job(),
        bounded);
  }

  private static boolean isConnected(Session session, WorkSchema work, String run)
      throws SQLException {
    return session.exists(LockWait.holders(work.runLock(run)));
  }
}
