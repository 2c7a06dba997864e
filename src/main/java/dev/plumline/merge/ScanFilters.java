package dev.plumline.merge;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Session;
import dev.plumline.merge.sql.ScanFilter;
import dev.plumline.merge.sql.Step;
import dev.plumline.schema.Column;
import dev.plumline.schema.TableStatistics;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Works out the {@link ScanFilter}s for one step's staged rows. */
record ScanFilters(Session session, Target target, StagedRows staged, Step step) {
  private static final Set<String> INTEGERS = Set.of("int2", "int4", "int8");

  /** A hash table of fewer rows stays in the processor's cache. */
  private static final long LEAST_FOR_BLOOM = 50_000;

  /** A Bloom filter pays if the scan leaves this many rows for each staged one. */
  private static final long SPARSE = 10;

  /** A statement holds a digit for every four. */
  private static final int MOST_BITS = 1 << 25;

  /** The cheapest first, for this many rows. */
  List<ScanFilter> choose(long rows) throws SQLException {
    List<Column> integers = keysOfTypes(INTEGERS);
    List<Column> hashed =
        Stream.concat(integers.stream(), keysOfTypes(Set.of("uuid")).stream()).toList();
    List<ScanFilter.Span> spans = integers.isEmpty() ? List.of() : spans(integers);
    List<ScanFilter> filters = new ArrayList<>(spans);
    boolean dense =
        spans.size() == 1
            && hashed.size() == 1
            && (double) spans.get(0).greatest() - spans.get(0).least() < SPARSE * rows;
    if (!hashed.isEmpty()
        && !dense
        && rows >= LEAST_FOR_BLOOM
        && rows <= MOST_BITS / 4
        && rows <= TableStatistics.estimateRows(session, target.table()) / SPARSE) {
      filters.add(bloom(hashed, (int) Math.min(MOST_BITS, 16 * Long.highestOneBit(rows))));
    }
    return filters;
  }

  /** The key's columns that have one of these types, and had when the rows were staged. */
  private List<Column> keysOfTypes(Set<String> types) {
    return target.keyColumns().stream()
        .filter(key -> types.stream().anyMatch(key.type()::is))
        .filter(
            key -> {
              String was = staged.columns().get(staged.place(key.name())).type();
              return was == null || types.contains(was);
            })
        .toList();
  }

  private List<ScanFilter.Span> spans(List<Column> integers) throws SQLException {
    String bounds =
        integers.stream()
            .map(this::cell)
            .map("min(%1$s::bigint), max(%1$s::bigint)"::formatted)
            .collect(joining(", "));
    return session.one(
        "SELECT " + bounds + " FROM " + rows() + " s",
        row -> {
          List<ScanFilter.Span> spans = new ArrayList<>();
          for (Column key : integers) {
            int at = 2 * spans.size();
            spans.add(new ScanFilter.Span(key, row.getLong(at + 1), row.getLong(at + 2)));
          }
          return spans;
        });
  }

  /** The database gathers the bits into words, so that few rows come back. */
  private ScanFilter bloom(List<Column> columns, int size) throws SQLException {
    long[] words = new long[size / Long.SIZE];
    session.each(
        "SELECT n >> 6, bit_or(1::bigint << (n & 63)) FROM (SELECT %s AS n FROM %s s) bits GROUP BY 1"
            .formatted(ScanFilter.Bloom.bit(columns, size, this::cell), rows()),
        Steps.ROWS_PER_FETCH,
        row -> words[row.getInt(1)] |= row.getLong(2));
    return new ScanFilter.Bloom(columns, size, BitSet.valueOf(words));
  }

  private String cell(Column key) {
    return "c" + staged.place(key.name());
  }

  private String rows() {
    return staged.select("*", " AND " + step.condition());
  }
}
