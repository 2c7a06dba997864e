package dev.plumline.fold;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.plumline.change.StoredJson;
import dev.plumline.db.Fingerprint;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which column each cell number meant, for every shape that a table's rows were stored under. A
 * stored row names its layout and is renumbered when it is next read, so that neither a restore nor
 * a change of shape rewrites anything. The format number covers stored rows too.
 *
 * <p>Subtasks learn of shapes at different times. A layout's number comes from its content, so they
 * agree on it, and a restore can join what they know.
 *
 * @param tables by the feeds' names, and then by number
 */
public record Layouts(Map<String, Map<Integer, Layout>> tables) {
  static final StoredJson<Layouts> FORMAT =
      new StoredJson<>("The savepoint's keyed state", Layouts.class, List.of(Layouts::toFormat2));

  /**
   * One shape of a table. Format 1 kept nothing but its columns.
   *
   * @param columns empty once the table's history is forgotten
   * @param labels the {@link EnumOrder#labels} under which its versions were made
   * @param form the fingerprint of its {@link KeyForm}
   */
  record Layout(List<StoredColumn> columns, @Nullable List<List<String>> labels, long form) {
    private static final Layout FORGOTTEN = new Layout(List.of(), List.of(), 0);

    private Layout with(List<StoredColumn> others) {
      return new Layout(others, labels, form);
    }

    /** What either subtask has forgotten is forgotten. */
    private Layout and(Layout other) {
      return columns.size() != other.columns.size()
          ? FORGOTTEN
          : with(
              IntStream.range(0, columns.size())
                  .mapToObj(
                      i ->
                          columns.get(i).equals(other.columns.get(i))
                              ? columns.get(i)
                              : StoredColumn.FORGOTTEN)
                  .toList());
    }
  }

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

    /** Whether the table still has it, with a type that is sure to take its stored values. */
    public boolean survivesIn(Feed feed) {
      List<Column> columns = feed.target().columns();
      return IntStream.range(0, columns.size())
          .anyMatch(place -> columns.get(place).name().equals(name) && fits(feed, place));
    }

    boolean fits(Feed feed, int place) {
      return feed.target().key().contains(place)
          || feed.target().columns().get(place).type().takesValuesOf(type);
    }
  }

  /** Format 1 numbered the sets of tables that the job had run with. */
  private static void toFormat2(ObjectNode state) {
    JsonNode generations = state.remove("generations");
    ObjectNode tables = state.putObject("tables");
    for (int number = 0; number < generations.size(); number++) {
      for (var table : generations.get(number).properties()) {
        tables
            .withObjectProperty(table.getKey())
            .putObject(Integer.toString(number))
            .set("columns", table.getValue());
      }
    }
  }

  /**
   * What the subtasks of a checkpoint knew. A table that the job no longer merges is forgotten for
   * good, so that one which returns has no history.
   */
  static Layouts restored(List<Layouts> saved, Plan plan) {
    Layouts all = new Layouts(new TreeMap<>());
    for (Layouts part : saved) {
      part.tables.forEach(
          (id, own) -> own.forEach((number, one) -> all.of(id).merge(number, one, Layout::and)));
    }
    Map<String, Feed> feeds = new HashMap<>();
    plan.feeds().forEach(feed -> feeds.put(feed.name(), feed));
    all.tables.forEach(
        (id, own) -> {
          Feed feed = feeds.get(id);
          if (feed == null ? !plan.mayFind(id) : !feed.target().merges()) {
            own.replaceAll((number, layout) -> Layout.FORGOTTEN);
          } else if (feed != null) {
            own.replaceAll((number, was) -> was.labels() == null ? guess(was, plan, feed) : was);
          }
        });
    return all;
  }

  /**
   * For what format 1 did not keep, today's is the best guess. With an enum it must not pass for
   * today's layout, so that labels which were kept by name get their places.
   */
  private static Layout guess(Layout was, Plan plan, Feed feed) {
    Layout today = layout(plan, feed);
    List<List<String>> labels = new ArrayList<>(requireNonNull(today.labels()));
    if (!labels.isEmpty()) {
      labels.add(List.of());
    }
    return new Layout(was.columns(), labels, today.form());
  }

  private static Layout layout(Plan plan, Feed feed) {
    return new Layout(
        StoredColumn.of(feed),
        EnumOrder.of(plan, feed).labels(),
        KeyForm.of(plan, feed).fingerprint());
  }

  Map<Integer, Layout> of(String table) {
    return tables.computeIfAbsent(table, id -> new TreeMap<>());
  }

  /** Forgets for good what the feed lacks, so that a column which returns has no history. */
  void keepOnly(Feed feed) {
    of(feed.name())
        .replaceAll(
            (number, layout) ->
                layout.with(
                    layout.columns().stream()
                        .map(column -> column.survivesIn(feed) ? column : StoredColumn.FORGOTTEN)
                        .toList()));
  }

  /** The number under which rows of this shape are stored. */
  int number(Plan plan, Feed feed) {
    Layout layout = layout(plan, feed);
    Map<Integer, Layout> own = of(feed.name());
    Optional<Integer> known =
        own.keySet().stream().filter(number -> layout.equals(own.get(number))).findFirst();
    if (known.isPresent()) {
      return known.get();
    }
    int number = (int) (Fingerprint.of(layout.toString()) >>> 36);
    while (own.putIfAbsent(number, layout) != null) {
      number++;
    }
    return number;
  }
}
