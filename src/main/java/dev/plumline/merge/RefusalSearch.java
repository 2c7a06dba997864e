package dev.plumline.merge;

import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.merge.ConstraintScreen.Suspects;
import dev.plumline.merge.ConstraintScreen.Verdict;
import dev.plumline.merge.ConstraintScreen.Violation;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagedRows.Range;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * Applies staged rows, and when the database refuses some, finds out which, so that the rest load.
 * The {@link ConstraintScreen} finds those that break a constraint, however many they are. Any
 * others are found by trying ever smaller parts. Every try is a nested transaction.
 */
final class RefusalSearch {
  /** So few rows are tried sooner than screened. */
  private static final long FEW_ROWS = 8;

  /** Of rows that break one constraint, this many are tried. The rest are taken to fare alike. */
  private static final int SAMPLE = 3;

  /** Rows that depend on each other are screened this often, a link of their chain each time. */
  private static final int SCREENINGS = 16;

  private final Session session;
  private final ConstraintScreen screen;
  private final RowQueue.Order order;
  private final ThrowingConsumer<StagedRows, SQLException> statements;
  private final Refusals refusals;
  private int screenings;

  /** Takes refused rows out of their lot. It may throw to end the search. */
  interface Refusals {
    void refused(StagedRows rows, SQLException refusal, String reason) throws SQLException;
  }

  RefusalSearch(
      ConstraintScreen screen,
      RowQueue.Order order,
      ThrowingConsumer<StagedRows, SQLException> statements,
      Refusals refusals) {
    session = screen.session();
    this.refusals = refusals;
    this.screen = screen;
    this.order = order;
    this.statements = statements;
  }

  /** Afterwards the rows' lot holds those that were applied. */
  void apply(StagedRows all) throws SQLException {
    List<Suspects> suspects = new ArrayList<>();
    StagedRows rows = all;
    for (Optional<SQLException> refusal = attempt(rows);
        refusal.isPresent();
        refusal = attempt(rows)) {
      List<Suspects> found =
          rows.rows() > FEW_ROWS && screenings++ < SCREENINGS
              ? screen.suspects(rows, Violation.of(refusal.get()))
              : List.of();
      if (found.isEmpty()) {
        bisect(rows.rest(0));
        break;
      }
      suspects.addAll(found);
      rows = rows.rest(found.stream().mapToLong(some -> some.rows().rows()).sum());
    }
    suspects.sort(Comparator.comparing(Suspects::verdict));
    for (Suspects some : suspects) {
      if (some.verdict() == Verdict.LATER) {
        apply(some.rows());
      } else if (some.verdict() == Verdict.DOUBTFUL || some.rows().rows() <= FEW_ROWS) {
        bisect(some.rows());
      } else if (refuseAlike(some)) {
        continue;
      }
      screen.lots().move(some.rows(), all.lot());
    }
  }

  /** Refuses them all if the database refuses a sample, and else tries them all. Says which. */
  private boolean refuseAlike(Suspects suspects) throws SQLException {
    StagedRows rows = suspects.rows();
    RowQueue left = RowQueue.of(session, rows, order);
    Optional<SQLException> refusal = Optional.empty();
    for (int tried = 0; tried < SAMPLE; tried++) {
      StagedRows row = rows.only(left.take(1));
      refusal = attempt(row);
      if (refusal.isPresent()) {
        refuse(row, refusal.get());
      }
      if (refusal.isEmpty() || Violation.of(refusal.get()) != suspects.violation()) {
        bisect(rows, left);
        return false;
      }
    }
    refusals.refused(rows, refusal.orElseThrow(), Fault.headline(refusal.orElseThrow()));
    return true;
  }

  private void bisect(StagedRows rows) throws SQLException {
    bisect(rows, RowQueue.of(session, rows, order));
  }

  /**
   * The size of a try halves after a refusal and doubles after a success, which suits both one bad
   * row and nothing but bad rows.
   */
  private void bisect(StagedRows rows, RowQueue left) throws SQLException {
    left.indexIfLarge(session);
    long size = Math.max(1, rows.rows() / 2);
    while (!left.isEmpty()) {
      List<Range> taken = left.take(size);
      StagedRows part = rows.only(taken);
      Optional<SQLException> refusal = attempt(part);
      if (refusal.isEmpty()) {
        size = Math.min(rows.rows(), 2 * size);
      } else if (part.rows() == 1) {
        refuse(part, refusal.get());
        size = 1;
      } else {
        left.putBack(taken);
        size = part.rows() / 2;
      }
    }
  }

  private void refuse(StagedRows row, SQLException refusal) throws SQLException {
    refusals.refused(row, refusal, Fault.describe(refusal));
  }

  private Optional<SQLException> attempt(StagedRows rows) throws SQLException {
    return rows.rows() == 0 ? Optional.empty() : session.refusal(inside -> statements.accept(rows));
  }
}
