package dev.plumline.fold;

import dev.plumline.change.ByteReader;
import dev.plumline.change.Event.Change;
import dev.plumline.value.Bytes;
import java.util.Arrays;
import java.util.BitSet;

/**
 * A folded row that has snapshot rows, under {@code order-by: log-position}.
 *
 * <p>A snapshot row loses to a change with a later position; otherwise source order decides. No
 * single version can express that, so snapshot rows have a stack of their own, in source order. For
 * each column, the best of either stack meet when the row is read.
 *
 * <p>The row is: a layer with no version and no cells, which is a delete unless the row is live;
 * the snapshot rows' layers; the changes' layers. A snapshot row's version is {@link
 * Change#SNAPSHOT}, its place in the source, its position if it has one, and the place's length.
 */
final class Snapshots {
  static final int HEAD_BYTES = 2;

  /** The most bytes that {@link Bytes#appendSortable} gives as a number's size. */
  private static final int LARGEST_SIZE = Long.BYTES;

  private static final int NONE = -1;

  private final Layers layers = new Layers();
  private final Layers change = new Layers();
  private final Layers snapshot = new Layers();
  private final ByteReader cells = new ByteReader();

  /** By column: where the layer of the latest change that gives it begins. */
  private final int[] givers;

  private byte[] row = new byte[0];
  private int snapshotsFrom;

  // What was found in the row that was read last.
  final BitSet won = new BitSet();
  int changesFrom;
  boolean onTop;
  boolean live;
  boolean hasDelete;

  Snapshots(int columns) {
    givers = new int[columns];
  }

  static boolean areIn(byte[] row, int from) {
    return from < row.length && (row[from] & ~1) == 0;
  }

  /** Reads any row: which columns snapshot rows win, and whether its latest record is one. */
  Snapshots read(byte[] bytes, int from) {
    row = bytes;
    snapshotsFrom = areIn(row, from) ? from + HEAD_BYTES : from;
    layers.over(row, snapshotsFrom, row.length);
    while (layers.next() && row[layers.versionFrom] == Change.SNAPSHOT) {
      // The changes begin where this stops.
    }
    changesFrom = layers.start;
    Arrays.fill(givers, NONE);
    int delete = NONE;
    for (layers.over(row, changesFrom, row.length); layers.next(); ) {
      delete = layers.delete ? layers.start : delete;
      for (overCells(layers); cells.position() < layers.cellsTo; ) {
        givers[Layers.nextColumn(cells)] = layers.start;
      }
    }
    hasDelete = delete != NONE;
    onTop =
        snapshot.over(row, snapshotsFrom, changesFrom).next()
            && beats(changesFrom < row.length ? changesFrom : NONE);
    live = onTop || Fold.live(row, changesFrom);
    won.clear();
    for (snapshot.over(row, snapshotsFrom, changesFrom); live && snapshot.next(); ) {
      int judged = NONE;
      boolean wins = true;
      for (overCells(snapshot); cells.position() < snapshot.cellsTo; ) {
        int column = Layers.nextColumn(cells);
        int rival = givers[column] == NONE ? delete : givers[column];
        wins = rival == judged ? wins : beats(rival);
        judged = rival;
        won.set(column, wins);
      }
    }
    return this;
  }

  /** Appends the winning cells of the row that was read last. */
  void appendCells(Bytes out) {
    for (layers.over(row, snapshotsFrom, row.length); layers.next(); ) {
      for (overCells(layers); cells.position() < layers.cellsTo; ) {
        int start = cells.position();
        if (won.get(Layers.nextColumn(cells)) == (layers.start < changesFrom)) {
          out.append(row, start, cells.position());
        }
      }
    }
  }

  /** Whether the current snapshot row beats the change whose layer begins here. */
  private boolean beats(int layer) {
    if (layer == NONE) {
      return true;
    }
    change.over(row, layer, row.length).next();
    int placeFrom = snapshot.versionFrom + 1;
    int placeTo = placeFrom + row[snapshot.versionTo - 1];
    int positionTo = snapshot.versionTo - 1;
    int changePlace = change.versionFrom;
    int positionParts = parts(change.versionFrom, change.versionTo) - parts(placeFrom, placeTo);
    for (int part = 0; part < positionParts; part++) {
      changePlace = afterPart(row, changePlace);
    }
    boolean laterInLog =
        placeTo < positionTo && compare(change.versionFrom, changePlace, placeTo, positionTo) > 0;
    return !laterInLog && compare(changePlace, change.versionTo, placeFrom, placeTo) < 0;
  }

  private int compare(int from, int to, int otherFrom, int otherTo) {
    return Arrays.compareUnsigned(row, from, to, row, otherFrom, otherTo);
  }

  private int parts(int from, int to) {
    int parts = 0;
    for (int at = from; at < to; at = afterPart(row, at)) {
      parts++;
    }
    return parts;
  }

  /** A position and a place are made of sortable numbers and of ASCII digits. */
  static int afterPart(byte[] row, int at) {
    return at + 1 + (row[at] <= LARGEST_SIZE ? row[at] : 0);
  }

  private void overCells(Layers layer) {
    cells.over(row).skip(layer.cellsFrom);
  }
}
