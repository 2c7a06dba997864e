package dev.plumline.schema;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Mode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Joins one entry to one table. What does not fit is a {@link SetupException}.
 *
 * @param strict whether the entry's settings must name columns that the table has. If not, those
 *     for other columns wait until there is one
 */
public record FeedPlanner(TableSpec spec, Table table, boolean strict) {
  /**
   * Makes the feed.
   *
   * @param otherKey the key to use if neither the entry nor the table has one
   * @param keyless whether it is kept without a key, if there is none from anywhere
   */
  public Feed plan(List<String> otherKey, boolean keyless) {
    Map<String, String> computed = byColumn("set", spec.set());
    List<Column> columns = new ArrayList<>();
    List<Column> listed =
        spec.columns().stream()
            .filter(name -> strict || has(name))
            .map(name -> column("columns", name))
            .toList();
    for (Column column : spec.columns().isEmpty() ? table.columns() : listed) {
      if (columns.contains(column)) {
        throw new SetupException(table.id() + ": columns names " + column.name() + " twice");
      }
      if ((!column.generated() || spec.mode() == Mode.EXPORT)
          && !computed.containsKey(column.name())) {
        columns.add(column);
      }
    }
    List<String> names = ownKey().orElse(otherKey);
    Mode mode =
        spec.mode() == Mode.MERGE && names.isEmpty() && keyless ? Mode.KEYLESS : spec.mode();
    if (mode == Mode.KEYLESS
        && (!table.stored() || table.distribution().kind() == Table.Distribution.Kind.REPLICATED)) {
      throw new SetupException(
          "%s has no key, and equal rows cannot be told apart in a view, a foreign table or a replicated table; give it a key, or use a plain table"
              .formatted(table.id()));
    }
    Map<String, String> fields = byColumn("fields", spec.fields());
    List<Integer> key = mode == Mode.MERGE ? key(names, columns) : List.of();
    new SharedTable(table.id(), spec, name -> has(name) ? column("columns", name).name() : name)
        .requireApart(names);
    var planner = new RulesPlanner(spec, table, fields, strict);
    RowRules rules = mode == Mode.MERGE ? planner.merged(columns) : planner.unmerged();
    Column mark = rules.mark();
    if (mark != null) {
      if (key.contains(columns.indexOf(mark))
          || rules.version().contains(mark)
          || fields.containsKey(mark.name())
          || computed.containsKey(mark.name())) {
        throw new SetupException(
            "%s: only deletes write the mark column %s; leave it out of key, order-by, fields and set, or name another in mark-column"
                .formatted(table.id(), mark.name()));
      }
      if (!columns.contains(mark)) {
        columns.add(mark);
      }
    }
    columns.addAll(rules.hidden());
    Target target =
        new Target(
            table,
            mode,
            List.copyOf(columns),
            key,
            computed,
            spec.deleteWhen(),
            spec.maintain(),
            rules);
    return new Feed(spec, target, fields);
  }

  /** The entry's key, else the table's primary key. */
  public Optional<List<String>> ownKey() {
    return spec.key().isEmpty()
        ? table.indexes().stream().filter(Table.Index::primary).map(Table.Index::columns).findAny()
        : Optional.of(spec.key());
  }

  private List<Integer> key(List<String> names, List<Column> written) {
    if (names.isEmpty()) {
      throw new SetupException(
          "Table %s has no primary key; name the columns that identify a row in key, or append with mode: copy"
              .formatted(table.id()));
    }
    List<Column> key =
        names.stream()
            .map(name -> column("key", name))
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

  /** A setting of a template applies to those tables that have the column. */
  private Map<String, String> byColumn(String setting, Map<String, String> values) {
    Map<String, String> result = new LinkedHashMap<>();
    values.forEach(
        (name, value) -> {
          if ((strict && !spec.template()) || has(name)) {
            result.put(column(setting, name).name(), value);
          }
        });
    return result;
  }

  private boolean has(String name) {
    return Names.find(table.columns(), name) >= 0;
  }

  private Column column(String setting, String name) {
    int place = Names.find(table.columns(), name);
    if (place < 0) {
      String all = table.columns().stream().map(Column::name).collect(joining(", "));
      throw new SetupException(
          "%s has no column %s, which %s names; its columns are %s"
              .formatted(table.id(), name, setting, all));
    }
    return table.columns().get(place);
  }
}
