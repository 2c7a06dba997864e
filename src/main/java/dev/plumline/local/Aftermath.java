package dev.plumline.local;

import dev.plumline.change.JobFailure;
import dev.plumline.change.TooManyRejects;
import dev.plumline.commit.BrokenLoad;
import dev.plumline.commit.Restore;
import dev.plumline.config.JobSpec;
import dev.plumline.console.Console;
import dev.plumline.console.Failure;
import dev.plumline.db.Session;
import dev.plumline.job.Launch;
import dev.plumline.ledger.Status;
import dev.plumline.source.Connector;
import java.io.IOException;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a local run can still put right after Flink has ended its job. */
public final class Aftermath {
  private static final Logger LOG = LoggerFactory.getLogger(Aftermath.class);

  private Aftermath() {}

  /** Finishes a bounded run that broke off after its commit, since that cannot be taken back. */
  public static LocalJob.Outcome ofLoad(Launch launch, LocalJob.Outcome outcome)
      throws InterruptedException, IOException, SQLException {
    boolean knowsItsCause =
        outcome instanceof LocalJob.Failed failed
            && Failure.has(failed.cause(), JobFailure.class)
            && !Failure.has(failed.cause(), SQLException.class);
    if (outcome instanceof LocalJob.Finished || knowsItsCause) {
      return outcome;
    }
    try (BrokenLoad load = new BrokenLoad(launch.plan(), launch.run())) {
      try {
        if (!load.isCommitted()) {
          return outcome;
        }
      } catch (SQLException e) {
        LOG.warn("The ledger could not be read", e);
        return outcome;
      }
      Console.note("The run broke off after its commit, so it is being finished.");
      load.finish();
      return new LocalJob.Finished();
    }
  }

  /**
   * A checkpoint holds its records as they were judged. After too many rejects, the next run
   * therefore resumes from the newest snapshot that leaves no commit open, if there is one.
   */
  public static void ofStream(Launch launch, Throwable failure, RunHistory history)
      throws IOException {
    if (!Failure.has(failure, TooManyRejects.class)) {
      return;
    }
    JobSpec job = launch.plan().job();
    try (Session session = Session.open(job.target())) {
      for (String snapshot : history.snapshots()) {
        if (Restore.leavesNoCommitOpen(session, job, snapshot)) {
          history.rewind(snapshot);
          Console.note(
              "The next run resumes from %s, and reads these records again."
                  .formatted(RunHistory.shown(snapshot)));
          return;
        }
      }
      if (history.beganWithoutState() && Status.lastCommitOf(session, job, launch.run()) == 0) {
        if (launch.read().size() > 0 || Connector.of(job).startsAtFixedPlace()) {
          history.rewind(null);
          Console.note("The next run starts as this one did, and reads these records again.");
        } else {
          Console.note(
              "There is no earlier checkpoint, and source.start would now lead past these records, so the next run resumes from this one. To read them again, start with an empty --state-dir and a time as source.start.");
        }
      }
    } catch (SQLException e) {
      LOG.warn("The ledger could not be read, so the next run resumes from the last checkpoint", e);
    }
  }
}
