package dev.plumline.commit;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt;
import dev.plumline.change.TooManyRejects;
import dev.plumline.config.SetupException;
import dev.plumline.db.Session;
import dev.plumline.ledger.Bookmark;
import dev.plumline.ledger.Claim;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.PositionLog;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.TableCounts;
import dev.plumline.merge.Merge;
import dev.plumline.merge.Retries;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/**
 * Commits sealed checkpoints in order, and tidies up between them.
 *
 * <p>It assumes that a commit is handed over only once the checkpoint that holds it has completed.
 * Then any state that Flink can restore knows the ledger's latest token, as its last or as a
 * pending one, and state that does not is older than the tables.
 */
final class ContinuousCommitter extends Committer {
  private final Claim claim;

  private final Retries retries;
  private final Deque<Commit> pending = new ArrayDeque<>();
  private Upkeep upkeep;
  private Manifest manifest;
  private Plan manifested;
  private boolean preSqlDue;
  private boolean drained;
  private boolean leftoversDropped;

  ContinuousCommitter(Plan plan, Run run, MetricGroup metrics) {
    super(plan, run, new PositionTracker(false), metrics);
    claim = new Claim(plan, run);
    manifest = Manifest.of(plan);
    manifested = plan;
    retries = new Retries(plan);
    upkeep = new Upkeep(plan.server(), Map.of());
  }

  @Override
  void start(@Nullable CommitterState restored)
      throws SQLException, InterruptedException, IOException {
    atomically(session -> takeOver(session, restored));
    outbox.publishLeftovers();
    if (restored == null) {
      preSqlDue = !run.continues();
      receiveWarnings();
    } else {
      resume(restored);
    }
  }

  private void takeOver(Session session, @Nullable CommitterState restored) throws SQLException {
    session.lock(work.commitLock());
    claim.verify(session);
    lastToken = ledger.lastToken(session);
    if (restored != null) {
      // Within a run, the tables may have moved on from the plan.
      if (!restored.run().equals(run.id())) {
        restored.manifest().requireFits(plan);
      }
      // The flag is for the state that the run was started from, not for its own months later.
      boolean mayReplay = run.allowReplay() && !restored.run().equals(run.id());
      if (restored.alreadyCommitted(lastToken).isEmpty() && !mayReplay) {
        throw new SetupException(CommitterState.STALE);
      }
    } else if (plan.accumulates() && ledger.latestOfRun(session, run).isPresent()) {
      throw new SetupException(
          "Flink started this run again without its checkpoints, so it would append or export records a second time. Start it with --from-target");
    }
    claim.take(session);
    live.addFound(session);
    live.refresh(session, live.now().feeds().stream().map(Feed::id).toList());
    retries.start(session, live.now());
  }

  /** Finishes what the restored state left pending. */
  private void resume(CommitterState restored)
      throws SQLException, InterruptedException, IOException {
    upkeep = new Upkeep(plan.server(), restored.wear());
    patience = restored.patience();
    OptionalInt done = restored.alreadyCommitted(lastToken);
    for (int i = 0; i < restored.pending().size(); i++) {
      Commit commit = restored.pending().get(i);
      if (restored.fromFormat1()) {
        atomically(session -> Format1Upgrade.addLots(session, plan, commit));
      }
      // In a replay the ledger no longer tells. Staging is emptied only after a commit, and to
      // repeat is safer than to lose.
      if (done.isPresent()
          ? i >= done.getAsInt()
          : database.retrying(
              session ->
                  !ledger.has(session, commit.token()) && transaction.isStaged(session, commit))) {
        commit.receipts().forEach(receipt -> countBacklog(receipt, 1));
        finish(commit, done.isEmpty());
      } else if (restored.fromFormat1() || done.isEmpty()) {
        // The outbox may never have had these files.
        outbox.publish(commit, true);
      }
    }
    if (restored.fromFormat1()) {
      atomically(session -> Format1Upgrade.parkRefusedKeys(session, plan));
    }
  }

  private void atomically(Session.Task task) throws SQLException, InterruptedException {
    database.retrying(session -> session.transaction(task.asWork()));
  }

  @Override
  void attemptFailed() {
    retries.undone();
  }

  @Override
  void endInput() {
    drained = true;
  }

  /**
   * Fails before a checkpoint can keep more of the readers' rejects than its commit may hold, so
   * that a restart reads those records again.
   */
  void requireRejectsAllowed() throws SQLException, InterruptedException {
    transaction.requireRejectsAllowed(
        database, new Commit("", run.id(), 0, false, false, received, null));
  }

  /** Makes what has been received a commit, unless there is nothing to do, and gives the state. */
  CommitterState seal(long checkpoint) {
    boolean commits =
        !received.isEmpty()
            || drained
            || (pending.isEmpty() && retries.due())
            || (preSqlDue && !plan.job().target().preSql().isEmpty());
    Bookmark bookmark = positions.seal(commits);
    if (commits) {
      String token = UUID.randomUUID().toString();
      List<Receipt> receipts = List.copyOf(received);
      pending.add(new Commit(token, run.id(), checkpoint, preSqlDue, drained, receipts, bookmark));
    }
    received.clear();
    preSqlDue = false;
    drained = false;
    return new CommitterState(
        run.id(), manifest(), lastToken, List.copyOf(pending), patience, upkeep.wear(), false);
  }

  @SuppressWarnings("ReferenceEquality")
  private Manifest manifest() {
    if (manifested != live.now()) {
      manifested = live.now();
      manifest = Manifest.of(manifested);
    }
    return manifest;
  }

  void commitThrough(long checkpoint) throws SQLException, InterruptedException, IOException {
    if (pending.isEmpty()) {
      // An idle run must notice that it is displaced too.
      tidy(claim::verify);
    }
    while (!pending.isEmpty() && pending.getFirst().checkpoint() <= checkpoint) {
      finish(pending.getFirst(), false);
      pending.removeFirst();
    }
    String token = lastToken;
    if (pending.isEmpty() && token != null) {
      tidy(session -> positions.amend(session, new PositionLog(work), token));
    }
  }

  private void finish(Commit commit, boolean replayed)
      throws SQLException, InterruptedException, IOException {
    Optional<CommitTransaction.Result> result;
    try {
      result = commit(commit);
    } catch (TooManyRejects e) {
      throw new TooManyRejects(
          "%s\nCheckpoint %s holds these records as they were judged. An earlier one reads them again; from this one, mend the table or raise the limit for one run."
              .formatted(e.getMessage(), commit.checkpoint()));
    }
    outbox.publish(commit, replayed);
    // Restored commits may still be needed by the savepoint that they came from, and carry an
    // earlier run's checkpoint ids.
    if (commit.run().equals(run.id())) {
      tidy(session -> sweep.truncateAfter(session, commit));
      if (!leftoversDropped) {
        tidy(
            session -> {
              claim.verify(session);
              leftoversDropped = sweep.dropLeftovers(session, true);
            });
      }
    }
    result.ifPresent(this::maintain);
  }

  private void maintain(CommitTransaction.Result result) {
    if (prune(result)) {
      tidy(retries::prune);
    }
    for (Target target : live.now().tables()) {
      TableCounts counts = result.counts().get(target.id());
      if (counts != null) {
        tidy(session -> upkeep.after(session, target, counts));
      }
    }
  }

  @Override
  public boolean isDue(Session session, Commit commit) throws SQLException {
    claim.verify(session);
    if (ledger.has(session, commit.token())) {
      return false;
    }
    // An attempt that Flink has given up on may wake up long after its successor has moved on.
    if (!Objects.equals(ledger.lastToken(session), lastToken)) {
      throw new JobFailure(
          "The ledger no longer ends with this run's last commit. If the database was restored or failed over, start again with --from-target");
    }
    return true;
  }

  @Override
  public Set<String> waitingTables() {
    return retries.tables();
  }

  @Override
  public Merge.Waiting waiting(Session session) throws SQLException {
    return retries.before(session, live.loadable());
  }

  @Override
  public void merged(Session session, Merge.Waiting waiting, Duration took) throws SQLException {
    retries.after(session, !waiting.retried().isEmpty(), took);
  }
}
