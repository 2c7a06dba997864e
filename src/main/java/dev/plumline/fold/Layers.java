package dev.plumline.fold;

import dev.plumline.change.ByteReader;
import dev.plumline.value.Bytes;

/**
 * A cursor over the layers of a folded row.
 *
 * <p>Stored in savepoints, each layer is: twice the version's length, plus one for a delete; the
 * version; the cells' length; the {@link Cells}. Versions compare as unsigned bytes.
 */
final class Layers {
  private final ByteReader reader = new ByteReader();
  private int end;

  // The layer that was read last.
  int start;
  boolean delete;
  int versionFrom;
  int versionTo;
  int cellsFrom;
  int cellsTo;

  Layers over(byte[] row, int from, int to) {
    reader.over(row).skip(from);
    end = to;
    return this;
  }

  boolean next() {
    start = reader.position();
    if (start >= end) {
      return false;
    }
    int head = reader.varintAsInt();
    delete = (head & 1) == 1;
    versionFrom = reader.skip(head >>> 1);
    versionTo = reader.position();
    cellsFrom = reader.skip(reader.varintAsInt());
    cellsTo = reader.position();
    return true;
  }

  /** Passes over the cell at a reader's position, and gives its column. */
  static int nextColumn(ByteReader cells) {
    int column = cells.varintAsInt();
    cells.skip(Math.max(0, cells.varintAsInt() - 1));
    return column;
  }

  static void append(byte[] version, int from, int to, boolean delete, Bytes cells, Bytes out) {
    out.appendVarint(2L * (to - from) + (delete ? 1 : 0))
        .append(version, from, to)
        .appendSized(cells.array(), 0, cells.length());
  }
}
