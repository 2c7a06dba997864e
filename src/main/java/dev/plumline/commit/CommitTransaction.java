package dev.plumline.commit;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt;
import dev.plumline.change.Receipt.Staged;
import dev.plumline.config.TargetSpec;
import dev.plumline.db.Database;
import dev.plumline.db.Session;
import dev.plumline.follow.LivePlan;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.ExportCatalog;
import dev.plumline.ledger.Ledger;
import dev.plumline.ledger.Outbox;
import dev.plumline.ledger.PositionLog;
import dev.plumline.ledger.SourceTables;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.TableWrites;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.Merge;
import dev.plumline.merge.RejectBudget;
import dev.plumline.merge.TableLocks;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one transaction that makes a commit visible: its rows, its rejects, the export catalog, the
 * user's SQL, and the ledger's entry for it.
 */
final class CommitTransaction {
  private static final String UNLOCKED =
      ": this role may not lock it, so a query that ran during a commit with a refused row may have cost rows on this Greenplum; grant the role DELETE on it";

  private final Plan plan;
  private final LivePlan live;
  private final WorkSchema work;
  private final Outbox outbox;
  private final Rules rules;

  /** What differs between a bounded and a continuous run. Each is called under the commit lock. */
  interface Rules {
    /** Whether the ledger lacks the commit. Fails if it is not this run's turn to make it. */
    boolean isDue(Session session, Commit commit) throws SQLException;

    /** The ids of the tables that a commit may write though it has no rows for them. */
    default Set<String> waitingTables() {
      return Set.of();
    }

    /** What becomes of rows that clash with others. */
    Merge.Waiting waiting(Session session) throws SQLException;

    /** Hears that the merge is done, and how long the transaction has taken. */
    default void merged(Session session, Merge.Waiting waiting, Duration took)
        throws SQLException {}
  }

  /** What a commit did. */
  record Result(long number, Map<String, TableCounts> counts, long millis) {}

  CommitTransaction(LivePlan live, Outbox outbox, Rules rules) {
    this.live = live;
    this.outbox = outbox;
    this.rules = rules;
    plan = live.now();
    this.work = new WorkSchema(plan.job());
  }

  /**
   * Runs it, in the caller's transaction. The result is empty if an earlier try committed and only
   * its answer was lost.
   */
  Optional<Result> run(
      Session session, Commit commit, @Nullable String previousToken, long patience)
      throws SQLException {
    long started = System.nanoTime();
    session.lock(work.commitLock());
    if (!rules.isDue(session, commit)) {
      return Optional.empty();
    }
    if (!isStaged(session, commit)) {
      throw new JobFailure(
          "Rows that were staged for this commit are no longer in the work schema, so nothing of it was loaded");
    }
    followTables(session, commit);
    Rounds joined = new Rounds(session, live, commit);
    List<Map<Target, List<Staged>>> rounds = joined.inOrder();
    Merge.Waiting waiting = rules.waiting(session);
    Truncates truncates = new Truncates(session, live, commit);
    List<Target> unlocked =
        lockTargets(
            session,
            rounds,
            Stream.concat(waiting.retried().stream(), truncates.targets().stream()).toList());
    TargetSpec target = plan.job().target();
    if (commit.first() && !target.preSql().isEmpty()) {
      runSetting(session, "target.pre-sql", target.preSql());
      new TableWrites(work).ranPreSql(session);
    }

    long judged = commit.records() + waiting.overdueRecords();
    RejectBudget budget = new RejectBudget(plan.job().errors(), judged, patience);
    if (!commit.rejects().isEmpty()) {
      spendOnRejects(session, commit, budget);
    }
    CommitRejects rejects = new CommitRejects(session, live.now(), commit);
    Map<String, Long> rejected = rejects.ofReaders();
    Map<String, TableCounts> counts = new TreeMap<>(joined.counts());
    BiConsumer<String, TableCounts> add = (id, more) -> counts.merge(id, more, TableCounts::plus);
    unlocked.forEach(one -> add.accept(one.id(), TableCounts.warned(one.id() + UNLOCKED)));
    for (Receipt.Appended appended : commit.receipts(Receipt.Appended.class)) {
      appended.rows().forEach((id, rows) -> add.accept(id, TableCounts.written(rows, 0, 0)));
    }
    truncates.apply(rounds, rejects).forEach(add);
    new Merge(session, live.now(), budget, waiting, commit.records())
        .apply(rounds, rejects)
        .forEach(add);
    rejects.finish();
    rules.merged(session, waiting, Duration.ofNanos(System.nanoTime() - started));
    long unreadable = Objects.requireNonNullElse(rejected.remove(""), 0L);
    countReading(commit, rejected, counts);
    Set<String> truncated =
        truncates.targets().stream().map(Target::id).collect(Collectors.toSet());
    SourceTables.record(session, work, plan.server(), commit, truncated).forEach(add);

    ExportCatalog.record(session, work, commit.receipts(Receipt.Exported.class));
    runSetting(session, "target.post-sql", commit.last() ? target.postSql() : List.of());
    outbox.enter(session, commit);
    boolean bounded = plan.bounded();
    if (commit.bookmark() != null) {
      new PositionLog(work)
          .append(session, commit.bookmark(), bounded, commit.token(), previousToken);
    }
    long millis = (System.nanoTime() - started) / 1_000_000;
    long number = new Ledger(work).record(session, commit, bounded, counts, unreadable, millis);
    return Optional.of(new Result(number, counts, millis));
  }

  /** Adds what the readers saw and rejected to the counts. */
  private void countReading(
      Commit commit, Map<String, Long> rejected, Map<String, TableCounts> counts) {
    BiConsumer<String, TableCounts> add = (id, more) -> counts.merge(id, more, TableCounts::plus);
    rejected.forEach((id, rows) -> add.accept(id, TableCounts.rejected(rows)));
    for (Event.Tally tally : commit.tallies()) {
      tally.tables().forEach((id, read) -> add.accept(id, TableCounts.read(read, plan.server())));
    }
  }

  /** Whether staging holds just the rows that the commit's receipts promise. */
  boolean isStaged(Session session, Commit commit) throws SQLException {
    for (var receipts : commit.byStagingTable().entrySet()) {
      StagedRows staged = StagedRows.of(work, receipts.getValue());
      if (!work.hasTable(session, receipts.getKey())
          || staged.rows() != session.number("SELECT count(*) FROM " + staged.select("1") + " s")) {
        return false;
      }
    }
    return true;
  }

  /** Reads again those of a commit's tables that have changed, and says whether any has. */
  boolean followTables(Session session, Commit commit) throws SQLException {
    Set<String> ids = new HashSet<>(rules.waitingTables());
    commit.receipts(Staged.class).stream()
        .map(Staged::table)
        .filter(Objects::nonNull)
        .forEach(ids::add);
    commit.receipts(Receipt.Truncated.class).forEach(truncate -> ids.add(truncate.table()));
    return live.refresh(session, ids);
  }

  private List<Target> lockTargets(
      Session session, List<Map<Target, List<Staged>>> rounds, List<Target> others)
      throws SQLException {
    List<Target> targets = new ArrayList<>(others);
    rounds.forEach(round -> targets.addAll(round.keySet()));
    return TableLocks.lockAll(session, plan.server(), targets);
  }

  /** Fails as the commit would, if the readers' rejects alone are too many. */
  void requireRejectsAllowed(Database database, Commit commit)
      throws SQLException, InterruptedException {
    RejectBudget budget =
        new RejectBudget(plan.job().errors(), commit.records(), RejectBudget.ENDLESS);
    if (!budget.covers(commit.rejects().stream().mapToLong(Staged::rows).sum())) {
      database.retrying(session -> spendOnRejects(session, commit, budget));
    }
  }

  private StagedRows spendOnRejects(Session session, Commit commit, RejectBudget budget)
      throws SQLException {
    StagedRows rejects = StagedRows.of(work, commit.rejects());
    String example =
        "SELECT origin || ': ' || reason FROM " + rejects.select("*") + " s ORDER BY _id LIMIT 1";
    long rows = rejects.rows();
    budget.spend(rows, budget.covers(rows) ? "" : session.one(example, row -> row.getString(1)));
    return rejects;
  }

  private static void runSetting(Session session, String setting, List<String> statements)
      throws SQLException {
    for (String sql : statements) {
      session.executeSetting(setting, sql);
    }
  }
}
