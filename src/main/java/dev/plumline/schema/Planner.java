package dev.plumline.schema;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Mode;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Joins a job file to the target's catalog, and refuses what does not fit. */
public final class Planner {
  private Planner() {}

  /**
   * Makes the plan.
   *
   * @param queryColumns the columns of a jdbc source, which an export takes in place of a table's;
   *     else empty
   */
  public static Plan plan(JobSpec job, Session session, List<Column> queryColumns)
      throws SQLException {
    Server server = Server.of(session);
    Catalog catalog = new Catalog(session, server);
    Map<String, Feed> feeds = new LinkedHashMap<>();
    for (TableSpec spec : job.tables()) {
      if (!spec.wildcard()) {
        Table table =
            spec.mode() == Mode.EXPORT && !queryColumns.isEmpty()
                ? Table.ofQuery(spec.name(), queryColumns)
                : catalog.table(spec.name()).orElseThrow(() -> missing(spec));
        boolean takesAll = job.tables().size() == 1 && spec.from() == null;
        if (feeds.put(table.id(), feed(spec, table, takesAll)) != null) {
          throw new SetupException(
              "Table " + table.id() + " is named twice in tables; keep one entry");
        }
      }
    }
    for (TableSpec spec : job.tables()) {
      if (spec.wildcard()) {
        List<Table> found = catalog.tablesOf(schemaOf(spec));
        if (found.isEmpty()) {
          throw new SetupException(
              "%s matches no table in the target; create the tables, or let target.init-sql do so"
                  .formatted(spec.name()));
        }
        found.forEach(table -> feeds.computeIfAbsent(table.id(), id -> feed(spec, table, false)));
      }
    }
    return new Plan(job, server, parentsFirst(feeds));
  }

  private static SetupException missing(TableSpec spec) {
    return new SetupException(
        "Table %s does not exist in the target; create it, or let target.init-sql do so. Names fold to lower case unless they are in double quotes"
            .formatted(spec.name()));
  }

  /** The schema whose tables an entry such as {@code shop.*} stands for. */
  public static String schemaOf(TableSpec wildcard) {
    String name = wildcard.name().substring(0, wildcard.name().length() - 2);
    return name.length() > 1 && name.startsWith("\"")
        ? name.substring(1, name.length() - 1).replace("\"\"", "\"")
        : name.toLowerCase(Locale.ROOT);
  }

  private static Feed feed(TableSpec spec, Table table, boolean takesAll) {
    Map<String, String> computed = byColumn(spec, table, "set", spec.set());
    List<Column> columns = new ArrayList<>();
    List<Column> listed =
        spec.columns().stream().map(name -> column(table, "columns", name)).toList();
    for (Column column : listed.isEmpty() ? table.columns() : listed) {
      if (columns.contains(column)) {
        throw new SetupException(table.id() + ": columns names " + column.name() + " twice");
      }
      if ((!column.generated() || spec.mode() == Mode.EXPORT)
          && !computed.containsKey(column.name())) {
        columns.add(column);
      }
    }
    List<Integer> key = spec.mode() == Mode.MERGE ? key(spec, table, columns) : List.of();
    Target target =
        new Target(
            table,
            spec.mode(),
            List.copyOf(columns),
            key,
            computed,
            spec.deleteWhen(),
            spec.maintain());
    return new Feed(spec, target, byColumn(spec, table, "fields", spec.fields()), takesAll);
  }

  private static List<Integer> key(TableSpec spec, Table table, List<Column> written) {
    List<String> names = spec.key().isEmpty() ? primaryKey(table) : spec.key();
    List<Column> key =
        names.stream()
            .map(name -> column(table, "key", name))
            .distinct()
            // By name, so that the order in the job file or the table changes no stored key.
            .sorted(Comparator.comparing(Column::name))
            .toList();
    for (Column column : key) {
      if (!written.contains(column)) {
        throw new SetupException(
            "%s: the key column %s must come from the records; list it in columns and leave it out of set, or choose another key"
                .formatted(table.id(), column.name()));
      }
    }
    return key.stream().map(written::indexOf).toList();
  }

  private static List<String> primaryKey(Table table) {
    for (Table.Index index : table.indexes()) {
      if (index.primary()) {
        return index.columns();
      }
    }
    throw new SetupException(
        "Table %s has no primary key; name the columns that identify a row in key, or append with mode: copy"
            .formatted(table.id()));
  }

  /** A setting of {@code schema.*} applies to those tables that have the column. */
  private static Map<String, String> byColumn(
      TableSpec spec, Table table, String setting, Map<String, String> values) {
    Map<String, String> result = new LinkedHashMap<>();
    values.forEach(
        (name, value) -> {
          if (!spec.wildcard() || Names.find(table.columns(), name) >= 0) {
            result.put(column(table, setting, name).name(), value);
          }
        });
    return result;
  }

  private static Column column(Table table, String setting, String name) {
    int place = Names.find(table.columns(), name);
    if (place < 0) {
      String all = table.columns().stream().map(Column::name).collect(joining(", "));
      throw new SetupException(
          "%s has no column %s, which %s names; its columns are %s"
              .formatted(table.id(), name, setting, all));
    }
    return table.columns().get(place);
  }

  private static List<Feed> parentsFirst(Map<String, Feed> feeds) {
    List<Feed> ordered = new ArrayList<>();
    Set<String> visited = new HashSet<>();
    feeds.keySet().forEach(id -> visit(id, feeds, visited, ordered));
    return List.copyOf(ordered);
  }

  private static void visit(
      String id, Map<String, Feed> feeds, Set<String> visited, List<Feed> ordered) {
    Feed feed = feeds.get(id);
    if (feed != null && visited.add(id)) {
      feed.target().table().parents().forEach(parent -> visit(parent, feeds, visited, ordered));
      ordered.add(feed);
    }
  }
}
