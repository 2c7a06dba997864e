package dev.plumline.commit;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt;
import dev.plumline.change.TooManyRejects;
import dev.plumline.config.SetupException;
import dev.plumline.db.Database;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.ledger.Claim;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.Ledger;
import dev.plumline.ledger.Outbox;
import dev.plumline.ledger.PositionLog;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.RejectBudget;
import dev.plumline.merge.Retries;
import dev.plumline.schema.Feed;
import dev.plumline.schema.MetricLabels;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagingSweep;
import dev.plumline.stage.TableMetrics;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits sealed checkpoints in order, each exactly once, and tidies up between them.
 *
 * <p>It assumes that a commit is handed over only once the checkpoint that holds it has completed.
 * Then any state that Flink can restore knows the ledger's latest token, as its last or as a
 * pending one, and state that does not is older than the tables.
 */
final class Committer {
  private static final Logger LOG = LoggerFactory.getLogger(Committer.class);
  private static final int PRUNE_EVERY = 20;

  private final Plan plan;
  private final Run run;
  private final Database database;
  private final WorkSchema work;
  private final Ledger ledger;
  private final Claim claim;
  private final Manifest manifest;
  private final CommitTransaction transaction;
  private final StagingSweep sweep;
  private final PositionTracker positions;
  private final PositionLog positionLog;
  private final Retries retries;
  private final Outbox outbox;
  private final Map<String, TableMetrics> metrics = new HashMap<>();
  private final Deque<Commit> pending = new ArrayDeque<>();
  private final List<Receipt> received = new ArrayList<>();
  private Upkeep upkeep = new Upkeep(Map.of());
  private @Nullable String lastToken;
  private boolean preSqlDue = true;
  private long patience = RejectBudget.FIRST_PATIENCE;
  private boolean leftoversDropped;
  private boolean inDoubt;

  Committer(Plan plan, Run run, Database database, MetricGroup metricGroup) {
    this.plan = plan;
    this.run = run;
    this.database = database;
    work = new WorkSchema(plan.job());
    ledger = new Ledger(work);
    claim = new Claim(plan, run);
    manifest = Manifest.of(plan);
    retries = new Retries(plan);
    transaction = new CommitTransaction(plan, run, retries);
    outbox = new Outbox(plan, run, database);
    positions = new PositionTracker(plan.bounded());
    positionLog = new PositionLog(plan.job());
    sweep = new StagingSweep(work, run);
    MetricLabels labels = new MetricLabels(plan);
    for (Target table : plan.targets()) {
      metrics.put(table.id(), new TableMetrics(metricGroup, labels.of(table)));
    }
  }

  /** Claims the job's name, and finishes what the restored state left pending. */
  void start(@Nullable CommitterState restored)
      throws SQLException, InterruptedException, IOException {
    lastToken =
        database
            .retrying(session -> session.transaction(inside -> takeOver(inside, restored)))
            .orElse(null);
    outbox.publishLeftovers();
    if (restored == null) {
      preSqlDue = !run.continues();
      if (!run.warnings().isEmpty()) {
        receive(new Receipt.Counted(Event.Tally.ofWarnings(run.warnings())));
      }
      return;
    }
    upkeep = new Upkeep(restored.wear());
    preSqlDue = false;
    patience = restored.patience();
    if (restored.fromFormat1()) {
      database.retrying(
          session ->
              session.transaction(
                  inside -> Format1Upgrade.addLots(inside, plan, restored.pending())));
    }
    OptionalInt done = restored.alreadyCommitted(lastToken);
    for (int i = 0; i < restored.pending().size(); i++) {
      Commit commit = restored.pending().get(i);
      // In a replay the ledger no longer tells. Staging is emptied only after a commit, and to
      // repeat is safer than to lose.
      if (done.isPresent()
          ? i >= done.getAsInt()
          : database.retrying(
              session ->
                  !ledger.has(session, commit.token()) && transaction.isStaged(session, commit))) {
        commit.receipts().forEach(receipt -> countBacklog(receipt, 1));
        commit(commit, done.isEmpty());
      } else if (restored.fromFormat1() || done.isEmpty()) {
        // The outbox may never have had these files.
        outbox.publish(commit, true);
      }
    }
    if (restored.fromFormat1()) {
      database.retrying(
          session -> session.transaction(inside -> Format1Upgrade.parkRefusedKeys(inside, plan)));
    }
  }

  private Optional<String> takeOver(Session session, @Nullable CommitterState restored)
      throws SQLException {
    if (plan.bounded()) {
      if (ledger.has(session, run.id())) {
        throw new JobFailure(
            "Flink started this run again after it had committed. The tables are loaded; the next run publishes any export files that are left");
      }
      return Optional.empty();
    }
    session.execute("SELECT pg_advisory_xact_lock(" + work.commitLock() + ")");
    claim.verify(session);
    Optional<String> latest = ledger.latestContinuous(session).map(Ledger.Entry::token);
    if (restored != null) {
      restored.manifest().requireFits(plan);
      // The flag is for the state that the run was started from, not for its own months later.
      boolean mayReplay = run.allowReplay() && !restored.run().equals(run.id());
      if (restored.alreadyCommitted(latest.orElse(null)).isEmpty() && !mayReplay) {
        throw new SetupException(CommitterState.STALE);
      }
    } else if (plan.feeds().stream().anyMatch(Feed::accumulates)
        && ledger.latestOfRun(session, run).isPresent()) {
      throw new SetupException(
          "Flink started this run again without its checkpoints, so it would append or export records a second time. Start it with --from-target");
    }
    claim.take(session);
    retries.start(session);
    return latest;
  }

  void receive(Receipt receipt) {
    if (!positions.takes(receipt)) {
      received.add(receipt);
      countBacklog(receipt, 1);
    }
  }

  /** How many readers have reached the source's real end. */
  long exhaustedReaders() {
    return received.stream()
        .filter(
            receipt -> receipt instanceof Receipt.Counted counted && counted.tally().exhausted())
        .count();
  }

  /**
   * Fails before a checkpoint can keep more of the readers' rejects than its commit may hold, so
   * that a restart reads those records again.
   */
  void requireRejectsAllowed() throws SQLException, InterruptedException {
    transaction.requireRejectsAllowed(
        database, new Commit("", run.id(), 0, false, false, received, null));
  }

  /** Makes what has been received a commit, unless there is nothing to do. */
  void seal(long checkpoint, boolean last) {
    if (!received.isEmpty()
        || last
        || (pending.isEmpty() && retries.due())
        || (preSqlDue && !plan.job().target().preSql().isEmpty())) {
      pending.add(
          new Commit(
              plan.bounded() ? run.id() : UUID.randomUUID().toString(),
              run.id(),
              checkpoint,
              preSqlDue,
              last,
              List.copyOf(received),
              positions.seal(true)));
      received.clear();
    } else {
      positions.seal(false);
    }
    preSqlDue = false;
  }

  CommitterState state() {
    return new CommitterState(
        run.id(), manifest, lastToken, List.copyOf(pending), patience, upkeep.wear(), false);
  }

  void commitThrough(long checkpoint) throws SQLException, InterruptedException, IOException {
    if (pending.isEmpty()) {
      // An idle run must notice that it is displaced too.
      tidy(claim::verify);
    }
    while (!pending.isEmpty() && pending.getFirst().checkpoint() <= checkpoint) {
      commit(pending.getFirst(), false);
      pending.removeFirst();
    }
    String token = lastToken;
    if (pending.isEmpty() && token != null) {
      tidy(session -> positions.amend(session, positionLog, token));
    }
  }

  private void commit(Commit commit, boolean replayed)
      throws SQLException, InterruptedException, IOException {
    Optional<CommitTransaction.Result> result =
        database.retrying(session -> attempt(session, commit));
    inDoubt = false;
    lastToken = commit.token();
    commit.receipts().forEach(receipt -> countBacklog(receipt, -1));
    result.ifPresent(done -> report(commit, done));
    outbox.publish(commit, replayed);

    // Restored commits may still be needed by the savepoint that they came from, and carry an
    // earlier run's checkpoint ids.
    if (commit.run().equals(run.id())) {
      if (!plan.bounded()) {
        tidy(session -> sweep.truncateAfter(session, commit));
      }
      if (!leftoversDropped) {
        tidy(
            session ->
                leftoversDropped =
                    sweep.dropLeftovers(session, !plan.bounded() && claim.verify(session)));
      }
    }
    result.ifPresent(this::maintain);
  }

  private Optional<CommitTransaction.Result> attempt(Session session, Commit commit)
      throws SQLException {
    try {
      return transaction.run(session, commit, lastToken, patience);
    } catch (SQLException e) {
      inDoubt |= session.commitUnanswered();
      throw e;
    } catch (TooManyRejects e) {
      throw plan.bounded()
          ? e
          : new TooManyRejects(
              "%s\nCheckpoint %s holds these records as they were judged. An earlier one reads them again; from this one, mend the table or raise the limit for one run."
                  .formatted(e.getMessage(), commit.checkpoint()));
    }
  }

  private void maintain(CommitTransaction.Result result) {
    if (result.number() % PRUNE_EVERY == 0) {
      tidy(session -> ledger.prune(session, plan.job().target().retryFor()));
      tidy(retries::prune);
      tidy(positionLog::prune);
    }
    for (Target table : plan.targets()) {
      TableCounts counts = result.counts().get(table.id());
      if (counts != null && !plan.bounded()) {
        tidy(session -> upkeep.after(session, table, counts));
      }
    }
  }

  private void report(Commit commit, CommitTransaction.Result result) {
    long now = System.currentTimeMillis();
    long oldest =
        commit.tallies().stream()
            .mapToLong(Event.Tally::oldestMillis)
            .filter(millis -> millis > 0)
            .min()
            .orElse(now);
    result
        .counts()
        .forEach(
            (id, counts) -> {
              patience = counts.written() > 0 ? RejectBudget.ENDLESS : patience - counts.rejected();
              TableMetrics table = metrics.get(id);
              if (table != null) {
                table.committed(counts, result.millis(), now - oldest);
              }
            });
    LOG.info("Commit {} took {} ms: {}", result.number(), result.millis(), result.counts());
  }

  private void countBacklog(Receipt receipt, int sign) {
    if (receipt instanceof Receipt.Staged staged && metrics.containsKey(staged.table())) {
      metrics.get(staged.table()).addBacklog(sign * staged.rows());
    }
  }

  /** Whether a COMMIT was sent, and nothing has told since what became of it. */
  boolean inDoubt() {
    return inDoubt;
  }

  /** A bounded run's files, if its commit is sure not to have been made. */
  List<Receipt.Exported> uncommittedFiles() {
    if (lastToken != null || inDoubt) {
      return List.of();
    }
    return Stream.concat(
            received.stream(), pending.stream().flatMap(commit -> commit.receipts().stream()))
        .filter(Receipt.Exported.class::isInstance)
        .map(Receipt.Exported.class::cast)
        .toList();
  }

  private interface Chore {
    void run(Session session) throws SQLException;
  }

  /** A chore that fails is done after a later commit. */
  private void tidy(Chore chore) {
    try {
      database.once(
          session -> {
            chore.run(session);
            return true;
          });
    } catch (SQLException e) {
      LOG.warn("Tidying up is put off: {}", Fault.describe(e));
    }
  }
}
