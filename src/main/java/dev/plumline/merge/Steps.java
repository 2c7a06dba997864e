package dev.plumline.merge;

import static java.util.stream.Collectors.joining;

import dev.plumline.change.JobFailure;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.ledger.TableCounts;
import dev.plumline.merge.sql.Lookup;
import dev.plumline.merge.sql.MergeSql;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Runs a merge's statements, each under the planner settings that it needs. */
final class Steps {
  private final Session session;
  private final Server server;

  /** The session's own value of each setting that has been changed. */
  private final Map<String, String> usual = new TreeMap<>();

  Steps(Session session, Server server) {
    this.session = session;
    this.server = server;
  }

  TableCounts delete(Target table, StagedRows rows, MergeSql.Deletes which) throws SQLException {
    return TableCounts.written(
        0, 0, session.execute(prepare(table, rows, which.condition).delete(which)));
  }

  TableCounts write(Target table, StagedRows rows) throws SQLException {
    if (rows.live() == 0 || rows.rows() == 0) {
      return TableCounts.NONE;
    }
    MergeSql sql = prepare(table, rows, "_live");
    long updated = 0;
    if (table.merges()) {
      long moved = sql.moves() ? move(table, sql.move(currentColumns(table))) : 0;
      Optional<String> update = sql.update();
      updated = update.isPresent() ? session.execute(update.get()) : moved;
    }
    long inserted = 0;
    if (updated != rows.live() || !uniqueKey(table)) {
      for (String insert : sql.insert()) {
        inserted += session.execute(insert);
      }
    }
    return TableCounts.written(inserted, updated, 0);
  }

  /** Writes rows that are deleted and made anew over the stored ones. */
  TableCounts replace(Target table, StagedRows rows) throws SQLException {
    Optional<String> update = prepare(table, rows, "_live").replace(currentColumns(table));
    return TableCounts.written(0, update.isPresent() ? session.execute(update.get()) : 0, 0);
  }

  /** The plan lacks the columns that were added since the job started. */
  private List<String> currentColumns(Target table) throws SQLException {
    return session.list(
        """
      SELECT attname FROM pg_attribute a
      WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped AND coalesce(row_to_json(a)->>'attgenerated', '') = ''
      ORDER BY attnum""",
        row -> row.getString(1),
        table.table().sql());
  }

  private long move(Target table, List<String> insertAndDelete) throws SQLException {
    long moved = session.execute(insertAndDelete.get(0));
    if (moved > 0 && session.execute(insertAndDelete.get(1)) != moved) {
      throw new JobFailure(
          table.id()
              + ": set gives a distribution or partition column another value each time; use an expression that holds for a transaction, such as now()");
    }
    return moved;
  }

  private static boolean uniqueKey(Target table) {
    return table.table().indexes().stream()
        .anyMatch(index -> index.unique() && table.keyNames().containsAll(index.columns()));
  }

  /** Sets the planner up for statements on those of the rows that meet a condition. */
  MergeSql prepare(Target table, StagedRows rows, String condition) throws SQLException {
    Lookup lookup =
        table.merges() ? Lookup.choose(session, server, table, rows, condition) : Lookup.NONE;
    set(table.merges() ? lookup.settings(server) : Map.of());
    return new MergeSql(server, table, rows, lookup);
  }

  /** Leaves the user's SQL the settings that the session had. */
  void restoreSettings() throws SQLException {
    set(Map.of());
  }

  private void set(Map<String, String> wanted) throws SQLException {
    for (String name : wanted.keySet()) {
      if (!usual.containsKey(name)) {
        usual.put(name, session.setting(name));
      }
    }
    if (!usual.isEmpty()) {
      session.execute(
          usual.entrySet().stream()
              .map(
                  setting ->
                      "SET LOCAL "
                          + setting.getKey()
                          + " = "
                          + Sql.literal(wanted.getOrDefault(setting.getKey(), setting.getValue())))
              .collect(joining("; ")));
    }
  }
}
