package dev.plumline.change;

import dev.plumline.value.Bytes;
import java.util.Arrays;

/**
 * The values that are known of one row, and a reusable view of them by column.
 *
 * <p>The encoding is a run of cells in any order, each column at most once: the column's place,
 * then 0 for NULL or the value's length plus one, then the value in its stored form. Numbers are
 * varints. A column with no cell is absent.
 */
public final class Cells {
  private static final int ABSENT = -1;
  private static final int NULL = -2;

  private final ByteReader reader = new ByteReader();
  private final int[] starts;
  private final int[] ends;
  private byte[] array = new byte[0];

  public Cells(int columns) {
    starts = new int[columns];
    ends = new int[columns];
  }

  public static void append(Bytes out, int column, byte[] stored, int from, int to) {
    out.appendVarint(column).appendVarint(to - from + 1L).append(stored, from, to);
  }

  public static void appendNull(Bytes out, int column) {
    out.appendVarint(column).append(0);
  }

  /** Turns this view to another row. */
  public Cells over(byte[] encoded) {
    array = encoded;
    Arrays.fill(starts, ABSENT);
    for (reader.over(encoded); reader.hasMore(); ) {
      int column = reader.varintAsInt();
      int size = reader.varintAsInt();
      starts[column] = size == 0 ? NULL : reader.skip(size - 1);
      ends[column] = reader.position();
    }
    return this;
  }

  public boolean absent(int column) {
    return starts[column] == ABSENT;
  }

  /** Whether the column is neither absent nor NULL. */
  public boolean hasValue(int column) {
    return starts[column] >= 0;
  }

  public byte[] array() {
    return array;
  }

  public int from(int column) {
    return starts[column];
  }

  public int to(int column) {
    return ends[column];
  }
}
