package dev.plumline.console;

import dev.plumline.ledger.Status;
import dev.plumline.ledger.TableCounts;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.ToLongFunction;

/**
 * What one run has committed.
 *
 * @param unreadable rejects that belong to no table
 * @param tables those that got a record
 */
public record Summary(
    long commits, long records, long skipped, long unreadable, Map<String, TableCounts> tables) {

  /** The difference between the ledger's totals before and after. */
  static Summary between(Status before, Status after) {
    Map<String, TableCounts> tables = new LinkedHashMap<>();
    after.tables().forEach(table -> tables.put(table.table(), table.totals()));
    Map<String, TableCounts> earlier = new HashMap<>();
    before.tables().forEach(table -> earlier.put(table.table(), table.totals()));
    tables.replaceAll((id, totals) -> totals.since(earlier.getOrDefault(id, TableCounts.NONE)));
    tables.values().removeIf(TableCounts.NONE::equals);
    return new Summary(
        after.commits() - before.commits(),
        after.records() - before.records(),
        after.skipped() - before.skipped(),
        after.unreadable() - before.unreadable(),
        tables);
  }

  public long rejected() {
    return unreadable + sum(TableCounts::rejected);
  }

  private long sum(ToLongFunction<TableCounts> count) {
    return tables.values().stream().mapToLong(count).sum();
  }

  public String text(Duration elapsed) {
    StringJoiner text = new StringJoiner("\n");
    if (tables.size() > 1) {
      TextTable each =
          new TextTable()
              .column("table", false)
              .numbers("records", "inserted", "updated", "deleted", "rejected");
      tables.forEach(
          (id, n) ->
              each.add(
                  List.of(id, n.records(), n.inserted(), n.updated(), n.deleted(), n.rejected())));
      text.add(each.take()).add("");
    }
    String speed = Console.number(Progress.rate(records, elapsed));
    String skips = skipped == 0 ? "" : ", skipped " + Console.number(skipped);
    text.add(
        "Read %s in %s (%s a second)%s."
            .formatted(Console.count(records, "record"), Console.duration(elapsed), speed, skips));
    text.add(
        "Rows: %s inserted, %s updated, %s deleted, %s rejected."
            .formatted(
                Console.number(sum(TableCounts::inserted)),
                Console.number(sum(TableCounts::updated)),
                Console.number(sum(TableCounts::deleted)),
                Console.number(rejected())));
    return text.toString();
  }
}
