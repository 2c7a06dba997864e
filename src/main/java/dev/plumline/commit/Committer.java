package dev.plumline.commit;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt;
import dev.plumline.db.Database;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.follow.LivePlan;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.Ledger;
import dev.plumline.ledger.Outbox;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.RejectBudget;
import dev.plumline.schema.MetricLabels;
import dev.plumline.schema.Plan;
import dev.plumline.stage.StagingSweep;
import dev.plumline.stage.TableMetrics;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gathers receipts into commits, and makes each exactly once. When that happens is decided here
 * once, by the choice between {@link BoundedCommitter} and {@link ContinuousCommitter}.
 */
abstract sealed class Committer implements CommitTransaction.Rules
    permits BoundedCommitter, ContinuousCommitter {
  static final Logger LOG = LoggerFactory.getLogger(Committer.class);
  private static final int PRUNE_EVERY = 20;

  final Plan plan;
  final LivePlan live;
  final Run run;
  final Database database;
  final WorkSchema work;
  final Ledger ledger;
  final Outbox outbox;
  final CommitTransaction transaction;
  final StagingSweep sweep;
  final PositionTracker positions;

  final List<Receipt> received = new ArrayList<>();
  private final Map<String, TableMetrics> metrics = new HashMap<>();
  private final Function<String, TableMetrics> newMetrics;

  @Nullable String lastToken;
  long patience = RejectBudget.FIRST_PATIENCE;

  /** Whether a COMMIT was sent, and nothing has told since what became of it. */
  boolean inDoubt;

  Committer(Plan plan, Run run, PositionTracker positions, MetricGroup metricGroup) {
    this.plan = plan;
    this.run = run;
    this.positions = positions;
    work = new WorkSchema(plan.job());
    database = work.connect(plan, run);
    ledger = new Ledger(work);
    outbox = new Outbox(plan, run, database);
    live = new LivePlan(plan);
    transaction = new CommitTransaction(live, outbox, this);

    sweep = new StagingSweep(work, run);
    MetricLabels labels = new MetricLabels(plan);
    newMetrics = id -> new TableMetrics(metricGroup, labels.of(id));
    plan.feeds().forEach(feed -> metrics.computeIfAbsent(feed.id(), newMetrics));
  }

  /** Takes over from earlier runs and attempts, and finishes what they left. */
  abstract void start(@Nullable CommitterState restored)
      throws SQLException, InterruptedException, IOException;

  abstract void endInput() throws SQLException, InterruptedException;

  JobFailure failure(SQLException error) {
    return new JobFailure("The commit failed: " + Fault.describe(error), error);
  }

  /** Hears that a try at a commit has failed. */
  void attemptFailed() {}

  /** Hears that the attempt has ended, in whatever way. */
  void close() {}

  void receive(Receipt receipt) {
    if (!positions.takes(receipt)) {
      received.add(receipt);
      countBacklog(receipt, 1);
    }
  }

  /** Has the first commit of a run without state record the warnings of its start. */
  void receiveWarnings() {
    if (!run.warnings().isEmpty()) {
      receive(new Receipt.Counted(Event.Tally.ofWarnings(run.warnings())));
    }
  }

  /** Makes the commit. The result is empty if an earlier try had made it. */
  Optional<CommitTransaction.Result> commit(Commit commit)
      throws SQLException, InterruptedException {
    return made(commit, database.retrying(session -> attempt(session, commit)));
  }

  /** Makes it in a transaction that is open already, and so with no second try. */
  Optional<CommitTransaction.Result> commitIn(Database open, Commit commit) throws SQLException {
    return made(commit, open.once(session -> transact(session, commit)));
  }

  private Optional<CommitTransaction.Result> made(
      Commit commit, Optional<CommitTransaction.Result> result) {
    inDoubt = false;
    lastToken = commit.token();
    commit.receipts().forEach(receipt -> countBacklog(receipt, -1));
    result.ifPresent(done -> report(commit, done));
    return result;
  }

  private Optional<CommitTransaction.Result> attempt(Session session, Commit commit)
      throws SQLException {
    try {
      return transact(session, commit);
    } catch (SQLException e) {
      // DDL may have come between the look at a table and its statement.
      if (Fault.of(e) == Fault.FATAL && !inDoubt && transaction.followTables(session, commit)) {
        return attempt(session, commit);
      }
      throw e;
    }
  }

  private Optional<CommitTransaction.Result> transact(Session session, Commit commit)
      throws SQLException {
    try {
      return session.transaction(
          inside -> {
            if (inside.excludesReaders()) {
              attemptFailed();
            }
            return transaction.run(inside, commit, lastToken, patience);
          });
    } catch (SQLException e) {
      inDoubt |= session.commitUnanswered();
      attemptFailed();
      throw e;
    }
  }

  /** Now and then drops what later commits have superseded, and says if it did. */
  boolean prune(CommitTransaction.Result result) {
    boolean due = result.number() % PRUNE_EVERY == 0;
    if (due) {
      tidy(session -> ledger.prune(session, plan.job().target().retryFor()));
    }
    return due;
  }

  private void report(Commit commit, CommitTransaction.Result result) {
    long now = System.currentTimeMillis();
    long oldest =
        commit.tallies().stream()
            .mapToLong(Event.Tally::oldestMillis)
            .filter(millis -> millis > 0)
            .min()
            .orElse(now);
    for (var table : result.counts().entrySet()) {
      TableCounts counts = table.getValue();
      patience = counts.written() > 0 ? RejectBudget.ENDLESS : patience - counts.rejected();
      TableMetrics own = metrics.get(table.getKey());
      if (own != null) {
        own.committed(counts, result.millis(), now - oldest);
      }
    }
    LOG.info("Commit {} took {} ms: {}", result.number(), result.millis(), result.counts());
  }

  void countBacklog(Receipt receipt, int sign) {
    if (receipt instanceof Receipt.Staged staged && staged.table() != null) {
      metrics.computeIfAbsent(staged.table(), newMetrics).addBacklog(sign * staged.rows());
    }
  }

  /** A chore that fails is done after a later commit. */
  void tidy(Session.Task chore) {
    try {
      database.once(chore.asWork());
    } catch (SQLException e) {
      LOG.warn("Tidying up is put off: {}", Fault.describe(e));
    }
  }
}
