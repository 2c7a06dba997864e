package dev.plumline.console;

import dev.plumline.ledger.Status;
import dev.plumline.ledger.Status.TableStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * What one run has committed.
 *
 * @param unreadable rejects that belong to no table
 * @param tables those that got a record
 */
public record Summary(
    long commits, long records, long skipped, long unreadable, List<Rows> tables) {
  /** What happened to one table. */
  public record Rows(
      String table, long records, long inserted, long updated, long deleted, long rejected) {}

  /** The difference between the ledger's totals before and after. */
  static Summary between(Status before, Status after) {
    Map<String, TableStatus> earlier =
        before.tables().stream().collect(Collectors.toMap(TableStatus::table, table -> table));
    List<Rows> tables = new ArrayList<>();
    for (TableStatus table : after.tables()) {
      TableStatus old = earlier.get(table.table());
      Function<ToLongFunction<TableStatus>, Long> growth =
          total -> total.applyAsLong(table) - (old == null ? 0 : total.applyAsLong(old));
      Rows rows =
          new Rows(
              table.table(),
              growth.apply(TableStatus::records),
              growth.apply(TableStatus::inserted),
              growth.apply(TableStatus::updated),
              growth.apply(TableStatus::deleted),
              growth.apply(TableStatus::rejected));
      if (!rows.equals(new Rows(table.table(), 0, 0, 0, 0, 0))) {
        tables.add(rows);
      }
    }
    return new Summary(
        after.commits() - before.commits(),
        after.records() - before.records(),
        after.skipped() - before.skipped(),
        after.unreadable() - before.unreadable(),
        tables);
  }

  public long rejected() {
    return unreadable + sum(Rows::rejected);
  }

  private long sum(ToLongFunction<Rows> count) {
    return tables.stream().mapToLong(count).sum();
  }

  public String text(Duration elapsed) {
    StringJoiner text = new StringJoiner("\n");
    if (tables.size() > 1) {
      TextTable each =
          new TextTable()
              .column("table", false)
              .numbers("records", "inserted", "updated", "deleted", "rejected");
      for (Rows rows : tables) {
        each.add(
            List.of(
                rows.table,
                rows.records,
                rows.inserted,
                rows.updated,
                rows.deleted,
                rows.rejected));
      }
      text.add(each.take()).add("");
    }
    text.add(
        "Read %s in %s (%s a second)%s."
            .formatted(
                Console.count(records, "record"),
                Console.duration(elapsed),
                Console.number(Progress.rate(records, elapsed)),
                skipped == 0 ? "" : ", skipped " + Console.number(skipped)));
    text.add(
        "Rows: %s inserted, %s updated, %s deleted, %s rejected."
            .formatted(
                Console.number(sum(Rows::inserted)),
                Console.number(sum(Rows::updated)),
                Console.number(sum(Rows::deleted)),
                Console.number(rejected())));
    return text.toString();
  }
}
