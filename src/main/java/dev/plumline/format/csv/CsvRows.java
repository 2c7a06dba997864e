package dev.plumline.format.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.config.SourceSpec;
import dev.plumline.format.InputFile;
import dev.plumline.format.MessageReader;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.csv.RowParser.ParsedRow;
import dev.plumline.format.json.PlainJson;
import dev.plumline.format.text.ReadBuffer;
import dev.plumline.format.text.TextFile;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Message;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a CSV file into rows. Where quotes go wrong, the row's first line is refused and reading
 * goes on at the next.
 */
public final class CsvRows implements MessageReader {
  public static final SourceFormat FORMAT =
      new SourceFormat("csv", Set.of(Trait.CSV), CsvRows::new, source -> new PlainJson());

  private final TextFile file;
  private final ReadBuffer buffer;

  /** Whether an empty line is a row: escaped rows of one field write the empty text so. */
  private final boolean emptyLinesCount;

  private RowParser parser;
  private @Nullable PlainRows plain;
  private List<String> names = List.of();
  private long line = 1;

  /** Reads up to the first row of data. With no tables to look for, there is no header. */
  private CsvRows(InputStream content, InputFile input) throws IOException {
    file = new TextFile(content, input);
    buffer = file.buffer;
    SourceSpec.Csv csv = input.source().csv();
    List<InputFile.Wanted> tables = csv.header() ? input.wanted() : List.of();
    String announced = announcedDelimiter(buffer);
    String delimiter = csv.delimiter() != null ? csv.delimiter() : announced;
    CsvDialect dialect = new CsvDialect(csv, delimiter == null ? "," : delimiter, false);
    if (!dialect.usable()) {
      throw file.refusal("its delimiter is also its quote or escape; set source.csv.delimiter");
    }
    parser = dialect.parser(buffer);
    int skipped = Math.max(csv.skipRows(), announced == null ? 0 : 1);
    for (int i = 0; i < skipped && buffer.at(0) >= 0; i++) {
      drop(parser.parse(0));
    }
    CsvHeader header = tables.isEmpty() ? null : CsvHeader.find(file, csv, delimiter, tables);
    if (header != null) {
      dropLines(header.linesAbove());
      names = header.names();
      dialect = header.dialect();
      parser = dialect.parser(buffer);
      drop(parser.parse(0));
    } else if (!tables.isEmpty()) {
      while (buffer.at(0) >= 0) {
        buffer.dropLine();
      }
    } else if (delimiter == null && csv.escape() != null) {
      CsvDialect tabs = new CsvDialect(csv, "\t", false);
      dialect = fits(tabs.parser(buffer).parse(0).values().length, input) ? tabs : dialect;
      parser = dialect.parser(buffer);
    }
    parser = parser.belowHeading();
    file.header = new Message.Header(names, dialect.delimiter(), dialect.padded(), List.of());
    plain = PlainRows.of(dialect, names.size());
    emptyLinesCount = csv.escape() != null && (header == null ? fits(1, input) : names.size() == 1);
  }

  private CsvRows(InputStream content, InputFile input, Message.Header header) throws IOException {
    file = new TextFile(content, input);
    buffer = file.buffer;
    parser =
        new CsvDialect(input.source().csv(), header.delimiter(), header.padded()).parser(buffer);
    names = header.names();
    emptyLinesCount = false;
  }

  /** Cuts the record of a reject, which must be one row, as it would be under its header. */
  public static Message reread(
      Message.Place place, Message.Header header, byte[] record, SourceSpec source)
      throws BadRecordException {
    InputFile input = new InputFile(place.topic(), place.file(), UTF_8, source, List.of());
    byte[] line = Arrays.copyOf(record, record.length + 1);
    line[record.length] = '\n';
    try (CsvRows rows = new CsvRows(new ByteArrayInputStream(line), input, header)) {
      ParsedRow first = rows.parser.parse(0);
      Message row = rows.message(first);
      rows.drop(first);
      if (row instanceof Message.Unreadable bad) {
        throw new BadRecordException(bad.reason());
      } else if (rows.next() != null) {
        throw new BadRecordException(
            "the record has more than one row; put a value with a line break in quotes");
      }
      return new Message.Fields(
          place, header.names(), ((Message.Fields) row).values(), record, header.bitStrings());
    } catch (IOException e) {
      throw new BadRecordException(String.valueOf(e.getMessage()));
    }
  }

  /** Whether a row of so many fields, without a header, is what a table takes. */
  private static boolean fits(int fields, InputFile input) {
    List<Integer> pick = input.source().csv().pick();
    return pick.isEmpty()
        ? input.wanted().stream().anyMatch(table -> table.fields().size() == fields)
        : fields > Math.max(1, Collections.max(pick));
  }

  /** The delimiter in a first line such as {@code sep=;}, which Excel understands. */
  private static @Nullable String announcedDelimiter(ReadBuffer buffer) throws IOException {
    return buffer.startsWith('s', 'e', 'p', '=')
            && buffer.lineEnd(0) == 5
            && buffer.at(4) < 0x80
            && buffer.at(4) != '"'
        ? Character.toString(buffer.at(4))
        : null;
  }

  @Override
  public @Nullable Message next() throws IOException {
    while (buffer.at(0) >= 0) {
      Message ordinary = plain == null ? null : plainRow(plain);
      if (ordinary != null) {
        return ordinary;
      }
      ParsedRow row = parser.parse(0);
      boolean skipped = row.blank() && !(emptyLinesCount && row.values().length == 1);
      Message message = skipped ? null : message(row);
      drop(row);
      if (message != null) {
        return message;
      }
    }
    return null;
  }

  private @Nullable Message plainRow(PlainRows rows) throws IOException {
    int end = buffer.lineEnd(0);
    byte[] text = buffer.copy(0, Math.max(0, end));
    int[] bounds = rows.bounds(text);
    if (bounds == null) {
      return null;
    }
    buffer.drop(buffer.nextLine(end));
    return new Message.Fields(file.place(line++), names, text, bounds);
  }

  private Message message(ParsedRow row) throws IOException {
    if (row.flaw() != null) {
      return switch (row.flaw()) {
        case SIZE -> file.oversized(line, buffer.head());
        case WIDTH -> refuseLine("the row has too many fields for any table");
        case CUT -> refuseLine("the file ends in an escape character, so it was cut short");
        case QUOTES ->
            refuseLine(
                "a quoted field is not closed within the limit of 16 MiB, or text follows its closing quote; a quote inside quotes is written twice, or as source.csv.escape says");
      };
    }
    byte[] text = buffer.copy(0, row.end());
    if (!row.decoded()) {
      return file.undecodable(line, text);
    }
    @Nullable String[] values = row.values();
    int width = names.isEmpty() ? values.length : names.size();
    if (values.length > width
        && Arrays.stream(values, width, values.length)
            .allMatch(value -> value == null || value.isBlank())) {
      values = Arrays.copyOf(values, width);
    }
    if (values.length == width) {
      return new Message.Fields(file.place(line), names, values, text, List.of());
    }
    String hint = values.length > width ? "; a value that holds the delimiter needs quotes" : "";
    String reason = "the header has %d fields but the row has %d%s";
    return file.unreadable(line, reason.formatted(width, values.length, hint), text);
  }

  private Message refuseLine(String reason) throws IOException {
    int end = parser.flawedEnd();
    return end == ReadBuffer.TOO_LONG
        ? file.oversized(line, buffer.head())
        : file.unreadable(line, reason, buffer.copy(0, end));
  }

  private void drop(ParsedRow row) throws IOException {
    if (row.flaw() != null) {
      line += parser.dropFlawed();
    } else {
      buffer.drop(buffer.nextLine(row.end()));
      line += row.lines();
    }
  }

  private void dropLines(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      buffer.dropLine();
    }
    line += count;
  }

  @Override
  public void close() throws IOException {
    buffer.close();
  }
}
