package dev.plumline.fold;

import static java.util.Objects.requireNonNull;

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

    public static List<StoredColumn> of(Feed feed) {
      return feed.target().columns().stream()
          .map(column -> new StoredColumn(column.name(), column.type().name()))
          .toList();
    }

    /**
     * The place that its stored values have in this table, or -1 if it is gone or its type is no
     * longer sure to take them.
     */
    public int placeIn(Feed feed) {
      List<Column> columns = feed.target().columns();
      int place = columns.stream().map(Column::name).toList().indexOf(name);
      boolean fits =
          place >= 0
              && (feed.target().key().contains(place)
                  || widens(type, columns.get(place).type().name()));
      return fits ? place : -1;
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
    Map<String, Feed> feeds = new TreeMap<>();
    Map<String, List<StoredColumn>> current = new TreeMap<>();
    Map<String, List<List<String>>> enums = new TreeMap<>();
    for (Feed feed : plan.feeds()) {
      if (feed.target().merges()) {
        feeds.put(feed.id(), feed);
        current.put(feed.id(), StoredColumn.of(feed));
        enums.put(feed.id(), EnumOrder.of(plan, feed).labels());
      }
    }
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
      Map<String, List<StoredColumn>> surviving = new TreeMap<>(generation);
      surviving.keySet().retainAll(feeds.keySet());
      surviving.replaceAll((id, columns) -> forgetLost(columns, requireNonNull(feeds.get(id))));
      all.add(surviving);
    }
    all.add(current);
    return new Layouts(all, allLabels);
  }

  private static List<StoredColumn> forgetLost(List<StoredColumn> columns, Feed feed) {
    return columns.stream()
        .map(column -> column.placeIn(feed) < 0 ? StoredColumn.FORGOTTEN : column)
        .toList();
  }

  int current() {
    return generations.size() - 1;
  }

  /** The labels under which that generation made a table's versions. */
  List<List<String>> labels(int generation, String table) {
    return labels.get(generation).getOrDefault(table, List.of());
  }

  /** Where each column of that generation is now. Empty if the table's history is forgotten. */
  Optional<int[]> places(int generation, Feed feed) {
    return Optional.ofNullable(generations.get(generation).get(feed.id()))
        .map(columns -> columns.stream().mapToInt(column -> column.placeIn(feed)).toArray());
  }
}
