package dev.plumline.format.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.format.text.ReadBuffer;
import dev.plumline.message.Message;
import dev.plumline.message.Utf8Check;
import dev.plumline.value.Bytes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Parses rows that have an escape character, as MySQL's {@code LOAD DATA} and COPY's text format
 * do. MySQL escapes only the line break that ends its rows, so any other kind is part of a value.
 */
final class EscapedParser implements RowParser {
  private static final byte[] LF = {'\n'};
  private static final byte[] CR = {'\r'};
  private static final byte[] CRLF = {'\r', '\n'};
  private static final String LETTERS = "bfnrtvZ";
  private static final String CONTROLS = "\b\f\n\r\t\013\032";
  private static final int NO_QUOTE = -2;

  private final ReadBuffer buffer;
  private final CsvDialect dialect;
  private final byte[] delimiter;
  private final boolean padded;
  private final int quote;
  private final int escape;
  private final byte[] rowEnd;
  private final byte[] nullText;
  private final byte[] escapedNull;
  private final byte[] endOfData;
  private final Bytes value = new Bytes();
  private final List<@Nullable String> values = new ArrayList<>();

  // The row at hand.
  private int at;
  private int lines;
  private boolean decoded;

  private EscapedParser(ReadBuffer buffer, CsvDialect dialect, int escape, byte[] rowEnd) {
    this.buffer = buffer;
    this.dialect = dialect;
    this.escape = escape;
    this.rowEnd = rowEnd;
    delimiter = dialect.delimiter().getBytes(UTF_8);
    padded = dialect.padded();
    quote = dialect.quote().isEmpty() ? NO_QUOTE : dialect.quote().charAt(0);
    nullText = dialect.csv().nullText().getBytes(UTF_8);
    escapedNull = new byte[] {(byte) escape, 'N'};
    endOfData = new byte[] {(byte) escape, '.'};
  }

  /** A parser for rows that end as the buffer's first two do. */
  static EscapedParser of(ReadBuffer buffer, CsvDialect dialect, char escape) throws IOException {
    EscapedParser unix = new EscapedParser(buffer, dialect, escape, LF);
    if (unix.rowsEndInCrLf()) {
      return unix.withRowEnd(CRLF);
    }
    EscapedParser mac = unix.withRowEnd(CR);
    boolean hasLineFeed = unix.nextLineFeed(0) >= 0;
    return hasLineFeed && (unix.findsTwoRowsAlike() || !mac.findsTwoRowsAlike()) ? unix : mac;
  }

  /** A header may have been put above a dump from Windows. */
  @Override
  public RowParser belowHeading() throws IOException {
    return rowsEndInCrLf() ? withRowEnd(CRLF) : this;
  }

  private EscapedParser withRowEnd(byte[] end) {
    return new EscapedParser(buffer, dialect, escape, end);
  }

  private boolean rowsEndInCrLf() throws IOException {
    return linesEndInCrLf() || withRowEnd(CRLF).findsTwoRowsAlike();
  }

  private boolean linesEndInCrLf() throws IOException {
    int first = nextLineFeed(0);
    if (first <= 0 || buffer.at(first - 1) != '\r') {
      return false;
    }
    int second = nextLineFeed(first + 1);
    return second < 0 || buffer.at(second - 1) == '\r';
  }

  /** The offset of the next LF, or -1 if the file has none. The record limit counts as one. */
  private int nextLineFeed(int from) throws IOException {
    int offset = from;
    while (offset < Message.MAX_BYTES && buffer.at(offset) >= 0 && buffer.at(offset) != '\n') {
      offset++;
    }
    return buffer.at(offset) < 0 ? -1 : offset;
  }

  /** Any stretch of a file is a row of one field, so such a row must not pass a line feed. */
  private boolean findsTwoRowsAlike() throws IOException {
    ParsedRow first = parse(0);
    if (first.flaw() != null
        || !has(first.end(), rowEnd)
        || (first.values().length == 1 && nextLineFeed(0) < first.end())) {
      return false;
    }
    ParsedRow second = parse(first.end() + rowEnd.length);
    return second.values().length == first.values().length && has(second.end(), rowEnd);
  }

  @Override
  public ParsedRow parse(int offset) throws IOException {
    if (has(offset, endOfData) && endsRow(offset + endOfData.length)) {
      return new ParsedRow(null, new String[0], true, true, 1, offset + endOfData.length);
    }
    at = offset;
    lines = 1;
    decoded = true;
    values.clear();
    value.shrink();
    while (values.size() < MAX_FIELDS) {
      Flaw flaw = buffer.at(at) == quote ? quotedField() : plainField();
      if (flaw != null) {
        return ParsedRow.flawed(flaw);
      }
      if (endsRow(at)) {
        return new ParsedRow(null, values.toArray(String[]::new), at == offset, decoded, lines, at);
      }
      at += delimiter.length;
      at += padded && buffer.at(at) == ' ' ? 1 : 0;
    }
    return ParsedRow.flawed(Flaw.WIDTH);
  }

  private @Nullable Flaw plainField() throws IOException {
    int from = at;
    value.clear();
    while (!endsField(at)) {
      if (at >= Message.MAX_BYTES) {
        return Flaw.SIZE;
      }
      if (!takeCharacter()) {
        return Flaw.CUT;
      }
    }
    values.add(isJust(from, nullText) || isJust(from, escapedNull) ? null : text());
    return null;
  }

  private @Nullable Flaw quotedField() throws IOException {
    int from = ++at;
    value.clear();
    while (buffer.at(at) != quote || buffer.at(at + 1) == quote) {
      at += buffer.at(at) == quote ? 1 : 0;
      if (at >= Message.MAX_BYTES || !takeCharacter()) {
        return Flaw.QUOTES;
      }
    }
    values.add(isJust(from, escapedNull) ? null : text());
    return endsField(++at) ? null : Flaw.QUOTES;
  }

  /** Moves one byte, or what one escape stands for, into the value. False at the file's end. */
  private boolean takeCharacter() throws IOException {
    int next = buffer.at(at++);
    boolean escaped = next == escape;
    if (escaped) {
      next = buffer.at(at++);
    }
    lines += next == rowEnd[rowEnd.length - 1] ? 1 : 0;
    value.append(escaped && next != (delimiter[0] & 0xFF) ? unescape(next) : next);
    return next >= 0;
  }

  private int unescape(int first) throws IOException {
    if (first == 'x' && digit(at, 16) >= 0) {
      return number(0, 16);
    }
    // MySQL's NUL is a lone 0, which any digit may follow.
    if (first == '0' ? digit(at, 8) >= 0 && digit(at + 1, 8) >= 0 : first > '0' && first <= '7') {
      return number(first - '0', 8);
    }
    int letter = LETTERS.indexOf(first);
    return letter >= 0 ? CONTROLS.charAt(letter) : first == '0' ? 0 : first;
  }

  /** Goes on with a number, for up to two digits. */
  private int number(int start, int radix) throws IOException {
    int number = start;
    for (int i = 0; i < 2 && digit(at, radix) >= 0; i++) {
      number = number * radix + digit(at++, radix);
    }
    return number;
  }

  private int digit(int offset, int radix) throws IOException {
    return Character.digit(buffer.at(offset), radix);
  }

  private String text() {
    String text = new String(value.array(), 0, value.length(), UTF_8);
    decoded &= text.indexOf('\uFFFD') < 0 || Utf8Check.isValid(value.toArray());
    return text;
  }

  private boolean isJust(int from, byte[] text) throws IOException {
    return at - from == text.length && has(from, text);
  }

  private boolean endsField(int offset) throws IOException {
    return has(offset, delimiter) || endsRow(offset);
  }

  /** A last line feed ends a file whose rows end in CRLF too, since an editor may have added it. */
  private boolean endsRow(int offset) throws IOException {
    int next = buffer.at(offset);
    return next < 0 || has(offset, rowEnd) || (next == '\n' && buffer.at(offset + 1) < 0);
  }

  private boolean has(int offset, byte[] text) throws IOException {
    for (int i = 0; i < text.length; i++) {
      if (buffer.at(offset + i) != (text[i] & 0xFF)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public int flawedEnd() throws IOException {
    int end = 0;
    while (end <= Message.MAX_BYTES && !endsRow(end)) {
      end += characterLength(end);
    }
    return end > Message.MAX_BYTES ? ReadBuffer.TOO_LONG : end;
  }

  private int characterLength(int offset) throws IOException {
    return buffer.at(offset) == escape && buffer.at(offset + 1) >= 0 ? 2 : 1;
  }

  @Override
  public int dropFlawed() throws IOException {
    int dropped = 1;
    while (!endsRow(0)) {
      int length = characterLength(0);
      dropped += buffer.at(length - 1) == rowEnd[rowEnd.length - 1] ? 1 : 0;
      buffer.drop(length);
    }
    buffer.drop(buffer.nextLine(0));
    return dropped;
  }
}
