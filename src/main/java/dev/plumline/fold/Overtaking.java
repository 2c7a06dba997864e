package dev.plumline.fold;

import dev.plumline.change.Cells;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.value.Bytes;
import java.util.BitSet;
import java.util.List;

/**
 * What the records in a folded row do to one that is not in it.
 *
 * @param columns those that newer records give
 * @param deleted whether a newer record is a delete
 */
public record Overtaking(List<String> columns, boolean deleted) {
  static final Overtaking NONE = new Overtaking(List.of(), false);

  /** Tries a record of this version that gives every column, and sees what it would lose. */
  static Overtaking of(Fold fold, Feed feed, byte[] row, int from, Bytes version) {
    if (from == row.length) {
      return NONE;
    }
    List<Column> columns = feed.target().columns();
    Bytes cells = new Bytes();
    BitSet all = new BitSet();
    for (int place = 0; place < columns.size(); place++) {
      Cells.appendNull(cells, place);
      all.set(place);
    }
    Fold.Effect effect =
        feed.spec().byLogPosition()
            ? fold.applyLogged(row, from, version, false, cells.toArray(), false, new Bytes())
            : fold.apply(row, from, version, false, cells.toArray(), new Bytes());
    BitSet lost = fold.notWon(all);
    return new Overtaking(
        lost == null
            ? List.of()
            : lost.stream().mapToObj(place -> columns.get(place).name()).toList(),
        effect == Fold.Effect.NONE);
  }
}
