package dev.plumline.testing;

import dev.plumline.change.Cells;
import dev.plumline.value.Ascii;

/** Reads cells as strings. */
public final class CellText {
  private CellText() {}

  /** Null if the column is absent or NULL. */
  public static String of(Cells cells, int column) {
    return cells.hasValue(column)
        ? Ascii.string(cells.array(), cells.from(column), cells.to(column))
        : null;
  }
}
