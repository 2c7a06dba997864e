package dev.plumline.merge.sql;

import static java.util.stream.Collectors.joining;

import dev.plumline.commit.Upkeep;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.schema.Column;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * How a merge finds the target's rows. Both ways are a hash join that holds only the staged rows or
 * their matches; a nested loop would go quadratic on stale statistics.
 *
 * @param indexColumns key columns whose staged values are looked up in an index; none for a scan of
 *     the target
 * @param understated whether the planner is told that there are next to no staged rows, which makes
 *     it build on them
 * @param spans what a scan keeps of the target; none for a look-up in an index, or a key without
 *     integers
 */
public record Lookup(List<String> indexColumns, boolean understated, List<KeySpan> spans) {
  /** For appends, which look for no row. */
  public static final Lookup NONE = new Lookup(List.of(), true, List.of());

  /** Up to this many rows are always worth looking up one by one. */
  static final long FEW_ROWS = 10_000;

  /**
   * Beyond a few, rows are looked up one by one while they are no more than one in this many of the
   * target's.
   */
  private static final long SPARSE = 50;

  private static final long MOST_ROWS = 500_000;

  /**
   * An index scan tries every combination of its columns' values; this many for each row are
   * affordable.
   */
  private static final long PROBES_PER_ROW = 20;

  /** For statements that take those of the rows which meet a condition. */
  public static Lookup choose(
      Session session, Server server, Target table, StagedRows staged, String condition)
      throws SQLException {
    long rows = staged.rows();
    List<String> index = keyIndex(table);
    if (!index.isEmpty()
        && (rows <= FEW_ROWS
            || (rows <= MOST_ROWS && rows <= Upkeep.estimateRows(session, table) / SPARSE))) {
      return new Lookup(
          index.size() == 1 ? index : affordable(session, index, staged), true, List.of());
    }
    List<KeySpan> spans = KeySpan.of(session, table, staged, condition);
    if (server.version() >= 90500 || rows <= FEW_ROWS) {
      return new Lookup(List.of(), true, spans);
    }
    // Greenplum 6 never enlarges a hash table, so that its planner must know the truth.
    session.execute(
        "ANALYZE "
            + staged.table()
            + (staged.parked()
                ? ""
                : table.keyNames().stream()
                    .map(key -> ", c" + staged.place(key))
                    .collect(joining("", " (_id, _lot, _delete, _live", ")"))));
    return new Lookup(List.of(), false, spans);
  }

  /** The longest run of key columns that an index starts with. */
  public static List<String> keyIndex(Target table) {
    List<String> scalars =
        table.keyColumns().stream()
            .filter(column -> column.type().element() == null)
            .map(Column::name)
            .toList();
    return table.table().indexes().stream()
        .map(index -> index.columns().stream().takeWhile(scalars::contains).toList())
        .max(Comparator.comparingInt(List::size))
        .orElse(List.of());
  }

  private static List<String> affordable(Session session, List<String> index, StagedRows staged)
      throws SQLException {
    long probes = 1;
    for (int used = 0; used < index.size(); used++) {
      probes *=
          session.one(
              "SELECT count(DISTINCT c) FROM "
                  + staged.select("c" + staged.place(index.get(used)) + " AS c")
                  + " s",
              row -> row.getLong(1));
      if (probes > PROBES_PER_ROW * staged.rows()) {
        return index.subList(0, used);
      }
    }
    return index;
  }

  /**
   * The planner's settings for it. They reach triggers and foreign-key checks too, so they are few.
   */
  public Map<String, String> settings(Server server) {
    Map<String, String> settings =
        new TreeMap<>(
            Map.of("enable_nestloop", "off", "enable_mergejoin", "off", "enable_hashjoin", "on"));
    if (!indexColumns.isEmpty()) {
      settings.putAll(Map.of("enable_seqscan", "off", "random_page_cost", "1"));
    }
    if (server.version() >= 110000) {
      settings.put("jit", "off");
    }
    if (!server.greenplum()) {
      settings.put("work_mem", "256MB");
    }
    return settings;
  }
}
