package dev.plumline.fold;

import dev.plumline.change.Cells;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.value.Bytes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A feed's way through one fold, under the newest shape that the fold has heard of. A feed gets
 * another lane when its {@link KeyForm} changes, since the keys of the two cannot meet.
 */
final class Lane {
  /** What the events that leave the fold call it. */
  final int number;

  final String name;
  final long keyspace;
  final long form;
  final boolean merges;
  final boolean bySource;
  final boolean byLogPosition;

  /** By the number of a layout: what takes its rows to this shape. */
  final Map<Integer, Reshaping> fromLayouts = new HashMap<>();

  Feed feed;
  EnumOrder enumOrder;

  /** The number of its layout, or -1 until a row is read or stored. */
  int layout = -1;

  Lane(Plan plan, int number, Feed feed, long form) {
    this.number = number;
    this.feed = feed;
    this.form = form;
    name = feed.name();
    keyspace = feed.keyspace();
    merges = feed.target().merges();
    bySource = feed.spec().orderBy().isEmpty();
    byLogPosition = feed.spec().byLogPosition();
    enumOrder = EnumOrder.of(plan, feed);
  }

  /**
   * A delete's cells, with the position of the snapshot row that it removes. The merge needs that
   * to know the stored row for the job's own.
   */
  byte[] keepSnapshot(Fold fold, Folded before, byte[] delete) {
    List<Column> columns = feed.target().columns();
    int place = feed.target().rules().snapshot().map(columns::indexOf).orElse(-1);
    Cells known =
        place < 0
            ? null
            : new Cells(columns.size()).over(fold.cells(before.bytes(), before.from()));
    if (known == null || !known.hasValue(place)) {
      return delete;
    }
    Bytes cells = new Bytes().append(delete);
    Cells.append(cells, place, known.array(), known.from(place), known.to(place));
    return cells.toArray();
  }

  void advance(Plan plan, Feed later) {
    feed = later;
    enumOrder = EnumOrder.of(plan, later);
    layout = -1;
    fromLayouts.clear();
  }
}
