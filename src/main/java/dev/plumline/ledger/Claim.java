package dev.plumline.ledger;

import dev.plumline.change.JobFailure;
import dev.plumline.config.SetupException;
import dev.plumline.db.Session;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** A continuous run's hold on its job's name. Bounded runs claim nothing. */
public record Claim(Plan plan, Run run, WorkSchema work) {
  record Holder(String run, long submittedMicros, List<String> tables) {}

  public Claim(Plan plan, Run run) {
    this(plan, run, new WorkSchema(plan.job()));
  }

  /** Refuses a name that belongs to an unrelated job. */
  public void requireRelated(Session session) throws SQLException {
    Optional<Holder> holder = holder(session);
    if (holder.isPresent()
        && !holder.get().tables().isEmpty()
        && holder.get().tables().stream()
            .noneMatch(id -> tables().contains(id) || plan.mayFind(id))) {
      throw new SetupException(
          "The name %s belongs to a job that loads %s; give this job a name of its own"
              .formatted(work.job(), String.join(", ", holder.get().tables())));
    }
  }

  /**
   * Takes the name before the run is submitted, and holds the commit lock until the caller's
   * transaction ends.
   */
  public void takeAhead(Session session) throws SQLException {
    session.lock(work.commitLock());
    verify(session);
    take(session);
  }

  /** Takes the name from any earlier run. The caller holds the commit lock. */
  public void take(Session session) throws SQLException {
    Optional<Holder> holder = holder(session);
    if (holder.isPresent() && holder.get().run().equals(run.id())) {
      return;
    }
    // Only inserts: on Greenplum a delete would lock out every other job.
    session.update(
        "INSERT INTO " + work.table("jobs") + " (job, run, submitted, tables) VALUES (?, ?, ?, ?)",
        work.job(),
        run.id(),
        run.submittedMicros(),
        tables().toArray(String[]::new));
  }

  /** Fails the job if a later run has the name. */
  public void verify(Session session) throws SQLException {
    Optional<Holder> other = holder(session).filter(holder -> !holder.run().equals(run.id()));
    if (other.isPresent() && other.get().submittedMicros() >= run.submittedMicros()) {
      throw new JobFailure(
          "A newer run has taken over the name " + work.job() + ", so this one stops");
    }
  }

  private Optional<Holder> holder(Session session) throws SQLException {
    return plan.bounded() ? Optional.empty() : holder(session, work);
  }

  static Optional<Holder> holder(Session session, WorkSchema work) throws SQLException {
    return session.first(
        "SELECT run, submitted, tables FROM %s WHERE job = ? ORDER BY submitted DESC LIMIT 1"
            .formatted(work.table("jobs")),
        row -> new Holder(row.getString(1), row.getLong(2), Session.strings(row, 3)),
        work.job());
  }

  private List<String> tables() {
    return plan.tables().stream().map(Target::id).toList();
  }
}
