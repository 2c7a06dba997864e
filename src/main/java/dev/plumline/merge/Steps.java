package dev.plumline.merge;

import dev.plumline.change.JobFailure;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.ledger.TableCounts;
import dev.plumline.merge.sql.InsertSql;
import dev.plumline.merge.sql.Lookup;
import dev.plumline.merge.sql.MergeSql;
import dev.plumline.merge.sql.Step;
import dev.plumline.merge.sql.UpdatedRows;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Table;
import dev.plumline.schema.Target;
import dev.plumline.stage.Lot;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Runs a merge's statements, each under the planner settings that it needs. */
final class Steps {
  /** Each takes two bits of an insert's text. */
  private static final long MOST_REMEMBERED = 100_000_000;

  static final int ROWS_PER_FETCH = 50_000;
  private static final long ROWS_IN_USUAL_MEMORY = 200_000;
  private static final String MEMORY = "statement_mem";

  private final Session session;
  private final Plan plan;
  private final Server server;
  private final PlannerSettings planner;

  private Optional<String> raisedMemory = Optional.empty();

  Steps(Session session, Plan plan) {
    this.session = session;
    this.plan = plan;
    server = plan.server();
    planner = new PlannerSettings(session);
  }

  TableCounts run(Step step, Target target, StagedRows rows) throws SQLException {
    if (step.deletes()) {
      return TableCounts.written(0, 0, session.execute(merging(target, rows, step).delete(step)));
    } else if (step == Step.REPLACE) {
      Optional<String> update = merging(target, rows, step).replace(currentColumns(target));
      return TableCounts.written(0, update.isPresent() ? session.execute(update.get()) : 0, 0);
    }
    return rows.live() == 0 ? TableCounts.NONE : write(target, rows);
  }

  private TableCounts write(Target target, StagedRows rows) throws SQLException {
    InsertSql sql = writing(target, rows);
    long updated = 0;
    if (sql instanceof MergeSql merge && merge.updates()) {
      long moved = merge.moves() ? move(target, merge.move(currentColumns(target))) : 0;
      Optional<String> returning = merge.updateReturning();
      if (returning.isPresent() && scansOnce(target, rows)) {
        return updateAndInsert(merge, returning.get(), rows);
      }
      Optional<String> update = merge.update();
      updated = update.isPresent() ? session.execute(update.get()) : moved;
    }
    boolean allFound = updated == rows.live() && target.uniqueKey();
    return TableCounts.written(allFound ? 0 : executeAll(sql.insert()), updated, 0);
  }

  /** Whether the rows that an update does not give back are just those that the table lacks. */
  private boolean scansOnce(Target target, StagedRows rows) throws SQLException {
    Table table = target.table();
    Constraints constraints = new Constraints(session, server, table);
    // Older releases return wrong values for a row that changes its partition. A key of an unknown
    // type, or with a collation of its own, may be staged in two spellings, of which the update
    // returns one.
    return rows.live() != StagedRows.UNKNOWN
        && rows.rows() <= MOST_REMEMBERED
        && table.stored()
        && target.keyColumns().stream().allMatch(column -> plan.converter(column).checked())
        && table.distribution().kind() != Table.Distribution.Kind.REPLICATED
        && (server.greenplum() || target.keyNames().containsAll(table.partitionColumns()))
        && constraints.updatesPlainly()
        && Collections.disjoint(constraints.collations().keySet(), target.keyNames());
  }

  private TableCounts updateAndInsert(MergeSql sql, String update, StagedRows rows)
      throws SQLException {
    UpdatedRows updated = new UpdatedRows(rows);
    session.each(update, ROWS_PER_FETCH, row -> updated.add(row.getLong(1)));
    long inserted = updated.staged() == rows.live() ? 0 : executeAll(sql.insertAllBut(updated));
    return TableCounts.written(inserted, updated.stored(), 0);
  }

  private long executeAll(List<String> statements) throws SQLException {
    long rows = 0;
    for (String statement : statements) {
      rows += session.execute(statement);
    }
    return rows;
  }

  /** The plan lacks the columns that were added since the job started. */
  private List<String> currentColumns(Target target) throws SQLException {
    return session.list(
        """
      SELECT attname FROM pg_attribute a
      WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped AND coalesce(row_to_json(a)->>'attgenerated', '') = ''
      ORDER BY attnum""",
        row -> row.getString(1),
        target.table().sql());
  }

  private long move(Target target, List<String> insertAndDelete) throws SQLException {
    long moved = session.execute(insertAndDelete.get(0));
    if (moved > 0 && session.execute(insertAndDelete.get(1)) != moved) {
      throw new JobFailure(
          target.id()
              + ": set gives a distribution or partition column another value each time; use an expression that holds for a transaction, such as now()");
    }
    return moved;
  }

  /** Sets the planner up for the statements that write rows to either kind of table. */
  InsertSql writing(Target target, StagedRows rows) throws SQLException {
    if (target.merges()) {
      return merging(target, rows, Step.WRITE);
    }
    restoreSettings();
    return new InsertSql(server, target, rows);
  }

  /** The same for any step of a merged table. */
  MergeSql merging(Target target, StagedRows rows, Step step) throws SQLException {
    Lookup lookup = Lookups.choose(session, server, target, rows, step);
    Map<String, String> settings = new TreeMap<>(lookup.settings(server));
    if (server.greenplum() && rows.rows() > ROWS_IN_USUAL_MEMORY) {
      if (!planner.hasChanged(MEMORY)) {
        // Once it has been changed, the server cannot say whose setting it was.
        raisedMemory = Lookups.statementMemory(session);
      }
      raisedMemory.ifPresent(memory -> settings.put(MEMORY, memory));
    }
    planner.use(settings);
    return new MergeSql(server, target, rows, lookup);
  }

  /** Moves the deletes that find no row to a lot. */
  KeylessDeletes deleteEqual(Target target, StagedRows rows, Lots lots, Lot aside)
      throws SQLException {
    planner.use(new Lookup.ByScan(List.of(), false).settings(server));
    return KeylessDeletes.apply(session, server, target, rows, lots, aside);
  }

  /** Leaves the user's SQL the settings that the session had. */
  void restoreSettings() throws SQLException {
    planner.restore();
  }
}
