package dev.plumline.merge.sql;

import static java.util.stream.Collectors.joining;

import dev.plumline.schema.Column;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;

/**
 * Drops rows of the target, {@code t}, that cannot match a staged one. The join would look each up
 * in its hash table and, if that has outgrown memory, first write it to disk.
 *
 * <p>A condition has a form that the planner takes to keep nearly every row. A bare range could
 * prune partitions, but stale statistics would then have the target hashed.
 */
public sealed interface ScanFilter {
  String sql();

  /** The least and the greatest value that staged rows have in an integer column of their key. */
  record Span(Column column, long least, long greatest) implements ScanFilter {
    @Override
    public String sql() {
      return "nullif(t.%s BETWEEN %s AND %s, false) IS NOT NULL"
          .formatted(column.sql(), least, greatest);
    }
  }

  /**
   * A Bloom filter of the staged keys. It fits the processor's cache where their hash table does
   * not.
   *
   * @param columns of the key, each an integer or a UUID
   * @param size its number of bits, a power of two
   */
  record Bloom(List<Column> columns, int size, BitSet bits) implements ScanFilter {
    /** The number of a key's bit, where this gives the SQL for each of its values. */
    public static String bit(List<Column> columns, int size, Function<Column, String> value) {
      return columns.stream()
          .map(
              key ->
                  (key.type().is("uuid") ? "uuid_hash(%s::uuid)" : "hashint8(%s::bigint)")
                      .formatted(value.apply(key)))
          .collect(joining(" # ", "((", ") & " + (size - 1) + ")"));
    }

    @Override
    public String sql() {
      return "nullif(get_bit(decode('%s', 'hex'), %s), 0) IS NOT NULL"
          .formatted(
              HexFormat.of().formatHex(Arrays.copyOf(bits.toByteArray(), size / Byte.SIZE)),
              bit(columns, size, key -> "t." + key.sql()));
    }
  }
}
