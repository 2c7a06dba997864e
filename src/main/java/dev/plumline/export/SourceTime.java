package dev.plumline.export;

import dev.plumline.change.Cells;
import dev.plumline.value.Bytes;
import dev.plumline.value.time.TimeText;

/** {@code $source-time} of the row at hand, which a prefix shows as it would a timestamptz. */
final class SourceTime {
  static final String NAME = "$source-time";

  /** Of its value, in the row that a part is given. */
  static final int PLACE = 0;

  private final Cells row = new Cells(1);
  private final Bytes text = new Bytes();
  private final Bytes cell = new Bytes();
  private long millis;

  /** In epoch milliseconds, or 0 if the source does not say. */
  void set(long newMillis) {
    millis = newMillis;
  }

  Prefix.Part shownBy(Prefix.Part part) {
    return (unused, out) -> part.append(asRow(), out);
  }

  private Cells asRow() {
    cell.clear();
    if (millis > 0) {
      long perDay = TimeText.DAY / 1000;
      TimeText.appendTimestamp(millis / perDay, millis % perDay * 1000, text.clear());
      Cells.append(cell, PLACE, text.array(), 0, text.length());
    }
    return row.over(cell.toArray());
  }
}
