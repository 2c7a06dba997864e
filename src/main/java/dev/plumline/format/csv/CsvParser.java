package dev.plumline.format.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import de.siegmar.fastcsv.reader.AbstractBaseCsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import dev.plumline.format.text.ReadBuffer;
import dev.plumline.message.Message;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.util.Arrays;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * Parses rows that have no escape character. FastCSV is given one line at a time, and asks for
 * another only inside quotes. That ties each row to its bytes, and lets reading go on after a bad
 * one.
 */
final class CsvParser implements RowParser {
  /** The quote of a file that has none: no field can begin with the second half of a pair. */
  private static final char NO_QUOTE = Character.MIN_LOW_SURROGATE;

  private final ReadBuffer buffer;
  private final CsvDialect dialect;
  private final String nullText;
  private final LineInput input = new LineInput();
  private final FieldCollector fields = new FieldCollector();
  private @Nullable Iterator<@Nullable String[]> parser;

  CsvParser(ReadBuffer buffer, CsvDialect dialect) {
    this.buffer = buffer;
    this.dialect = dialect;
    nullText = dialect.csv().nullText();
  }

  @Override
  public ParsedRow parse(int offset) throws IOException {
    if (!input.begin(offset)) {
      return ParsedRow.flawed(Flaw.SIZE);
    }
    Iterator<@Nullable String[]> rows = parser != null ? parser : newParser();
    parser = null;
    @Nullable String[] values;
    try {
      values = rows.next();
    } catch (CsvParseException e) {
      if (!(e.getCause() instanceof CsvParseException)) {
        throw e;
      }
      return ParsedRow.flawed(fields.count == MAX_FIELDS ? Flaw.WIDTH : Flaw.QUOTES);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
    if (input.lines == 1 && !input.exhausted) {
      parser = rows;
      return new ParsedRow(null, values, fields.blank, input.firstBadByte < 0, 1, input.end);
    }
    ParsedRow row = withLineBreaks(offset, values);
    parser = row.lines() == input.lines && !input.exhausted ? rows : null;
    return row;
  }

  @Override
  public int flawedEnd() throws IOException {
    return buffer.lineEnd(0);
  }

  @Override
  public int dropFlawed() throws IOException {
    buffer.dropLine();
    return 1;
  }

  /** Finds the end of a row whose values may span lines, and gives them the file's own breaks. */
  private ParsedRow withLineBreaks(int offset, @Nullable String[] values) throws IOException {
    int lines = 1;
    int end = buffer.lineEnd(offset);
    for (int i = 0; i < values.length; i++) {
      String value = values[i];
      if (value == null || value.indexOf('\n') < 0) {
        continue;
      }
      StringBuilder restored = new StringBuilder(value.length());
      int from = 0;
      for (int to = value.indexOf('\n'); to >= 0; to = value.indexOf('\n', from)) {
        if (++lines > input.lines) {
          return ParsedRow.flawed(Flaw.QUOTES);
        }
        int next = buffer.nextLine(end);
        restored
            .append(value, from, to)
            .append(next - end == 2 ? "\r\n" : buffer.at(end) == '\r' ? "\r" : "\n");
        end = buffer.lineEnd(next);
        from = to + 1;
      }
      values[i] = restored.append(value, from, value.length()).toString();
    }
    boolean decoded = input.firstBadByte < 0 || input.firstBadByte >= end;
    return new ParsedRow(null, values, fields.blank, decoded, lines, end);
  }

  private Iterator<@Nullable String[]> newParser() {
    return CsvReader.builder()
        .fieldSeparator(dialect.delimiter())
        .quoteCharacter(dialect.quote().isEmpty() ? NO_QUOTE : dialect.quote().charAt(0))
        .trimWhitespacesAroundQuotes(dialect.padded())
        .skipEmptyLines(false)
        .allowExtraFields(true)
        .allowMissingFields(true)
        .maxBufferSize(Message.MAX_BYTES + Message.HEAD_BYTES)
        .build(fields, input)
        .iterator();
  }

  /** Gives one row's lines as characters, each ended by LF, and ends at the record limit. */
  private final class LineInput extends Reader {
    private final CharsetDecoder decoder = UTF_8.newDecoder();
    private final CharBuffer chars = CharBuffer.allocate(4096);
    private int position;
    private int end;
    private int lines;
    private int firstBadByte;
    private boolean exhausted;

    boolean begin(int offset) throws IOException {
      chars.limit(0);
      lines = 0;
      firstBadByte = -1;
      exhausted = false;
      return beginLine(offset);
    }

    private boolean beginLine(int offset) throws IOException {
      int lineEnd = buffer.at(offset) < 0 ? ReadBuffer.TOO_LONG : buffer.lineEnd(offset);
      if (lineEnd == ReadBuffer.TOO_LONG) {
        return false;
      }
      position = offset;
      end = lineEnd;
      lines++;
      return true;
    }

    @Override
    public int read(char[] target, int offset, int length) throws IOException {
      if (!chars.hasRemaining()) {
        if (position > end && !beginLine(buffer.nextLine(end))) {
          exhausted = true;
          return -1;
        }
        decode();
      }
      int count = Math.min(length, chars.remaining());
      chars.get(target, offset, count);
      return count;
    }

    private void decode() {
      ByteBuffer bytes = buffer.view(position, end);
      chars.clear();
      while (decoder.reset().decode(bytes, chars, true).isError() && chars.hasRemaining()) {
        firstBadByte = firstBadByte < 0 ? end - bytes.remaining() : firstBadByte;
        bytes.get();
        chars.put('?');
      }
      position = end - bytes.remaining();
      if (position == end && chars.hasRemaining()) {
        chars.put('\n');
        position++;
      }
      chars.flip();
    }

    @Override
    public void close() {}
  }

  /** Collects one row's values. */
  private final class FieldCollector extends AbstractBaseCsvCallbackHandler<@Nullable String[]> {
    private @Nullable String[] values = new String[16];
    private int count;
    private boolean blank;

    @Override
    protected void handleBegin(long line) {
      count = 0;
      blank = true;
    }

    @Override
    protected void handleField(int index, char[] chars, int offset, int length, boolean quoted) {
      if (count == MAX_FIELDS) {
        throw new CsvParseException("Too many fields");
      }
      if (count == values.length) {
        values = Arrays.copyOf(values, count * 2);
      }
      int pad =
          dialect.padded() && !quoted && index > 0 && length > 0 && chars[offset] == ' ' ? 1 : 0;
      String value = new String(chars, offset + pad, length - pad);
      blank = blank && !quoted && value.isBlank();
      values[count++] = !quoted && value.equals(nullText) ? null : value;
    }

    @Override
    protected @Nullable String[] buildRecord() {
      return Arrays.copyOf(values, count);
    }
  }
}
