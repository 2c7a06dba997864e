package dev.plumline.commit;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt;
import dev.plumline.change.Receipt.Staged;
import dev.plumline.db.Database;
import dev.plumline.db.Fingerprint;
import dev.plumline.db.Session;
import dev.plumline.ledger.Claim;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.ExportCatalog;
import dev.plumline.ledger.Ledger;
import dev.plumline.ledger.Outbox;
import dev.plumline.ledger.PositionLog;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.SourceTables;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.Merge;
import dev.plumline.merge.RejectBudget;
import dev.plumline.merge.Retries;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Table;
import dev.plumline.schema.Target;
import dev.plumline.stage.RejectRows;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one transaction that makes a commit visible: its rows, its rejects, the export catalog, the
 * user's SQL, and the ledger's entry for it.
 */
final class CommitTransaction {
  private static final Logger LOG = LoggerFactory.getLogger(CommitTransaction.class);

  private final Plan plan;
  private final WorkSchema work;
  private final Ledger ledger;
  private final Claim claim;
  private final Retries retries;

  /** What a commit did. */
  record Result(long number, Map<String, TableCounts> counts, long millis) {}

  CommitTransaction(Plan plan, Run run, Retries retries) {
    this.retries = retries;
    this.plan = plan;
    this.work = new WorkSchema(plan.job());
    this.ledger = new Ledger(work);
    this.claim = new Claim(plan, run);
  }

  /** Runs it. The result is empty if an earlier try committed and only its answer was lost. */
  Optional<Result> run(
      Session session, Commit commit, @Nullable String previousToken, long patience)
      throws SQLException {
    return session.transaction(
        inside -> {
          long started = System.nanoTime();
          session.execute("SELECT pg_advisory_xact_lock(" + work.commitLock() + ")");
          claim.verify(session);
          if (ledger.has(session, commit.token())) {
            return Optional.empty();
          }
          // An attempt that Flink has given up on may wake up long after its successor has moved
          // on.
          if (!plan.bounded()
              && !ledger
                  .latestContinuous(session)
                  .map(Ledger.Entry::token)
                  .equals(Optional.ofNullable(previousToken))) {
            throw new JobFailure(
                "The ledger no longer ends with this run's last commit. If the database was restored or failed over, start again with --from-target");
          }
          if (!isStaged(session, commit)) {
            throw new JobFailure(
                "Rows that were staged for this commit are no longer in the work schema, so nothing of it was loaded");
          }
          List<Map<Target, List<Staged>>> rounds = rounds(commit);
          Set<Target> retried = retries.tables(session);
          lockTargets(
              session,
              Stream.concat(
                  retried.stream(), rounds.stream().flatMap(round -> round.keySet().stream())));
          runSetting(
              session, "target.pre-sql", commit.first() ? plan.job().target().preSql() : List.of());

          long judged =
              commit.records() + (retried.isEmpty() ? 0 : retries.recordsOfOverdue(session));
          RejectBudget budget = RejectBudget.of(plan.job().errors(), judged, patience);
          Map<String, Long> rejected = commitRejects(session, commit, budget);
          Map<String, TableCounts> counts =
              new TreeMap<>(
                  new Merge(session, plan, budget, commit.records()).apply(rounds, retried));
          retries.after(session, !retried.isEmpty(), Duration.ofNanos(System.nanoTime() - started));
          long unreadable = Objects.requireNonNullElse(rejected.remove(""), 0L);
          rejected.forEach(
              (table, rows) -> counts.merge(table, TableCounts.rejected(rows), TableCounts::plus));
          commit
              .tallies()
              .forEach(
                  tally ->
                      tally
                          .tables()
                          .forEach(
                              (table, read) ->
                                  counts.merge(
                                      table,
                                      TableCounts.read(read, plan.server()),
                                      TableCounts::plus)));
          SourceTables.record(session, work, plan.server(), commit)
              .forEach((table, warned) -> counts.merge(table, warned, TableCounts::plus));
          ExportCatalog.record(session, work, commit.receipts(Receipt.Exported.class));

          runSetting(
              session,
              "target.post-sql",
              commit.last() ? plan.job().target().postSql() : List.of());
          Outbox.enter(session, plan, commit);
          new PositionLog(plan.job()).record(session, commit, plan.bounded(), previousToken);
          long millis = (System.nanoTime() - started) / 1_000_000;
          return Optional.of(
              new Result(
                  ledger.record(session, commit, plan.bounded(), counts, unreadable, millis),
                  counts,
                  millis));
        });
  }

  /** Whether staging holds just the rows that the commit's receipts promise. */
  boolean isStaged(Session session, Commit commit) throws SQLException {
    for (var receipts :
        commit.receipts(Staged.class).stream()
            .collect(Collectors.groupingBy(Staged::stagingTable))
            .entrySet()) {
      StagedRows staged = StagedRows.of(work, receipts.getValue());
      if (!work.hasTable(session, receipts.getKey())
          || staged.rows()
              != session.one(
                  "SELECT count(*) FROM " + staged.select("1") + " s", row -> row.getLong(1))) {
        return false;
      }
    }
    return true;
  }

  /** There is more than one round only after a checkpoint that never reached the committer. */
  private List<Map<Target, List<Staged>>> rounds(Commit commit) {
    SortedMap<Long, Map<String, List<Staged>>> byRound = new TreeMap<>();
    for (Staged staged : commit.receipts(Staged.class)) {
      if (staged.table() != null) {
        byRound
            .computeIfAbsent(staged.after(), unused -> new HashMap<>())
            .computeIfAbsent(staged.table(), unused -> new ArrayList<>())
            .add(staged);
      }
    }
    List<Map<Target, List<Staged>>> rounds = new ArrayList<>();
    for (Map<String, List<Staged>> receipts : byRound.values()) {
      Map<Target, List<Staged>> round = new LinkedHashMap<>();
      for (Target table : plan.targets()) {
        List<Staged> own = table.loads() ? receipts.remove(table.id()) : null;
        if (own != null) {
          round.put(table, own);
        }
      }
      receipts
          .keySet()
          .forEach(
              table ->
                  LOG.warn(
                      "Rows were staged for {}, which the job no longer loads; they are dropped",
                      table));
      rounds.add(round);
    }
    return rounds;
  }

  /**
   * Merges take their locks first and in one order, so that two jobs never deadlock. No reader is
   * blocked. On PostgreSQL the locks are advisory, since a table's lock would cancel its autovacuum
   * at every commit.
   */
  private void lockTargets(Session session, Stream<Target> targets) throws SQLException {
    for (Table table :
        targets
            .filter(Target::merges)
            .map(Target::table)
            .distinct()
            .sorted(Comparator.comparing(Table::id))
            .toList()) {
      session.execute(
          plan.server().greenplum() && table.stored()
              ? "LOCK " + table.sql() + " IN EXCLUSIVE MODE"
              : "SELECT pg_advisory_xact_lock("
                  + Fingerprint.of("plumline table " + table.id())
                  + ")");
    }
  }

  /** Fails as the commit would, if the readers' rejects alone are too many. */
  void requireRejectsAllowed(Database database, Commit commit)
      throws SQLException, InterruptedException {
    RejectBudget budget =
        RejectBudget.of(plan.job().errors(), commit.records(), RejectBudget.ENDLESS);
    if (!budget.covers(commit.rejects().stream().mapToLong(Staged::rows).sum())) {
      database.retrying(session -> spendOnRejects(session, commit, budget));
    }
  }

  private Map<String, Long> commitRejects(Session session, Commit commit, RejectBudget budget)
      throws SQLException {
    return commit.rejects().isEmpty()
        ? new HashMap<>()
        : RejectRows.commit(session, work, spendOnRejects(session, commit, budget));
  }

  private StagedRows spendOnRejects(Session session, Commit commit, RejectBudget budget)
      throws SQLException {
    StagedRows rejects = StagedRows.of(work, commit.rejects());
    budget.spend(
        rejects.rows(),
        budget.covers(rejects.rows())
            ? ""
            : session.one(
                "SELECT origin || ': ' || reason FROM "
                    + rejects.select("*")
                    + " s ORDER BY _id LIMIT 1",
                row -> row.getString(1)));
    return rejects;
  }

  private static void runSetting(Session session, String setting, List<String> statements)
      throws SQLException {
    for (String sql : statements) {
      session.executeSetting(setting, sql);
    }
  }
}
