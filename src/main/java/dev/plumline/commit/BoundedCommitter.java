package dev.plumline.commit;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.export.Exports;
import dev.plumline.ledger.Bookmark;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.Outbox;
import dev.plumline.ledger.Run;
import dev.plumline.merge.Merge;
import dev.plumline.merge.RejectBudget;
import dev.plumline.schema.Plan;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/** Commits once, when every reader has reached the real end. Its token is the run's id. */
final class BoundedCommitter extends Committer {
  private final int readers;

  BoundedCommitter(Plan plan, Run run, int readers, MetricGroup metrics) {
    super(plan, run, new PositionTracker(true), metrics);
    this.readers = readers;
  }

  @Override
  void start(@Nullable CommitterState restored) throws SQLException, InterruptedException {
    if (database.retrying(session -> ledger.has(session, run.id()))) {
      throw new JobFailure(
          "Flink started this run again after it had committed. The tables are loaded; the next run publishes any export files that are left");
    }
    outbox.publishLeftovers();
    receiveWarnings();
  }

  @Override
  void endInput() throws SQLException, InterruptedException {
    Commit commit = ofReceived(positions.seal(true));
    if (commit.tallies().stream().filter(Event.Tally::exhausted).count() < readers) {
      throw new JobFailure(
          "The run was stopped before the end of its input, so nothing was loaded");
    }
    Optional<CommitTransaction.Result> result = commitWithAppended(commit);
    try {
      Outbox.requireNone(outbox.publish(commit, false));
      tidy(session -> sweep.dropLeftovers(session, false));
      result.ifPresent(this::prune);
      tidy(live::addFound);
      Exports.markSuccess(live.now());
    } catch (IOException e) {
      throw new JobFailure(
          "The tables are loaded, but some export files are left for the next run to publish: "
              + e.getMessage(),
          e);
    }
  }

  private Commit ofReceived(@Nullable Bookmark bookmark) {
    return new Commit(
        run.id(), run.id(), 0, !run.continues(), true, List.copyOf(received), bookmark);
  }

  /** Goes on with the writer's transaction, if it has one. If that fails, its rows are staged. */
  private Optional<CommitTransaction.Result> commitWithAppended(Commit commit)
      throws SQLException, InterruptedException {
    for (Receipt.Appended appended : commit.receipts(Receipt.Appended.class)) {
      patience = RejectBudget.ENDLESS;
      try {
        return commitIn(appended.database(), commit);
      } catch (SQLException e) {
        LOG.info("The run's rows go through staging after all: {}", Fault.describe(e));
      }
      if (!inDoubt || !database.retrying(this::hasCommitted)) {
        inDoubt = false;
        received.remove(appended);
        appended.stageInstead().run();
      }
    }
    return commit(ofReceived(commit.bookmark()));
  }

  private boolean hasCommitted(Session session) throws SQLException {
    return session.transaction(
        inside -> {
          inside.lock(work.commitLock());
          return ledger.has(inside, run.id());
        });
  }

  @Override
  public boolean isDue(Session session, Commit commit) throws SQLException {
    return !ledger.has(session, commit.token());
  }

  @Override
  public Merge.Waiting waiting(Session session) {
    return Merge.Waiting.NEVER;
  }

  @Override
  JobFailure failure(SQLException error) {
    return !inDoubt
        ? super.failure(error)
        : new JobFailure(
            "The tables may have been loaded, since COMMIT got no answer: %s\nSee whether status shows the commit before you load this input again. If it does, the next run publishes any export files."
                .formatted(Fault.describe(error)),
            error);
  }

  /** It leaves nothing behind, however it ends. A later run sweeps up what it cannot. */
  @Override
  void close() {
    if (lastToken == null && !inDoubt) {
      Exports.discard(
          received.stream()
              .filter(Receipt.Exported.class::isInstance)
              .map(Receipt.Exported.class::cast)
              .toList());
    }
    try (Session session = Session.open(plan.job().target())) {
      sweep.dropOwn(session);
    } catch (SQLException e) {
      LOG.warn("The run's staging tables stay until the next run: {}", Fault.describe(e));
    }
  }
}
