package dev.plumline.merge;

import dev.plumline.change.Receipt.Staged;
import dev.plumline.db.Session;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.ConstraintScreen.Violation;
import dev.plumline.merge.RowQueue.Order;
import dev.plumline.merge.sql.MergeSql.Deletes;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.RejectRows;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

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
  private final Map<String, TableCounts> counts = new HashMap<>();
  private RejectBudget budget;
  private Order order = Order.FORWARDS;
  private long written;
  private long clashes;

  /** One of the {@link Steps}, for one table. */
  private interface Statements {
    TableCounts run(StagedRows rows) throws SQLException;
  }

  public Merge(Session session, Plan plan, RejectBudget budget, long records) {
    this.session = session;
    this.plan = plan;
    this.budget = budget;
    work = new WorkSchema(plan.job());
    steps = new Steps(session, plan.server());
    lots = new Lots(session);
    parked = new ParkedRows(session, plan, lots, records);
  }

  /**
   * Applies rounds in order. Each maps tables to the receipts for their rows.
   *
   * @param retried the tables whose waiting rows are tried again
   */
  public Map<String, TableCounts> apply(List<Map<Target, List<Staged>>> rounds, Set<Target> retried)
      throws SQLException {
    if (rounds.isEmpty() && retried.isEmpty()) {
      return counts;
    }
    RejectBudget unspent = budget.copy();
    // Some rows are valid only together. A deferred check that fails names no row, though, so then
    // it all runs again with none deferred.
    if (RefusalSearch.attempt(session, () -> applyAndCheck(rounds, retried)).isPresent()) {
      counts.clear();
      budget = unspent;
      session.execute("SET CONSTRAINTS ALL IMMEDIATE");
      applyAndCheck(rounds, retried);
    }
    steps.restoreSettings();
    return counts;
  }

  private void applyAndCheck(List<Map<Target, List<Staged>>> rounds, Set<Target> retried)
      throws SQLException {
    for (int round = 0; round < rounds.size() - 1; round++) {
      applyRound(rounds.get(round), Set.of());
    }
    applyRound(rounds.isEmpty() ? Map.of() : rounds.get(rounds.size() - 1), retried);
    session.execute("SET CONSTRAINTS ALL IMMEDIATE");
  }

  private void applyRound(Map<Target, List<Staged>> round, Set<Target> retried)
      throws SQLException {
    List<Batch> batches = parked.batches(round, retried);
    order = Order.FORWARDS;
    // Back and forth while that gets any row in, which undoes a chain of references in either
    // order.
    for (long before = Long.MAX_VALUE; ; before = clashes) {
      written = 0;
      applyOnce(batches);
      if (clashes == 0 || clashes >= before || written == 0) {
        break;
      }
      batches.forEach(batch -> batch.again(lots));
      order = order == Order.FORWARDS ? Order.BACKWARDS : Order.FORWARDS;
    }
    for (Batch batch : batches) {
      settle(batch);
    }
    parked.finish(round);
  }

  /**
   * Deletes come first, to free unique values. A parent's wait until its children have been pointed
   * elsewhere, or they would cascade.
   */
  private void applyOnce(List<Batch> batches) throws SQLException {
    clashes = 0;
    Set<String> parents =
        batches.stream()
            .flatMap(batch -> batch.table.table().parents().stream())
            .collect(Collectors.toSet());
    List<Batch> deleting =
        new ArrayList<>(batches.stream().filter(batch -> batch.rows.anyDeletes()).toList());
    Collections.reverse(deleting);
    Map<Batch, StagedRows> referenced = new HashMap<>();

    for (Batch batch : deleting) {
      delete(batch, parents.contains(batch.table.id()) ? Deletes.REPLACED : Deletes.ALL);
      // A row that is deleted and made anew, while others refer to it, is replaced where it is.
      if (batch.clashes.rows() > 0) {
        StagedRows live = lots.take(batch.clashes, "_live");
        batch.clashes = batch.clashes.rest(live.rows());
        clashes -= live.rows();
        referenced.put(batch, live);
      }
    }
    for (Batch batch : batches) {
      batch.rows = sift(batch, batch.rows, null, rows -> steps.write(batch.table, rows));
      StagedRows live = referenced.get(batch);
      if (live != null) {
        sift(batch, live, null, rows -> steps.replace(batch.table, rows));
      }
    }
    for (Batch batch : deleting) {
      if (parents.contains(batch.table.id())) {
        delete(batch, Deletes.FINAL);
      }
    }
  }

  private void delete(Batch batch, Deletes which) throws SQLException {
    batch.rows = sift(batch, batch.rows, which, rows -> steps.delete(batch.table, rows, which));
  }

  /** Runs the statements on the rows, and gives those that were not refused. */
  private StagedRows sift(
      Batch batch, StagedRows rows, @Nullable Deletes deletes, Statements statements)
      throws SQLException {
    long before = batch.clashes.rows() + batch.rejects.rows();
    RefusalSearch.Step step =
        new RefusalSearch.Step() {
          @Override
          public void apply(StagedRows part) throws SQLException {
            count(batch.table, statements.run(part));
          }

          @Override
          public void refused(StagedRows part, Violation violation, String reason)
              throws SQLException {
            refuse(batch, part, violation, reason);
          }
        };
    ConstraintScreen screen =
        new ConstraintScreen(session, plan.server(), steps, lots, batch.table, deletes);
    new RefusalSearch(session, lots, screen, batch.table.merges() ? order : Order.SOURCE, step)
        .sift(rows);
    long refused = batch.clashes.rows() + batch.rejects.rows() - before;
    return refused == 0 ? rows : rows.rest(refused);
  }

  private void refuse(Batch batch, StagedRows rows, Violation violation, String reason)
      throws SQLException {
    boolean clash =
        violation == Violation.FOREIGN_KEY
            || (violation == Violation.UNIQUE && batch.table.merges());
    if (clash && (batch.mayWait || budget.hopeful(clashes))) {
      long moved = lots.move(rows, batch.clashes, reason);
      batch.clashes = batch.clashes.plus(moved);
      clashes += moved;
    } else {
      reject(batch, lots.move(rows, batch.rejects, reason), reason);
    }
  }

  /** Counts rows that have joined the batch's rejects. */
  private void reject(Batch batch, long rows, String reason) {
    String example = batch.table.id() + ": " + reason;
    for (long row = 0; row < rows; row++) {
      budget.spendOnRefusal(example);
    }
    batch.rejects = batch.rejects.plus(rows);
    count(batch.table, TableCounts.rejected(rows));
  }

  /** Parks the rows that may go on waiting, and writes the rejects. */
  private void settle(Batch batch) throws SQLException {
    StagedRows overdue = batch.mayWait ? parked.park(batch.table, batch.clashes) : batch.clashes;
    if (overdue.rows() > 0) {
      String reason =
          session.one(
              "SELECT _reason FROM " + overdue.select("_reason") + " s LIMIT 1",
              row -> row.getString(1));
      reject(batch, lots.move(overdue, batch.rejects), reason);
    }
    if (batch.rejects.rows() > 0) {
      RejectRows.refuse(session, work, batch.table, batch.rejects);
      parked.noteRefused(batch.table, batch.rejects);
    }
  }

  private void count(Target table, TableCounts more) {
    counts.merge(table.id(), more, TableCounts::plus);
    written += more.written();
    if (more.written() > 0) {
      budget.loaded();
    }
  }
}
