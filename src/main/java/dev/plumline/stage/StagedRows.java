package dev.plumline.stage;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.plumline.change.Receipt.Staged;
import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.ledger.WorkSchema;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;

/**
 * Some staged rows of one table, among which no key occurs twice.
 *
 * @param anyDeletes may be true though these rows have none
 * @param live how many of the rows leave a row in the target, or {@link #UNKNOWN}
 * @param lot of the ids in the ranges, only those in this lot count
 * @param rows how many there are at most
 */
public record StagedRows(
    List<Range> ranges, Layout layout, boolean anyDeletes, long live, Lot lot, long rows) {
  public static final long UNKNOWN = -1;

  /** How the table that holds the rows shows them. */
  public interface Layout {
    /** By their place in it. What they say of values may be more than these rows have. */
    List<StagedColumn> columns();

    /** Whether it has {@code _key}. */
    boolean keyed();

    /** What to select from, for the columns that {@link StagingSql} defines. */
    default String from(String table) {
      return table;
    }
  }

  /** The layout of a staging table. */
  public record Staging(List<StagedColumn> columns, boolean keyed) implements Layout {}

  public StagedRows(List<Range> ranges, Layout layout, boolean anyDeletes, long live) {
    this(ranges, layout, anyDeletes, live, Lot.ALL, ranges.stream().mapToLong(Range::rows).sum());
  }

  /** The rows of a staging table, given by its SQL name, from one id to another. */
  public record Range(String table, long first, long last) {
    public long rows() {
      return last - first + 1;
    }

    public Range part(long offset, long rows) {
      return new Range(table, first + offset, Math.min(last, first + offset + rows - 1));
    }

    /** Adds this to a list, as part of its last range if it follows on from that. */
    public void addTo(List<Range> ranges) {
      Range previous = ranges.isEmpty() ? null : ranges.get(ranges.size() - 1);
      if (previous != null && previous.table.equals(table) && previous.last + 1 == first) {
        ranges.set(ranges.size() - 1, new Range(table, previous.first, last));
      } else {
        ranges.add(this);
      }
    }
  }

  /** The same for each staging table, earlier shapes first. */
  public static List<StagedRows> byTable(WorkSchema work, List<Staged> receipts) {
    return receipts.stream()
        .sorted(Comparator.comparingLong(one -> one.shape() == null ? 0 : one.shape().revision()))
        .collect(groupingBy(Staged::stagingTable, LinkedHashMap::new, toList()))
        .values()
        .stream()
        .map(own -> of(work, own))
        .toList();
  }

  /** The rows of receipts that are all of one shape. */
  public static StagedRows of(WorkSchema work, List<Staged> receipts) {
    List<Range> ranges = new ArrayList<>();
    receipts.stream()
        .sorted(Comparator.comparing(Staged::stagingTable).thenComparingLong(Staged::firstId))
        .map(one -> new Range(work.table(one.stagingTable()), one.firstId(), one.lastId()))
        .forEach(range -> range.addTo(ranges));
    List<StagedColumn> columns = new ArrayList<>(receipts.get(0).columns());
    for (Staged receipt : receipts) {
      for (int place = 0; place < columns.size(); place++) {
        columns.set(place, columns.get(place).or(receipt.columns().get(place)));
      }
    }
    return new StagedRows(
        ranges,
        new Staging(columns, receipts.get(0).keyed()),
        receipts.stream().anyMatch(receipt -> receipt.deletes() > 0),
        receipts.stream().mapToLong(Staged::live).sum());
  }

  public List<StagedColumn> columns() {
    return layout.columns();
  }

  public boolean keyed() {
    return layout.keyed();
  }

  public StagedRows only(List<Range> part) {
    return new StagedRows(
        part, layout, anyDeletes, UNKNOWN, lot, part.stream().mapToLong(Range::rows).sum());
  }

  /** Those rows of the same ranges that are in a lot. */
  public StagedRows inLot(Lot other, long count) {
    return new StagedRows(ranges, layout, anyDeletes, UNKNOWN, other, count);
  }

  /** What is left once this many have been set aside. */
  public StagedRows rest(long gone) {
    return inLot(lot.isNumbered() ? lot : Lot.REST, rows - gone);
  }

  public StagedRows plus(long more) {
    return inLot(lot, rows + more);
  }

  /** The staging table of rows that are all of one round. */
  public String table() {
    return ranges.get(0).table();
  }

  /** The place of a column in the staging table, or -1. */
  public int place(String column) {
    return columns().stream().map(StagedColumn::name).toList().indexOf(column);
  }

  /** A subquery over the rows. */
  public String select(String list) {
    return select(list, "");
  }

  /** A subquery over those rows for which more conditions hold, each led by {@code AND}. */
  public String select(String list, String conditions) {
    String query = "SELECT %s FROM %s WHERE %s";
    return ranges.stream()
        .map(Range::table)
        .distinct()
        .map(table -> query.formatted(list, layout.from(table), condition(table) + conditions))
        .collect(joining(" UNION ALL ", "(", ")"));
  }

  /** What picks the rows out of their {@link #table}. */
  public String condition() {
    return condition(table());
  }

  private String condition(String table) {

    return ranges.stream()
        .filter(range -> range.table().equals(table))
        .map(range -> "_id BETWEEN " + range.first() + " AND " + range.last())
        .collect(joining(" OR ", "(", ")" + lot.condition()));
  }
}
