package dev.plumline.format.csv;

import dev.plumline.config.SourceSpec;
import dev.plumline.format.text.ReadBuffer;
import java.io.IOException;
import java.util.Objects;

/**
 * How one file's fields are written.
 *
 * @param padded whether a space follows each delimiter and is no part of the value
 */
record CsvDialect(SourceSpec.Csv csv, String delimiter, boolean padded) {
  /** Empty if fields have no quotes, as those of COPY's text format and of INTO OUTFILE have. */
  String quote() {
    boolean dumped = csv.escape() != null && delimiter.equals("\t");
    return Objects.requireNonNullElse(csv.quote(), dumped ? "" : "\"");
  }

  /** Whether the delimiter can be told from the quote and the escape. */
  boolean usable() {
    String marks = quote() + Objects.requireNonNullElse(csv.escape(), "");
    return marks.chars().noneMatch(mark -> delimiter.indexOf(mark) >= 0);
  }

  /** A parser for the rows that the buffer now begins with. */
  RowParser parser(ReadBuffer buffer) throws IOException {
    String escape = csv.escape();
    return escape == null
        ? new CsvParser(buffer, this)
        : EscapedParser.of(buffer, this, escape.charAt(0));
  }
}
