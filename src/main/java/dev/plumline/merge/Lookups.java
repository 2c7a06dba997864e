package dev.plumline.merge;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.merge.sql.Lookup;
import dev.plumline.merge.sql.ScanFilter;
import dev.plumline.merge.sql.Step;
import dev.plumline.schema.Column;
import dev.plumline.schema.TableStatistics;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Chooses a {@link Lookup} from the number of staged rows, their keys, and the target's size. */
public final class Lookups {
  /** Up to this many rows are always worth looking up one by one. */
  private static final long FEW_ROWS = 10_000;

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

  private Lookups() {}

  public static Lookup choose(
      Session session, Server server, Target target, StagedRows staged, Step step)
      throws SQLException {
    long rows =
        step.deletes() && staged.rows() > FEW_ROWS
            ? session.number(
                "SELECT count(*) FROM " + staged.select("1", " AND " + step.condition()) + " s")
            : staged.rows();
    List<String> index = keyIndex(target);
    if (!index.isEmpty()
        && (rows <= FEW_ROWS
            || (rows <= MOST_ROWS
                && rows <= TableStatistics.estimateRows(session, target.table()) / SPARSE))) {
      List<String> used = index.size() == 1 ? index : affordable(session, index, staged);
      return used.isEmpty() ? new Lookup.ByScan(List.of(), true) : new Lookup.ByIndex(used);
    }
    List<ScanFilter> filters = new ScanFilters(session, target, staged, step).choose(rows);
    if (server.version() >= 90500 || rows <= FEW_ROWS) {
      return new Lookup.ByScan(filters, true);
    }
    // Greenplum 6 never enlarges a hash table, so that its planner must know the truth.
    String columns =
        target.keyNames().stream()
            .map(key -> ", c" + staged.place(key))
            .collect(joining("", " (_id, _lot, _delete, _live", ")"));
    boolean inStaging = staged.layout() instanceof StagedRows.Staging;
    session.execute("ANALYZE " + staged.table() + (inStaging ? columns : ""));
    return new Lookup.ByScan(filters, false);
  }

  /**
   * Greenplum's {@code statement_mem} for a join on many rows, which takes only what it needs of
   * that. Empty where someone has set it for the job, or rations memory by queue or group.
   */
  static Optional<String> statementMemory(Session session) throws SQLException {
    return session.first(
        """
        SELECT greatest(own.setting::int, least(most.setting::int - 1, segment.setting::int * 1024 / 8, 1024 * 1024)) || 'kB'
        FROM pg_settings own, pg_settings most, pg_settings segment
        WHERE own.name = 'statement_mem' AND most.name = 'max_statement_mem' AND segment.name = 'gp_vmem_protect_limit'
          AND own.source IN ('default', 'configuration file')
          AND current_setting('gp_resource_manager') IN ('none', 'queue')
          AND NOT EXISTS (SELECT 1 FROM pg_resqueue_attributes WHERE resname = 'memory_limit' AND ressetting <> '-1')""",
        row -> row.getString(1));
  }

  /** The longest run of key columns that an index starts with. */
  public static List<String> keyIndex(Target target) {
    List<String> scalars =
        target.keyColumns().stream()
            .filter(column -> column.type().element() == null)
            .map(Column::name)
            .toList();
    return target.table().indexes().stream()
        .map(index -> index.columns().stream().takeWhile(scalars::contains).toList())
        .max(Comparator.comparingInt(List::size))
        .orElse(List.of());
  }

  private static List<String> affordable(Session session, List<String> index, StagedRows staged)
      throws SQLException {
    long probes = 1;
    for (int used = 0; used < index.size(); used++) {
      String values = staged.select("c" + staged.place(index.get(used)) + " AS c");
      probes *= session.number("SELECT count(DISTINCT c) FROM " + values + " s");
      if (probes > PROBES_PER_ROW * staged.rows()) {
        return index.subList(0, used);
      }
    }
    return index;
  }
}
