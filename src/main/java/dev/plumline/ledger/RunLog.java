package dev.plumline.ledger;

import dev.plumline.config.JobSpec;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes what {@link Liveness} reads: a run's heartbeats and failures. Like the ledger it only
 * inserts, and prunes now and then. No commit touches these tables, so neither waits for the other.
 *
 * <p>The tables hold times of the target's clock. Those given here are of this machine's.
 */
public record RunLog(WorkSchema work, Run run, boolean bounded) {
  static final String HEARTBEATS = "heartbeats";
  static final String FAILURES = "failures";
  private static final int MOST_ROWS = 100;

  /**
   * What an attempt says of itself.
   *
   * @param caughtUpAt all that the source held at this time is committed
   * @param behind whether the source holds more, or does not answer
   * @param backlog the records of Kafka, or the files, that are not committed
   */
  public record Beat(
      Liveness.State state,
      Instant startedAt,
      @Nullable Instant caughtUpAt,
      boolean behind,
      long backlog) {
    public Duration lag() {
      return behind && caughtUpAt != null
          ? Duration.between(caughtUpAt, Instant.now())
          : Duration.ZERO;
    }
  }

  public RunLog(JobSpec job, Run run) {
    this(new WorkSchema(job), run, job.source().input().bounded());
  }

  /** How long ago a continuous run of this name last stood level with its source; else zero. */
  public Duration sinceCaughtUp(Session session) throws SQLException {
    return Duration.ofMillis(
        session.number(
            "SELECT (extract(epoch FROM clock_timestamp() - max(caught_up_at)) * 1000)::bigint FROM %s WHERE job = ? AND NOT bounded"
                .formatted(work.table(HEARTBEATS)),
            work.job()));
  }

  /** Writes a heartbeat, and says whether it also pruned. */
  public boolean beat(Session session, Beat beat) throws SQLException {
    Duration skew = skew(session);
    Instant caughtUpAt = beat.caughtUpAt();
    session.update(
        "INSERT INTO %s VALUES (?, ?, ?, ?, clock_timestamp(), ?, ?::timestamptz, ?::timestamptz, ?, ?)"
            .formatted(work.table(HEARTBEATS)),
        work.job(),
        run.id(),
        bounded,
        run.submittedMicros(),
        beat.state().word(),
        beat.startedAt().plus(skew).toString(),
        Objects.toString(caughtUpAt == null ? null : caughtUpAt.plus(skew), null),
        beat.behind(),
        beat.backlog());
    String rows = "SELECT count(*) FROM " + work.table(HEARTBEATS) + " WHERE job = ?";
    boolean full = session.number(rows, work.job()) >= MOST_ROWS;
    if (full) {
      prune(session, HEARTBEATS, "heard_at");
    }
    return full;
  }

  /** Records why an attempt ended. The message must hold no password. */
  public void failed(Session session, Instant at, String message) throws SQLException {
    session.update(
        "INSERT INTO %s VALUES (?, ?, ?, ?, ?::timestamptz, ?)".formatted(work.table(FAILURES)),
        work.job(),
        run.id(),
        bounded,
        run.submittedMicros(),
        at.plus(skew(session)).toString(),
        Server.of(session).storable(message));
    prune(session, FAILURES, "failed_at");
  }

  /** Keeps the last row of the latest run, of each kind. */
  private void prune(Session session, String table, String time) throws SQLException {
    String superseded =
        """
        (submitted < (SELECT max(submitted) FROM %1$s WHERE job = e.job AND bounded = e.bounded)
          OR %2$s < (SELECT max(%2$s) FROM %1$s WHERE job = e.job AND run = e.run))""";
    work.prune(session, table, superseded.formatted(work.table(table), time));
  }

  /**
   * How far the target's clock is ahead, at least. A time is thus never stored as later than it
   * was.
   */
  private static Duration skew(Session session) throws SQLException {
    Instant target = Liveness.clock(session);
    return Duration.between(Instant.now(), target);
  }
}
