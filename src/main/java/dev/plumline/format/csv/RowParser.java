package dev.plumline.format.csv;

import dev.plumline.format.text.ReadBuffer;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Parses the row at any line of a buffer. */
interface RowParser {
  /** Far more than a table has columns. It bounds the memory that a row of separators takes. */
  int MAX_FIELDS = 16_384;

  /** Why a row has no values. */
  enum Flaw {
    QUOTES,
    SIZE,
    WIDTH,
    CUT
  }

  /**
   * A row, or a flaw in its place.
   *
   * @param blank whether it holds no data
   * @param decoded whether all its bytes are valid text
   * @param end the offset of the line break that ends it
   */
  record ParsedRow(
      @Nullable Flaw flaw,
      @Nullable String[] values,
      boolean blank,
      boolean decoded,
      int lines,
      int end) {
    static ParsedRow flawed(Flaw flaw) {
      return new ParsedRow(flaw, new String[0], false, true, 1, 0);
    }
  }

  /** The row that starts at this offset, which is within the file. Nothing is dropped. */
  ParsedRow parse(int offset) throws IOException;

  /** The parser for the rows that are left, once a header or skipped rows have been dropped. */
  default RowParser belowHeading() throws IOException {
    return this;
  }

  /** Where the flawed row at the buffer's start is given up, or {@link ReadBuffer#TOO_LONG}. */
  int flawedEnd() throws IOException;

  /** Drops that row, however long it is, and gives the number of its lines. */
  int dropFlawed() throws IOException;
}
