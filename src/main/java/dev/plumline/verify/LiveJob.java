package dev.plumline.verify;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Positions;
import dev.plumline.commit.SourceLag;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Activity;
import dev.plumline.db.Session;
import dev.plumline.ledger.Liveness;
import dev.plumline.ledger.PositionLog;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.source.Connector;
import dev.plumline.source.SourceEnds;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The job's continuous run, wherever that is, as the target knows it. There may be none. */
record LiveJob(Session session, JobSpec job, Activity activity) {
  private static final Logger LOG = LoggerFactory.getLogger(LiveJob.class);

  /** A change is given this long to get from upstream into the job's source. */
  private static final Duration CAPTURE = Duration.ofSeconds(2);

  /** A job that gets no further for this long, beyond two commits, is not waited for. */
  private static final Duration STUCK = Duration.ofMinutes(5);

  private static final long POLL_MILLIS = 200;

  boolean runs() throws SQLException {
    return runs(Liveness.read(session, job));
  }

  private boolean runs(Liveness liveness) {
    return !job.source().input().bounded()
        && (liveness.alive() || liveness.state() == Liveness.State.HUNG);
  }

  /** Whether it has run, and is not running now. Its source may then hold changes. */
  boolean paused() throws SQLException {
    Liveness liveness = Liveness.read(session, job);
    return !job.source().input().bounded()
        && !runs(liveness)
        && liveness.state() != Liveness.State.NONE;
  }

  /**
   * Whether it is paused or has yet to start, and its source holds records that it has not
   * committed, or may.
   */
  boolean stoppedBehind() throws SQLException {
    if (job.source().input().bounded() || runs()) {
      return false;
    }
    activity.doing("Asking the job's source what it has yet to load");
    Positions committed = new PositionLog(job).committed(session).orElse(null);
    try (SourceEnds ends = Connector.of(job).ends()) {
      return committed == null || SourceLag.isBehind(committed, ends.now());
    } catch (IOException | RuntimeException e) {
      LOG.info("The source did not say where it ends", e);
      return true;
    }
  }

  /**
   * Looks at the suspects again, each time after the job has caught up with what was read, until it
   * is known which of them are only in flight.
   */
  void settle(List<Comparison> tables) throws SQLException, InterruptedException {
    for (boolean runs = runs(); runs; ) {
      List<Comparison> doubtful = new ArrayList<>();
      for (Comparison table : tables) {
        if (table.doubtful()) {
          doubtful.add(table);
          table.attempt(table::readAgain);
        }
      }
      runs = !doubtful.isEmpty() && catchUp();
      for (Comparison table : doubtful) {
        table.attempt(table::lookAgain);
      }
    }
  }

  /** A number that changes with each commit to the table, also with another job's. */
  long lastCommit(String table) throws SQLException {
    WorkSchema work = new WorkSchema(job);
    return !work.hasTable(session, "table_commits")
        ? 0
        : session.number(
            "SELECT sum(n) FROM (SELECT max(number) AS n FROM %s WHERE table_name = ? GROUP BY job) j"
                .formatted(work.table("table_commits")),
            table);
  }

  /**
   * Waits until it has committed all that upstream has done by now. False if it does not run, or
   * stops meanwhile.
   */
  boolean catchUp() throws SQLException, InterruptedException {
    Instant goal = Liveness.clock(session).plus(CAPTURE);
    Duration twoCommits = job.batch().timeout().multipliedBy(2);
    Instant reached = null;
    Instant advanced = goal;
    while (true) {
      Liveness liveness = Liveness.read(session, job);
      if (!runs(liveness)) {
        return false;
      }
      // A run of release 1.0 does not say how far it is.
      if (liveness.caughtUpAt() == null
          ? liveness.now().isAfter(goal.plus(twoCommits))
          : liveness.hasCommitted(goal)) {
        return true;
      }
      if (!Objects.equals(reached, liveness.caughtUpAt())) {
        reached = liveness.caughtUpAt();
        advanced = liveness.now();
      }
      if (liveness.now().isAfter(advanced.plus(twoCommits).plus(STUCK))) {
        throw new JobFailure(
            "The running job is not catching up with its source, so rows in flight cannot be told from differences. See status for what holds it up");
      }
      activity.doing("Waiting for the running job to catch up");
      Thread.sleep(POLL_MILLIS);
    }
  }
}
