package dev.plumline.fold;

import dev.plumline.change.ByteReader;
import dev.plumline.value.Bytes;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * The merge rule. Applying a change is commutative and idempotent, which is why order, batching and
 * repetition cannot change a result.
 *
 * <p>A folded row is a stack of layers, newest first. A layer is what is left of one change: its
 * version, and those of its cells that no newer change has given. A delete is the bottom layer,
 * since nothing older counts. The row is live unless its top layer is a delete.
 *
 * <p>Stored in savepoints, each layer is: twice the version's length, plus one for a delete; the
 * version; the cells' length; the {@link Cells}. Versions compare as unsigned bytes. A row is the
 * end of an array, from some position on.
 */
final class Fold {
  /** What a change did, beyond giving cells. */
  enum Effect {
    /** It is the key's latest record. */
    LATEST,
    /** It is older than another record, and newer than any delete. */
    LATE,
    /** It is older than a delete, or has been applied before. */
    NONE
  }

  private final ByteReader layers = new ByteReader();
  private final ByteReader cells = new ByteReader();
  private final Bytes kept = new Bytes();

  /** For each column, the number of the last call that met it in a newer layer. */
  private final long[] given;

  private long call;

  /** The places whose cells the last change left as they were. */
  private final BitSet unchanged = new BitSet();

  // The layer that was read last.
  private boolean delete;
  private int versionFrom;
  private int versionTo;
  private int cellsFrom;
  private int cellsTo;

  Fold(int columns) {
    given = new long[columns];
  }

  /** Appends the row as it is after the change. */
  Effect apply(byte[] row, int from, Bytes version, boolean isDelete, byte[] changed, Bytes out) {
    call++;
    unchanged.clear();
    Effect effect = Effect.LATEST;
    layers.over(row).skip(from);
    int older = from;
    while (next()) {
      int order =
          Arrays.compareUnsigned(row, versionFrom, versionTo, version.array(), 0, version.length());
      if (order < 0) {
        break;
      }
      if (order == 0 || delete) {
        out.append(row, from, row.length);
        unchanged.set(0, given.length);
        return Effect.NONE;
      }
      keepUngiven(row, cellsFrom, cellsTo, true);
      effect = Effect.LATE;
      older = cellsTo;
    }
    out.append(row, from, older);
    keepUngiven(changed, 0, changed.length, false);
    if (effect == Effect.LATEST || isDelete || kept.length() > 0) {
      appendKept(version.array(), 0, version.length(), isDelete, out);
    }
    layers.over(row).skip(older);
    while (!isDelete && next()) {
      keepUngiven(row, cellsFrom, cellsTo, true);
      if (delete || kept.length() > 0) {
        appendKept(row, versionFrom, versionTo, delete, out);
      }
    }
    return effect;
  }

  /** Those of these places that the last change did not win; null if none is left. */
  @Nullable BitSet notWon(@Nullable BitSet places) {
    if (places == null || !places.intersects(unchanged)) {
      return null;
    }
    BitSet left = (BitSet) unchanged.clone();
    left.and(places);
    return left;
  }

  static boolean live(byte[] row, int from) {
    return from < row.length && (row[from] & 1) == 0;
  }

  /** Every cell that the row knows. */
  byte[] cells(byte[] row, int from) {
    kept.truncate(0);
    layers.over(row).skip(from);
    while (next()) {
      kept.append(row, cellsFrom, cellsTo);
    }
    return kept.toArray();
  }

  /**
   * Appends the row with its columns at new places. Those whose new place is negative are dropped.
   */
  void renumber(byte[] row, int from, int[] places, Bytes out) {
    layers.over(row).skip(from);
    while (next()) {
      kept.truncate(0);
      cells.over(row).skip(cellsFrom);
      while (cells.position() < cellsTo) {
        int place = places[cells.varintAsInt()];
        int value = cells.position();
        skipValue();
        if (place >= 0) {
          kept.appendVarint(place).append(row, value, cells.position());
        }
      }
      appendKept(row, versionFrom, versionTo, delete, out);
    }
  }

  private boolean next() {
    if (!layers.hasMore()) {
      return false;
    }
    int head = layers.varintAsInt();
    delete = (head & 1) == 1;
    versionFrom = layers.skip(head >>> 1);
    versionTo = layers.position();
    cellsFrom = layers.skip(layers.varintAsInt());
    cellsTo = layers.position();
    return true;
  }

  private void keepUngiven(byte[] source, int from, int to, boolean earlier) {
    kept.truncate(0);
    cells.over(source).skip(from);
    while (cells.position() < to) {
      int start = cells.position();
      int column = cells.varintAsInt();
      skipValue();
      if (given[column] != call) {
        given[column] = call;
        if (earlier) {
          unchanged.set(column);
        }
        kept.append(source, start, cells.position());
      }
    }
  }

  private void skipValue() {
    cells.skip(Math.max(0, cells.varintAsInt() - 1));
  }

  private void appendKept(byte[] version, int from, int to, boolean isDelete, Bytes out) {
    out.appendVarint(2L * (to - from) + (isDelete ? 1 : 0))
        .append(version, from, to)
        .appendSized(kept.array(), 0, kept.length());
  }
}
