package dev.plumline.fold;

import dev.plumline.change.StoredJson;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Which column each cell number meant, for every set of tables that the job has run with. A stored
 * row names its generation and is renumbered when it is next read, so that a restore rewrites
 * nothing. The format number covers stored rows too.
 *
 * @param generations oldest first; each maps a table's id to its columns
 * @param labels for each generation, the {@link EnumOrder#labels} of the tables that have any.
 *     Format 1 kept none
 */
public record Layouts(
    List<Map<String, List<StoredColumn>>> generations,
    List<Map<String, List<List<String>>>> labels) {
  static final Layouts NONE = new Layouts(List.of(), List.of());
  static final StoredJson<Layouts> FORMAT =
      new StoredJson<>(
          "The savepoint's keyed state", Layouts.class, List.of(state -> state.putArray("labels")));

  private static final List<List<String>> WIDENINGS =
      List.of(
          List.of("int2", "int4", "int8", "numeric"),
          List.of("int2", "int4", "float8"),
          List.of("float4", "float8"),
          List.of("date", "timestamp"),
          List.of("bit", "varbit"),
          List.of("bpchar", "varchar", "text", "varchar"));

  /**
   * A column by its name and the catalog's name for its type. One that has been forgotten has no
   * name.
   */
  public record StoredColumn(String name, String type) {
    private static final StoredColumn FORGOTTEN = new StoredColumn("", "");

    public static List<StoredColumn> of(Feed table) {
      return table.target().columns().stream()
          .map(column -> new StoredColumn(column.name(), column.type().name()))
          .toList();
    }

    /**
     * The place that its stored values have in this table, or -1 if it is gone or its type is no
     * longer sure to take them.
     */
    public int placeIn(Feed table) {
      for (int place = 0; place < table.target().columns().size(); place++) {
        Column column = table.target().columns().get(place);
        if (column.name().equals(name)) {
          return table.target().key().contains(place) || widens(type, column.type().name())
              ? place
              : -1;
        }
      }
      return -1;
    }
  }

  private static boolean widens(String from, String to) {
    if (from.startsWith("_") && to.startsWith("_")) {
      return widens(from.substring(1), to.substring(1));
    }
    return from.equals(to)
        || WIDENINGS.stream()
            .anyMatch(chain -> chain.contains(from) && chain.indexOf(from) < chain.lastIndexOf(to));
  }

  /**
   * These layouts, ending with the plan's. What the plan lacks is forgotten for good, so that a
   * table or column that returns has no history.
   */
  Layouts continuedBy(Plan plan) {
    Map<String, Feed> tables = new TreeMap<>();
    plan.feeds().stream()
        .filter(each -> each.target().merges())
        .forEach(table -> tables.put(table.id(), table));
    Map<String, List<StoredColumn>> current = new TreeMap<>();
    tables.forEach((id, table) -> current.put(id, StoredColumn.of(table)));
    Map<String, List<List<String>>> enums = new TreeMap<>();
    tables.forEach((id, table) -> enums.put(id, EnumOrder.of(plan, table).labels()));
    enums.values().removeIf(List::isEmpty);
    // Where none were kept, today's labels are the best guess.
    List<Map<String, List<List<String>>>> allLabels =
        new ArrayList<>(labels.isEmpty() ? Collections.nCopies(generations.size(), enums) : labels);
    if (!generations.isEmpty()
        && generations.get(current()).equals(current)
        && enums.equals(labels.isEmpty() ? Map.of() : labels.get(current()))) {
      return new Layouts(generations, allLabels);
    }
    allLabels.add(enums);
    List<Map<String, List<StoredColumn>>> all = new ArrayList<>();
    for (Map<String, List<StoredColumn>> generation : generations) {
      Map<String, List<StoredColumn>> surviving = new TreeMap<>();
      generation.forEach(
          (id, columns) -> {
            Feed table = tables.get(id);
            if (table != null) {
              surviving.put(
                  id,
                  columns.stream()
                      .map(column -> column.placeIn(table) < 0 ? StoredColumn.FORGOTTEN : column)
                      .toList());
            }
          });
      all.add(surviving);
    }
    all.add(current);
    return new Layouts(all, allLabels);
  }

  int current() {
    return generations.size() - 1;
  }

  /** The labels under which that generation made a table's versions. */
  List<List<String>> labels(int generation, String table) {
    return labels.get(generation).getOrDefault(table, List.of());
  }

  /** Where each column of that generation is now. Empty if the table's history is forgotten. */
  Optional<int[]> places(int generation, Feed table) {
    return Optional.ofNullable(generations.get(generation).get(table.id()))
        .map(columns -> columns.stream().mapToInt(column -> column.placeIn(table)).toArray());
  }
}
