package dev.plumline.stage;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.value.Bytes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rows in COPY's text format, each starting with an id of fixed width. */
public final class CopyText {
  /** Ids lie from here to ten times this, so that all have the same number of digits. */
  static final long LEAST_ID = 100_000_000_000_000_000L;

  private static final int ID_DIGITS = 18;
  private static final byte[] NULL = {'\t', '\\', 'N'};
  private static final byte[] NO_ID = new byte[ID_DIGITS];

  private static final int LARGE_ROW = 64 << 10;

  /** As far back as the database's compression looks for repeats. */
  private static final int SAMPLE = 4096;

  private final Bytes text = new Bytes();
  private int[] starts = new int[64];
  private int rows;

  /** The rows whose text this is. */
  static CopyText of(byte[] lines) {
    CopyText all = new CopyText();
    all.text.append(lines);
    for (int at = 0; at < lines.length; at++) {
      if (at == 0 || lines[at - 1] == '\n') {
        all.rowStartsAt(at);
      }
    }
    return all;
  }

  void beginRow() {
    rowStartsAt(text.length());
    text.append(NO_ID);
  }

  private void rowStartsAt(int at) {
    if (rows == starts.length) {
      starts = Arrays.copyOf(starts, 2 * rows);
    }
    starts[rows++] = at;
  }

  /** Begins a row that has a number of its own in place of an id, and is not counted. */
  public void beginRow(int first) {
    text.appendDecimal(first);
  }

  public void addNull() {
    text.append(NULL);
  }

  void add(long number) {
    text.append('\t').appendDecimal(number);
  }

  void addBytea(byte @Nullable [] bytes) {
    add(bytes == null ? null : "\\x" + HexFormat.of().formatHex(bytes));
  }

  void add(boolean flag) {
    text.append('\t').append(flag ? 't' : 'f');
  }

  public void add(@Nullable String value) {
    if (value == null) {
      addNull();
    } else {
      byte[] bytes = value.getBytes(UTF_8);
      add(bytes, 0, bytes.length);
    }
  }

  public void add(byte[] value, int from, int to) {
    text.append('\t');
    int plain = from;
    for (int at = from; at < to; at++) {
      if (value[at] > '\r' && value[at] != '\\') {
        continue;
      }
      int escaped =
          switch (value[at]) {
            case '\\' -> '\\';
            case '\t' -> 't';
            case '\n' -> 'n';
            case '\r' -> 'r';
            default -> 0;
          };
      if (escaped != 0) {
        text.append(value, plain, at).append('\\').append(escaped);
        plain = at + 1;
      }
    }
    text.append(value, plain, to);
  }

  public void endRow() {
    text.append('\n');
  }

  /** Forgets its rows, and keeps their room. */
  public void clear() {
    text.clear();
    rows = 0;
  }

  int rows() {
    return rows;
  }

  public int length() {
    return text.length();
  }

  public byte[] array() {
    return text.array();
  }

  /**
   * Whether the rows are large, and seem to repeat too little for the database's compression, as
   * Base64 does. It finds that out only near a value's end.
   */
  boolean resistsCompression() {
    if (rows == 0 || length() / rows < LARGE_ROW) {
      return false;
    }
    int middle = length() / 2;
    IntStream runs = IntStream.range(middle, middle + SAMPLE).map(ByteBuffer.wrap(array())::getInt);
    return runs.distinct().count() > SAMPLE * 0.85;
  }

  /** Gives the rows consecutive ids. */
  void number(long firstId) {
    byte[] id = Long.toString(firstId).getBytes(US_ASCII);
    for (int row = 0; row < rows; row++) {
      System.arraycopy(id, 0, text.array(), starts[row], ID_DIGITS);
      for (int digit = ID_DIGITS - 1; ++id[digit] > '9'; digit--) {
        id[digit] = '0';
      }
    }
  }

  /** The text of the rows from one up to another. */
  byte[] slice(int from, int to) {
    return Arrays.copyOfRange(text.array(), starts[from], start(to));
  }

  /** The text in pieces of whole rows. Each but the last has at least this many bytes. */
  List<ByteBuffer> blocks(int bytes) {
    List<ByteBuffer> blocks = new ArrayList<>();
    for (int row = 1, from = 0; row <= rows; row++) {
      if (row == rows || start(row) - from >= bytes) {
        blocks.add(ByteBuffer.wrap(text.array(), from, start(row) - from));
        from = start(row);
      }
    }
    return blocks;
  }

  /**
   * Leaves the rows only some of their last {@code count} values, which begin at {@code first}.
   * That is done in place, and gives their length in the {@link #array}. Nothing else is then
   * valid.
   */
  int project(int first, BitSet kept, int count) {
    byte[] all = text.array();
    int lastGap = kept.previousClearBit(count - 1);
    int length = 0;
    for (int row = 0; row < rows; row++) {
      int at = starts[row];
      for (int tabs = 0; tabs < first; at++) {
        tabs += all[at] == '\t' ? 1 : 0;
      }
      for (int place = 0; place <= lastGap; place++) {
        int from = at;
        while (all[at] != '\t' && all[at] != '\n') {
          at++;
        }
        at++;
        length = move(from, kept.get(place) ? at : from, length);
      }
      length = move(at, start(row + 1), length);
      all[length - 1] = '\n';
    }
    return length;
  }

  /** Moves a slice to an earlier place, and gives its new end. */
  private int move(int from, int to, int place) {
    System.arraycopy(text.array(), from, text.array(), place, to - from);
    return place + to - from;
  }

  private int start(int row) {
    return row < rows ? starts[row] : text.length();
  }

  /** A row's values again, its id first. */
  List<@Nullable String> values(int row) {
    byte[] line = slice(row, row + 1);
    List<@Nullable String> values = new ArrayList<>();
    for (String field : new String(line, 0, line.length - 1, UTF_8).split("\t", -1)) {
      values.add(field.equals("\\N") ? null : field.translateEscapes());
    }
    return values;
  }
}
