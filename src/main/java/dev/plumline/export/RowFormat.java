package dev.plumline.export;

import dev.plumline.change.Cells;
import dev.plumline.value.Bytes;

/** How a row is written into an unfinished file. */
interface RowFormat {
  /** Appends a row. A value that is absent is written as null. */
  void append(Cells row, Bytes prefix, boolean live, long sequence, Bytes out);

  /** The value of {@code _op}. */
  static String op(boolean live) {
    return live ? "upsert" : "delete";
  }
}
