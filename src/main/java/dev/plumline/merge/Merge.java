package dev.plumline.merge;

import dev.plumline.change.Receipt.Staged;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.ConstraintScreen.Violation;
import dev.plumline.merge.RowQueue.Order;
import dev.plumline.merge.sql.Step;
import dev.plumline.schema.Column;
import dev.plumline.schema.Names;
import dev.plumline.schema.Plan;
import dev.plumline.schema.RowRules;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Applies one commit's rows to the tables, inside its transaction. Rows go to parent tables first
 * and leave child tables first. One that the database refuses is rejected, or waits if it only
 * clashes with another.
 */
public final class Merge {
  private final Session session;
  private final Plan plan;
  private final WorkSchema work;
  private final Steps steps;
  private final Lots lots;
  private final ParkedRows parked;
  private final Set<Target> retried;
  private final Map<String, TableCounts> counts = new HashMap<>();
  private RejectBudget budget;
  private Order order = Order.FORWARDS;
  private long written;
  private long clashes;

  /**
   * What a commit does about rows that clash with others.
   *
   * @param limit how long one may wait. With zero it is rejected at once
   * @param retried the tables whose waiting rows are tried again
   * @param overdueRecords the records of the commits that the overdue rows came in, of which they
   *     are a fraction
   */
  public record Waiting(Duration limit, Set<Target> retried, long overdueRecords) {
    public static final Waiting NEVER = new Waiting(Duration.ZERO, Set.of(), 0);
  }

  public Merge(Session session, Plan plan, RejectBudget budget, Waiting waiting, long records) {
    retried = waiting.retried();
    this.session = session;
    this.plan = plan;
    this.budget = budget;
    work = new WorkSchema(plan.job());
    steps = new Steps(session, plan);
    lots = new Lots(session);
    parked = new ParkedRows(session, plan, lots, waiting.limit(), records);
  }

  /**
   * What {@link #applyAtOnce} did, and the rows that were refused, each with its {@code _reason}.
   */
  public record Applied(TableCounts counts, StagedRows refused) {}

  /** Applies rows that are in no commit. None of them waits, or becomes a reject. */
  public static Applied applyAtOnce(Session session, Plan plan, Target target, StagedRows rows)
      throws SQLException {
    Merge merge = new Merge(session, plan, RejectBudget.unlimited(), Waiting.NEVER, 0);
    MergeBatch batch = new MergeBatch(target, rows, false, merge.lots);
    session.execute("SET CONSTRAINTS ALL IMMEDIATE");
    merge.applyAll(List.of(batch));
    merge.steps.restoreSettings();
    long clashed =
        batch.clashes.rows() == 0 ? 0 : merge.lots.move(batch.clashes, batch.rejects.lot());
    return new Applied(
        merge.counts.getOrDefault(target.id(), TableCounts.NONE), batch.rejects.plus(clashed));
  }

  /** Applies rounds in order. Each maps tables to the receipts for their rows. */
  public Map<String, TableCounts> apply(List<Map<Target, List<Staged>>> rounds, MergeLog log)
      throws SQLException {
    if (rounds.isEmpty() && retried.isEmpty()) {
      return counts;
    }
    RejectBudget unspent = new RejectBudget(budget);
    // Some rows are valid only together. A deferred check that fails names no row, though, so then
    // it all runs again with none deferred. A second try defers none from the start, since this
    // savepoint would hold rejects and parked rows, which readers could erase.
    if (session.excludesReaders()
        || session.refusal(inside -> applyAndCheck(rounds, log)).isPresent()) {
      counts.clear();
      budget = unspent;
      session.execute("SET CONSTRAINTS ALL IMMEDIATE");
      applyAndCheck(rounds, log);
    }
    steps.restoreSettings();
    return counts;
  }

  private void applyAndCheck(List<Map<Target, List<Staged>>> rounds, MergeLog log)
      throws SQLException {
    for (int round = 0; round < rounds.size() - 1; round++) {
      applyRound(rounds.get(round), Set.of(), log);
    }
    applyRound(rounds.isEmpty() ? Map.of() : rounds.get(rounds.size() - 1), retried, log);
    session.execute("SET CONSTRAINTS ALL IMMEDIATE");
  }

  private void applyRound(Map<Target, List<Staged>> round, Set<Target> woken, MergeLog log)
      throws SQLException {
    for (var staged : round.entrySet()) {
      for (StagedRows rows : StagedRows.byTable(work, staged.getValue())) {
        log.applying(staged.getKey(), rows);
      }
    }
    List<MergeBatch> batches = parked.batches(round, woken);
    applyAll(batches);
    for (MergeBatch batch : batches) {
      settle(batch, log);
    }
    parked.finish(round);
  }

  private void applyAll(List<MergeBatch> batches) throws SQLException {
    for (MergeBatch batch : batches) {
      leaveStored(batch);
    }
    order = Order.FORWARDS;
    // Back and forth while that gets any row in, which undoes a chain of references either way.
    for (long before = Long.MAX_VALUE; ; before = clashes) {
      written = 0;
      applyOnce(batches);
      if (clashes == 0 || clashes >= before || written == 0) {
        break;
      }
      batches.forEach(batch -> batch.again(lots));
      order = order == Order.FORWARDS ? Order.BACKWARDS : Order.FORWARDS;
    }
  }

  /** Under {@code keep}, a row that another entry is about to insert does not count as stored. */
  private void leaveStored(MergeBatch batch) throws SQLException {
    RowRules rules = batch.target.rules();
    if (rules.keeps() && rules.share().withOthers()) {
      String ids = steps.merging(batch.target, batch.rows, Step.WRITE).storedIds();
      batch.rows = batch.rows.rest(lots.take(batch.rows, "_id IN " + Lots.apart(ids)).rows());
    }
  }

  /**
   * Deletes come first, to free unique values. A parent's wait until its children have been pointed
   * elsewhere, or they would cascade.
   */
  private void applyOnce(List<MergeBatch> batches) throws SQLException {
    clashes = 0;
    Set<String> parents =
        batches.stream()
            .flatMap(batch -> batch.target.table().parents().stream())
            .collect(Collectors.toSet());
    List<MergeBatch> deleting =
        new ArrayList<>(
            batches.stream()
                .filter(batch -> batch.target.merges() && batch.rows.anyDeletes())
                .filter(batch -> !batch.target.rules().keeps())
                .toList());
    Collections.reverse(deleting);
    Map<MergeBatch, StagedRows> referenced = new HashMap<>();

    for (MergeBatch batch : deleting) {
      Step step = parents.contains(batch.target.id()) ? Step.DELETE_REPLACED : Step.DELETE;
      batch.rows = apply(step, batch, batch.rows);
      // A row that is deleted and made anew, while others refer to it, is replaced where it is.
      if (batch.clashes.rows() > 0) {
        StagedRows live = lots.take(batch.clashes, "_live");
        batch.clashes = batch.clashes.rest(live.rows());
        clashes -= live.rows();
        referenced.put(batch, live);
      }
    }
    for (MergeBatch batch : batches) {
      batch.rows = apply(Step.WRITE, batch, batch.rows);
      StagedRows live = referenced.get(batch);
      if (live != null) {
        apply(Step.REPLACE, batch, live);
      }
    }
    // Without a key, a delete may be of a row that has only just come.
    for (MergeBatch batch : batches) {
      if (batch.target.keyless() && batch.rows.anyDeletes()) {
        batch.rows = apply(Step.DELETE, batch, batch.rows);
      }
    }
    for (MergeBatch batch : deleting) {
      if (parents.contains(batch.target.id())) {
        batch.rows = apply(Step.DELETE_LAST, batch, batch.rows);
      }
    }
  }

  /** Runs a step on the rows, and gives those that were not refused. */
  private StagedRows apply(Step step, MergeBatch batch, StagedRows rows) throws SQLException {
    long before = batch.clashes.rows() + batch.rejects.rows();

    Constraints constraints = new Constraints(session, plan.server(), batch.target.table());
    var screen = new ConstraintScreen(session, steps, lots, batch.target, step, constraints);
    Order tries = batch.target.merges() ? order : Order.SOURCE;
    new RefusalSearch(
            screen,
            tries,
            part -> run(step, batch, part),
            (part, refusal, reason) -> refuse(batch, part, refusal, reason))
        .apply(rows);
    long refused = batch.clashes.rows() + batch.rejects.rows() - before;
    return refused == 0 ? rows : rows.rest(refused);
  }

  private void run(Step step, MergeBatch batch, StagedRows rows) throws SQLException {
    if (step.deletes() && batch.target.keyless()) {
      KeylessDeletes done = steps.deleteEqual(batch.target, rows, lots, batch.clashes.lot());
      batch.clashes = batch.clashes.plus(done.unmatched());
      clashes += done.unmatched();
      count(batch.target, TableCounts.written(0, 0, done.deleted()));
    } else {
      count(batch.target, steps.run(step, batch.target, rows));
    }
  }

  private void refuse(MergeBatch batch, StagedRows rows, SQLException refusal, String reason)
      throws SQLException {
    Violation violation = Violation.of(refusal);
    boolean clash =
        violation == Violation.FOREIGN_KEY
            || (violation == Violation.UNIQUE && batch.target.removes());
    if ((clash && (batch.mayWait || budget.hopeful(clashes)))
        || needsOtherEntry(batch.target, refusal)) {
      long moved = lots.move(rows, batch.clashes.lot(), reason);
      batch.clashes = batch.clashes.plus(moved);
      clashes += moved;
    } else {
      reject(batch, lots.move(rows, batch.rejects.lot(), reason), reason);
    }
  }

  /** Whether a row was refused for a NULL in a column that another entry of its table gives. */
  private static boolean needsOtherEntry(Target target, SQLException refusal) {
    List<Column> columns = target.table().columns();
    return target.rules().share().others().stream()
        .flatMap(other -> other.writtenColumns().stream())
        .map(name -> Names.find(columns, name))
        .filter(place -> place >= 0)
        .anyMatch(place -> Fault.nullIn(refusal, columns.get(place).name()));
  }

  /** Counts rows that have joined the batch's rejects. */
  private void reject(MergeBatch batch, long rows, String reason) {
    if (rows > 0) {
      budget.spendOnRefusals(rows, batch.target.id() + ": " + reason);
    }
    batch.rejects = batch.rejects.plus(rows);
    count(batch.target, TableCounts.rejected(rows));
  }

  /** Parks the rows that may go on waiting, and writes the rejects. */
  private void settle(MergeBatch batch, MergeLog log) throws SQLException {
    StagedRows overdue = batch.mayWait ? parked.park(batch.target, batch.clashes) : batch.clashes;
    if (overdue.rows() > 0) {
      String query = "SELECT _reason FROM " + overdue.select("_reason") + " s LIMIT 1";
      String reason = session.one(query, row -> row.getString(1));
      reject(batch, lots.move(overdue, batch.rejects.lot()), reason);
    }
    if (batch.rejects.rows() > 0) {
      log.refused(batch.target, batch.rejects);
      parked.noteRefused(batch.target, batch.rejects);
    }
  }

  private void count(Target target, TableCounts more) {
    counts.merge(target.id(), more, TableCounts::plus);
    written += more.written();
    if (more.written() > 0) {
      budget.loaded();
    }
  }
}
