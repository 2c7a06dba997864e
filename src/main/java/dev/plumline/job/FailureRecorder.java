package dev.plumline.job;

import dev.plumline.config.JobSpec;
import dev.plumline.console.Failure;
import dev.plumline.console.Passwords;
import dev.plumline.db.Session;
import dev.plumline.flink.FailureWatch.FailureListener;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.RunLog;
import java.sql.SQLException;
import java.time.Instant;
import org.apache.flink.configuration.Configuration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a run's failure in the target for {@code status}, if the target can be reached. */
public record FailureRecorder(JobSpec job, Run run) implements FailureListener {
  private static final Logger LOG = LoggerFactory.getLogger(FailureRecorder.class);

  @Override
  public void failed(Throwable cause) {
    Instant at = Instant.now();
    try (Session session = Session.open(job.target())) {
      // A job manager has not read the job file.
      Passwords.learn(job, new Configuration());
      session.execute("SET lock_timeout = '3s'");
      new RunLog(job, run).failed(session, at, Passwords.hide(Failure.of(cause).message()));
    } catch (SQLException | RuntimeException e) {
      LOG.warn("The failure could not be recorded for status: {}", Failure.of(e).message());
    }
  }
}
