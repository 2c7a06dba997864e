package dev.plumline.console;

import dev.plumline.ledger.Status;
import dev.plumline.ledger.TableCounts;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * What one run has committed.
 *
 * @param unreadable rejects that belong to no table
 * @param furtherRows the rows that records gave beyond one each
 * @param waited the rows that were waiting for another when it began
 * @param waiting those that are when it ends
 * @param tables those that got a record
 */
public record Summary(
    long commits,
    long records,
    long skipped,
    long unreadable,
    long furtherRows,
    long waited,
    long waiting,
    Map<String, TableCounts> tables) {

  /** The difference between the ledger's totals before and after. */
  static Summary between(Status before, Status after) {
    return of(after).without(of(before));
  }

  private static Summary of(Status totals) {
    Map<String, TableCounts> tables = new LinkedHashMap<>();
    totals.tables().forEach(table -> tables.put(table.table(), table.totals()));
    return new Summary(
        totals.commits(), totals.records(), totals.skipped(), totals.unreadable(), 0, 0, 0, tables);
  }

  Summary without(Summary part) {
    Map<String, TableCounts> rest = new LinkedHashMap<>(tables);
    rest.replaceAll((id, totals) -> totals.since(part.tables.getOrDefault(id, TableCounts.NONE)));
    rest.values().removeIf(TableCounts.NONE::equals);
    return new Summary(
        commits - part.commits,
        records - part.records,
        skipped - part.skipped,
        unreadable - part.unreadable,
        furtherRows,
        waited,
        waiting,
        rest);
  }

  Summary with(long further, long waitingBefore, long waitingAfter) {
    return new Summary(
        commits, records, skipped, unreadable, further, waitingBefore, waitingAfter, tables);
  }

  public long rejected() {
    return unreadable + sum(TableCounts::rejected);
  }

  private long sum(ToLongFunction<TableCounts> count) {
    return tables.values().stream().mapToLong(count).sum();
  }

  /** The records of tables that are only exported count as written. */
  public String text(Duration elapsed, Predicate<String> onlyExported) {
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
    String skips = skipped == 0 ? "" : ", skipped " + Console.number(skipped);
    text.add(
        "Read %s in %s%s%s."
            .formatted(
                Console.count(records, "record"),
                Console.duration(elapsed),
                speed(elapsed),
                skips));
    text.add(
        "Rows: %s inserted, %s updated, %s deleted, %s rejected."
            .formatted(
                Console.number(sum(TableCounts::inserted)),
                Console.number(sum(TableCounts::updated)),
                Console.number(sum(TableCounts::deleted)),
                Console.number(rejected())));
    return text.add(balance(onlyExported)).toString();
  }

  /** In the shortest unit of time that has a whole record. */
  private String speed(Duration elapsed) {
    for (ChronoUnit unit :
        List.of(ChronoUnit.SECONDS, ChronoUnit.MINUTES, ChronoUnit.HOURS, ChronoUnit.DAYS)) {
      double rate =
          (double) records * unit.getDuration().toMillis() / Math.max(1, elapsed.toMillis());
      if (rate >= 1) {
        String each =
            switch (unit) {
              case SECONDS -> "a second";
              case MINUTES -> "a minute";
              case HOURS -> "an hour";
              default -> "a day";
            };
        return " (" + Console.number(Math.round(rate)) + " " + each + ")";
      }
    }
    return "";
  }

  /** Where each record went. One that is folded needed no write of its own. */
  private String balance(Predicate<String> onlyExported) {
    long written =
        tables.entrySet().stream()
            .mapToLong(
                table ->
                    onlyExported.test(table.getKey())
                        ? Math.max(0, table.getValue().records() - table.getValue().rejected())
                        : table.getValue().written())
            .sum();
    long folded = records + furtherRows + waited - written - rejected() - skipped - waiting;
    // A truncate deletes many rows, and a key that is not unique has several.
    long further = furtherRows + Math.max(0, -folded);
    return "In all: %s read%s%s = %s written + %s folded + %s rejected + %s skipped%s."
        .formatted(
            Console.number(records),
            further == 0 ? "" : " + " + Console.count(further, "further row"),
            waited == 0 ? "" : " + " + Console.number(waited) + " waiting before",
            Console.number(written),
            Console.number(Math.max(0, folded)),
            Console.number(rejected()),
            Console.number(skipped),
            waiting == 0 ? "" : " + " + Console.number(waiting) + " waiting");
  }
}
