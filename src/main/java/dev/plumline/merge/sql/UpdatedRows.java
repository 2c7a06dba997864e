package dev.plumline.merge.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.plumline.stage.StagedRows;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The staged rows that an update has found in the table, a bit for each. With these, the insert of
 * the others need not read the table again.
 */
public final class UpdatedRows {
  private final NavigableMap<Long, Part> parts = new TreeMap<>();
  private long stored;

  private record Part(StagedRows.Range range, BitSet found) {
    String sql() {
      byte[] bits = Arrays.copyOf(found.toByteArray(), Math.toIntExact(range.rows() / 8 + 1));
      return " WHEN g._id BETWEEN %s AND %s THEN get_bit(decode('%s', 'hex'), (g._id - %1$s)::int)"
          .formatted(range.first(), range.last(), HexFormat.of().formatHex(bits));
    }
  }

  /** For rows of one staging table. */
  public UpdatedRows(StagedRows rows) {
    rows.ranges().forEach(range -> parts.put(range.first(), new Part(range, new BitSet())));
  }

  /** Notes a stored row that was updated from the staged row of this id. */
  public void add(long id) {
    Part part = requireNonNull(parts.floorEntry(id)).getValue();
    part.found().set(Math.toIntExact(id - part.range().first()));
    stored++;
  }

  /** How many rows of the table were updated. Without a unique index, a key may have several. */
  public long stored() {
    return stored;
  }

  public long staged() {
    return parts.values().stream().mapToLong(part -> part.found().cardinality()).sum();
  }

  /** What holds of a staged row, {@code g}, that was not found. */
  String missed() {
    return parts.values().stream().map(Part::sql).collect(joining("", "CASE", " END = 0"));
  }
}
