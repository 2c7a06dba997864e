package dev.plumline.commit;

import static java.util.Objects.requireNonNull;

import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Evolve;
import dev.plumline.fold.KeyForm;
import dev.plumline.fold.Layouts.StoredColumn;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.RowRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What state was built under. A restore compares it with the new plan.
 *
 * @param tables by the feeds' names
 */
record Manifest(String sourceType, Map<String, Shape> tables) {
  /**
   * One table.
   *
   * @param key its columns, each with the family of its type; empty unless the table is merged
   * @param order the same for {@code order-by}
   * @param orderBy that setting as it was written, which format 1 did not keep
   */
  record Shape(
      List<String> key, String order, @Nullable List<String> orderBy, List<StoredColumn> columns) {
    /** The job may itself have widened the key since the checkpoint. */
    boolean hasKeyOf(Shape now, TableSpec entry) {
      return entry.evolve().contains(Evolve.WIDEN)
          ? keyNames().equals(now.keyNames())
          : key.equals(now.key);
    }

    /** Or it may have added or widened a column of the order. */
    boolean hasOrderOf(Shape now, TableSpec entry) {
      return order.equals(now.order)
          || (entry.alters() && entry.orderBy().equals(orderBy) && !entry.byLogPosition());
    }

    private List<String> keyNames() {
      return key.stream().map(column -> column.substring(0, column.lastIndexOf(" ("))).toList();
    }
  }

  static Manifest of(Plan plan) {
    Map<String, Shape> tables = new TreeMap<>();
    for (Feed feed : plan.feeds()) {
      KeyForm form = KeyForm.of(plan, feed);
      tables.put(
          feed.name(),
          new Shape(form.key(), form.order(), feed.spec().orderBy(), StoredColumn.of(feed)));
    }
    return new Manifest(plan.job().source().input().type(), tables);
  }

  /** Refuses a plan under which the state would mean something else. */
  void requireFits(Plan plan) {
    Manifest now = of(plan);
    List<String> refusals = new ArrayList<>();
    if (!sourceType.equals(now.sourceType)) {
      refusals.add("source.type was " + sourceType + " and is now " + now.sourceType);
    }
    for (Feed feed : plan.feeds()) {
      String id = feed.name();
      Shape was = tables.get(id);
      Shape shape = requireNonNull(now.tables.get(id));
      if (was != null && !was.hasKeyOf(shape, feed.spec())) {
        refusals.add(id + ": key was " + was.key() + " and is now " + shape.key());
      } else if (was != null && !was.hasOrderOf(shape, feed.spec())) {
        refusals.add(
            id + ": order-by was [" + was.order() + "] and is now [" + shape.order() + "]");
      }
    }
    if (!refusals.isEmpty()) {
      throw new SetupException(
          "The savepoint cannot be restored:\n  %s\nChange that back, or start without the savepoint, with --from-target."
              .formatted(String.join("\n  ", refusals)));
    }
  }

  /** What a restore keeps and drops, a line each. */
  List<String> changes(Plan plan) {
    List<String> lines = new ArrayList<>();
    Set<String> gone = new TreeSet<>(tables.keySet());
    for (Feed feed : plan.feeds()) {
      gone.remove(feed.name());
      Shape was = tables.get(feed.name());
      if (was == null) {
        lines.add(feed.name() + ": new, with no history");
        continue;
      }
      List<String> dropped =
          was.columns().stream()
              .filter(column -> !column.survivesIn(feed))
              .map(StoredColumn::name)
              .filter(name -> !RowRules.isHidden(name))
              .toList();
      List<String> added =
          new ArrayList<>(feed.target().tableColumns().stream().map(Column::name).toList());
      was.columns().forEach(column -> added.remove(column.name()));
      lines.add(
          feed.name()
              + ": kept"
              + (dropped.isEmpty() ? "" : "; drops the state of " + String.join(", ", dropped))
              + (added.isEmpty() ? "" : "; adds " + String.join(", ", added)));
    }
    gone.removeIf(plan::mayFind);
    gone.forEach(id -> lines.add(id + ": dropped, with its state"));
    return lines;
  }
}
