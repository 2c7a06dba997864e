package dev.plumline.fold;

import dev.plumline.change.ByteReader;
import dev.plumline.change.Event.Change;
import dev.plumline.value.Bytes;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * The merge rule. Applying a change is commutative and idempotent, which is why order, batching and
 * repetition cannot change a result.
 *
 * <p>A folded row is a stack of {@link Layers}, newest first. A layer is what is left of one
 * change: its version, and those of its cells that no newer change has given. A delete is the
 * bottom layer, since nothing older counts. The row is live unless its top layer is a delete. It is
 * the end of an array, from some position on. A row with {@link Snapshots} has two stacks.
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

  private final Layers layers = new Layers();
  private final ByteReader cells = new ByteReader();
  private final Bytes kept = new Bytes();
  private final Bytes stacks = new Bytes();
  private Snapshots snapshotsBefore;
  private Snapshots snapshots;

  /** For each column, the number of the last call that met it in a newer layer. */
  private long[] given;

  private long call;

  /** The places whose cells the last change left as they were. */
  private final BitSet unchanged = new BitSet();

  private boolean deleted;

  Fold(int columns) {
    given = new long[columns];
    snapshotsBefore = new Snapshots(columns);
    snapshots = new Snapshots(columns);
  }

  /** Makes room for the rows of a table that has this many columns. */
  void fit(int columns) {
    if (columns > given.length) {
      given = new long[columns];
      snapshotsBefore = new Snapshots(columns);
      snapshots = new Snapshots(columns);
    }
  }

  /** Appends the row as it is after the change. */
  Effect apply(byte[] row, int from, Bytes version, boolean isDelete, byte[] changed, Bytes out) {
    return push(row, from, row.length, version, isDelete, changed, out);
  }

  /**
   * As {@link #apply}, where the version is a log position or a snapshot row's.
   *
   * @param inOrder whether records come in source order. A snapshot row that has lost can then
   *     never win again, and is dropped
   */
  Effect applyLogged(
      byte[] row,
      int from,
      Bytes version,
      boolean isDelete,
      byte[] changed,
      boolean inOrder,
      Bytes out) {
    boolean isSnapshot = version.array()[0] == Change.SNAPSHOT;
    if (!isSnapshot && !Snapshots.areIn(row, from)) {
      return apply(row, from, version, isDelete, changed, out);
    }
    if (from == row.length) {
      return apply(row, from, version, false, changed, out.append(0).append(0));
    }
    Snapshots before = snapshotsBefore.read(row, from);
    int first = Snapshots.areIn(row, from) ? from + Snapshots.HEAD_BYTES : from;
    Effect effect;
    stacks.clear();
    if (isSnapshot) {
      effect = push(row, first, before.changesFrom, version, false, changed, stacks);
      stacks.append(row, before.changesFrom, row.length);
    } else {
      stacks.append(row, first, before.changesFrom);
      effect = push(row, before.changesFrom, row.length, version, isDelete, changed, stacks);
    }
    byte[] both = stacks.toArray();
    Snapshots after = snapshots.read(both, 0);
    for (int column = 0; column < given.length; column++) {
      boolean was = before.won.get(column);
      boolean is = after.won.get(column);
      unchanged.set(column, was == is && (is != isSnapshot || unchanged.get(column)));
      // A snapshot row may take the place of one that had beaten a delete, and lose to it.
      deleted |= isSnapshot && was && !is && after.hasDelete;
    }
    if (inOrder && after.won.isEmpty()) {
      out.append(both, after.changesFrom, both.length);
    } else {
      out.append(after.live ? 0 : 1).append(0).append(both);
    }
    return effect == Effect.LATEST && after.onTop != isSnapshot ? Effect.LATE : effect;
  }

  private Effect push(
      byte[] row, int from, int to, Bytes version, boolean isDelete, byte[] changed, Bytes out) {
    call++;
    unchanged.clear();
    deleted = false;
    Effect effect = Effect.LATEST;
    int older = from;
    for (layers.over(row, from, to); layers.next(); ) {
      int order =
          Arrays.compareUnsigned(
              row, layers.versionFrom, layers.versionTo, version.array(), 0, version.length());
      if (order < 0) {
        break;
      }
      if (order == 0 || layers.delete) {
        out.append(row, from, to);
        unchanged.set(0, given.length);
        return Effect.NONE;
      }
      keepUngiven(row, layers.cellsFrom, layers.cellsTo, true);
      effect = Effect.LATE;
      older = layers.cellsTo;
    }
    deleted = isDelete;
    out.append(row, from, older);
    keepUngiven(changed, 0, changed.length, false);
    if (effect == Effect.LATEST || isDelete || kept.length() > 0) {
      Layers.append(version.array(), 0, version.length(), isDelete, kept, out);
    }
    for (layers.over(row, older, to); !isDelete && layers.next(); ) {
      keepUngiven(row, layers.cellsFrom, layers.cellsTo, true);
      if (layers.delete || kept.length() > 0) {
        appendKept(row, out);
      }
    }
    return effect;
  }

  /** Whether the last change made a delete count, so that what the table holds must go. */
  boolean deleted() {
    return deleted;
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
    kept.clear();
    if (Snapshots.areIn(row, from)) {
      snapshots.read(row, from).appendCells(kept);
    } else {
      for (layers.over(row, from, row.length); layers.next(); ) {
        kept.append(row, layers.cellsFrom, layers.cellsTo);
      }
    }
    return kept.toArray();
  }

  private void keepUngiven(byte[] source, int from, int to, boolean earlier) {
    kept.clear();
    cells.over(source).skip(from);
    while (cells.position() < to) {
      int start = cells.position();
      int column = Layers.nextColumn(cells);
      if (given[column] != call) {
        given[column] = call;
        if (earlier) {
          unchanged.set(column);
        }
        kept.append(source, start, cells.position());
      }
    }
  }

  /** Appends the current layer, with the cells that are kept. */
  private void appendKept(byte[] row, Bytes out) {
    Layers.append(row, layers.versionFrom, layers.versionTo, layers.delete, kept, out);
  }
}
