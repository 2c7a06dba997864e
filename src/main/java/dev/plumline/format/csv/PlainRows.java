package dev.plumline.format.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.message.Utf8Check;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Finds the fields of an ordinary row in its own bytes, so that none becomes a string. Such a row
 * is one line of the header's width, with no quote inside a value. All others are left to {@link
 * CsvParser}.
 */
final class PlainRows {
  private static final int NO_QUOTE = Integer.MAX_VALUE;

  private final int delimiter;
  private final int quote;
  private final byte[] nullText;
  private final int width;
  private final Utf8Check utf8 = new Utf8Check();

  private PlainRows(CsvDialect dialect, int width) {
    this.width = width;
    delimiter = dialect.delimiter().charAt(0);
    quote = dialect.quote().isEmpty() ? NO_QUOTE : dialect.quote().charAt(0);
    nullText = dialect.csv().nullText().getBytes(UTF_8);
  }

  /** Null if no row of this dialect is ordinary. */
  static @Nullable PlainRows of(CsvDialect dialect, int width) {
    boolean suits =
        width > 0
            && dialect.csv().escape() == null
            && !dialect.padded()
            && dialect.delimiter().matches("\\p{ASCII}")
            && dialect.quote().matches("\\p{ASCII}?");
    return suits ? new PlainRows(dialect, width) : null;
  }

  /** Where each value begins and ends, or -1 twice for a null. Null if the row is not ordinary. */
  int @Nullable [] bounds(byte[] line) {
    int[] bounds = new int[2 * width];
    boolean hasData = false;
    int at = 0;
    for (int field = 0; field < width; field++) {
      if (at > line.length) {
        return null;
      }
      boolean quoted = at < line.length && line[at] == quote;
      int from = quoted ? at + 1 : at;
      int to = find(line, from, quoted ? quote : delimiter);
      at = quoted ? to + 1 : to;
      if (at > line.length || (at < line.length && line[at] != delimiter)) {
        return null;
      }
      at++;
      hasData |= quoted || (from < to && line[from] > ' ');
      boolean isNull =
          !quoted
              && to - from == nullText.length
              && Arrays.equals(line, from, to, nullText, 0, nullText.length);
      bounds[2 * field] = isNull ? -1 : from;
      bounds[2 * field + 1] = isNull ? -1 : to;
    }
    return at > line.length && hasData && utf8.valid(line, 0, line.length) ? bounds : null;
  }

  /** The place of the next such byte or quote, or the line's end. */
  private int find(byte[] line, int from, int wanted) {
    int at = from;
    while (at < line.length && line[at] != wanted && line[at] != quote) {
      at++;
    }
    return at;
  }
}
