package dev.plumline.merge;

import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.merge.sql.InsertSql;
import dev.plumline.merge.sql.KeylessSql;
import dev.plumline.merge.sql.Lookup;
import dev.plumline.merge.sql.MergeSql;
import dev.plumline.merge.sql.Step;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagingSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** The statements that a commit would run for a table, before there is anything to commit. */
public final class Preview {
  private static final String STAGING = "plumline_staged";

  private Preview() {}

  /** The statements for rows that may give, null or leave out any column. */
  public static List<String> statements(Plan plan, Target target) {
    boolean nulls =
        plan.feeds().stream()
            .filter(feed -> feed.target().equals(target))
            .anyMatch(feed -> feed.spec().nulls() == TableSpec.Nulls.OVERWRITE);
    boolean keyed = StagingSql.keyed(plan, target);
    List<StagedColumn> columns =
        target.columns().stream()
            .map(column -> new StagedColumn(column.name(), null, true, nulls, true, keyed))
            .toList();
    var ranges = List.of(new StagedRows.Range(STAGING, 1, 1000));
    var layout = new StagedRows.Staging(columns, keyed);
    StagedRows rows = new StagedRows(ranges, layout, true, StagedRows.UNKNOWN);
    if (!target.merges()) {
      List<String> statements =
          new ArrayList<>(new InsertSql(plan.server(), target, rows).insert());
      if (target.keyless()) {
        statements.add(
            new KeylessSql(plan.server(), target, rows).delete("1".repeat(columns.size())));
      }
      return statements;
    }
    MergeSql sql = new MergeSql(plan.server(), target, rows, new Lookup.ByScan(List.of(), false));
    List<String> statements = new ArrayList<>();
    if (target.rules().onDelete() == TableSpec.OnDelete.REMOVE && !target.rules().keeps()) {
      statements.add(sql.delete(Step.DELETE));
    }
    if (sql.updates() && sql.moves()) {
      var current = target.table().columns().stream().filter(column -> !column.generated());
      statements.addAll(sql.move(current.map(Column::name).toList()));
    }
    sql.update().filter(update -> sql.updates()).ifPresent(statements::add);
    statements.addAll(sql.insert());
    return statements;
  }

  /**
   * Has the database plan them, which finds a missing grant, a key that cannot be compared and a
   * wrong {@code set} expression. Changes nothing.
   */
  public static void verify(Session session, Plan plan, Target target) throws SQLException {
    StringJoiner empty = new StringJoiner(", ", "FROM (SELECT ", " OFFSET 0) s ");
    empty.add(
        "0 AS _id, true AS _delete, true AS _live, NULL::varbit AS _nulls, NULL::varbit AS _stale");
    for (int place = 0; place < target.columns().size(); place++) {
      empty.add("NULL::" + target.columns().get(place).type().sql() + " AS c" + place);
    }
    for (String statement : statements(plan, target)) {
      String explain = "EXPLAIN " + statement.replace("FROM " + STAGING + " ", empty.toString());
      try {
        session.rehearse(inside -> inside.execute("SET LOCAL lock_timeout = '1s'; " + explain));
      } catch (SQLException e) {
        if (Fault.lockBusy(e)) {
          // Planning takes the statement's lock. The first commit will find any fault instead.
          return;
        }
        String grants = target.removes() ? "SELECT, INSERT, UPDATE and DELETE" : "INSERT";
        String hint =
            "42501".equals(e.getSQLState())
                ? "grant " + grants + " on it"
                : "check its key, columns and set";
        throw new SetupException(
            "Cannot load " + target.id() + ": " + Fault.describe(e) + "; " + hint, e);
      }
    }
  }

  /** How a merge finds the table's rows, in words. */
  public static String lookup(Target target) {
    List<String> index = Lookups.keyIndex(target);
    return index.isEmpty()
        ? "every commit scans the table, with a hash join built on the staged rows"
        : "small commits use the index on (%s); bulk loads scan the table, with a hash join built on the staged rows"
            .formatted(String.join(", ", index));
  }

  public static boolean indexed(Target target) {
    return !Lookups.keyIndex(target).isEmpty();
  }
}
