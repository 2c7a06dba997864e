package dev.plumline.merge;

import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.merge.sql.MergeSql;
import dev.plumline.merge.sql.ScreenSql;
import dev.plumline.merge.sql.ScreenSql.CheckConstraint;
import dev.plumline.merge.sql.ScreenSql.ForeignKey;
import dev.plumline.merge.sql.ScreenSql.Unique;
import dev.plumline.merge.sql.Step;
import dev.plumline.schema.Target;
import dev.plumline.stage.Lot;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sets aside, in a statement for each constraint, the staged rows that a table looks sure to
 * refuse. They are only suspects: the {@link RefusalSearch} has the database confirm it.
 */
record ConstraintScreen(
    Session session, Steps steps, Lots lots, Target target, Step step, Constraints constraints) {
  private static final Logger LOG = LoggerFactory.getLogger(ConstraintScreen.class);

  /** What a refusal says that a row has broken. */
  enum Violation {
    CHECK,
    FOREIGN_KEY,
    UNIQUE,
    OTHER;

    static Violation of(SQLException refusal) {
      return switch (Objects.requireNonNullElse(refusal.getSQLState(), "")) {
        case "23502", "23514", "22M01" -> CHECK;
        case "23001", "23503" -> FOREIGN_KEY;
        case "23505" -> UNIQUE;
        default -> OTHER;
      };
    }
  }

  /** How much is known of some suspects. */
  enum Verdict {
    /** They all break one constraint. */
    ALIKE,
    /** They seem to, but a trigger or a rule may mend any of them. */
    DOUBTFUL,
    /** That depends on rows that must go first. */
    LATER
  }

  record Suspects(StagedRows rows, Violation violation, Verdict verdict) {}

  /** A query of {@link ScreenSql}, and the highest number that it gives. */
  private record Tests(Violation violation, String query, int last) {}

  /** Tests the constraints of one kind, after those that the database would test before them. */
  List<Suspects> suspects(StagedRows rows, Violation violation) throws SQLException {
    List<Suspects> suspects = new ArrayList<>();
    if (violation == Violation.OTHER
        || !target.table().stored()
        || (step.deletes() && target.keyless())) {
      return suspects;
    }
    Verdict alike = constraints.rowsAreRewritten() ? Verdict.DOUBTFUL : Verdict.ALIKE;
    for (Tests tests : step.deletes() ? deleteTests(rows) : writeTests(rows, violation)) {
      int first = lots.open(tests.last() + 1);
      if (setAside(rows, tests.query(), first)) {
        String all = rows.inLot(Lot.ALL, 0).condition();
        String query =
            "SELECT _lot, count(*) FROM %s WHERE %s AND _lot BETWEEN %s AND %s GROUP BY 1 ORDER BY 1 DESC"
                .formatted(rows.table(), all, first, first + tests.last());
        for (var lot : session.map(query, row -> row.getInt(1), row -> row.getLong(2)).entrySet()) {
          StagedRows some = rows.inLot(Lot.numbered(lot.getKey()), lot.getValue());
          Verdict verdict = lot.getKey() == first + ScreenSql.LATER ? Verdict.LATER : alike;
          suspects.add(new Suspects(some, tests.violation(), verdict));
        }
      }
    }
    return suspects;
  }

  private List<Tests> deleteTests(StagedRows rows) throws SQLException {
    MergeSql sql = steps.merging(target, rows, step);
    return constraints.children().stream()
        .map(key -> new Tests(Violation.FOREIGN_KEY, ScreenSql.parents(sql, step, key), 1))
        .toList();
  }

  private List<Tests> writeTests(StagedRows rows, Violation violation) throws SQLException {
    ScreenSql sql = steps.writing(target, rows).screen(constraints.collations());
    List<Tests> tests = new ArrayList<>();
    List<CheckConstraint> checks =
        constraints.checks().stream().filter(check -> sql.foresees(check.columns())).toList();
    if (!checks.isEmpty()) {
      tests.add(new Tests(Violation.CHECK, sql.violations(checks), checks.size()));
    }
    if (violation == Violation.FOREIGN_KEY) {
      for (ForeignKey key : constraints.parents()) {
        tests.add(new Tests(violation, sql.orphans(key), 1));
      }
    } else if (violation == Violation.UNIQUE) {
      for (Unique index : constraints.uniques()) {
        sql.duplicates(index).ifPresent(query -> tests.add(new Tests(violation, query, 1)));
      }
    }
    return tests;
  }

  /**
   * Says whether any row failed a test. A test that cannot run, for a missing grant or a value that
   * cannot be cast or foreseen, finds none.
   */
  private boolean setAside(StagedRows rows, String query, int firstLot) throws SQLException {
    String failed =
        Lots.apart(
            "SELECT _id || ' ' || min(_test) FROM (%s) v WHERE _test IS NOT NULL GROUP BY _id"
                .formatted(query));
    String update =
        "UPDATE %s SET _lot = %s + split_part(failed, ' ', 2)::int FROM %s v (failed) WHERE _id = split_part(failed, ' ', 1)::bigint AND %s"
            .formatted(rows.table(), firstLot, failed, rows.rest(0).condition());
    try {
      return session.nested(inside -> inside.execute(update)) > 0;
    } catch (SQLException e) {
      if (Fault.of(e) == Fault.PASSING) {
        throw e;
      }
      LOG.info("Rows of {} could not be screened: {}", target.id(), Fault.describe(e));
      return false;
    }
  }
}
