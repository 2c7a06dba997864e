package dev.plumline.format.csv;

import dev.plumline.config.SourceSpec;
import dev.plumline.format.MessageReader;
import dev.plumline.format.csv.CsvParser.Dialect;
import dev.plumline.format.csv.CsvParser.Row;
import dev.plumline.format.text.ReadBuffer;
import dev.plumline.format.text.TextFile;
import dev.plumline.message.Message;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a CSV file into rows. Where quotes go wrong, the row's first line is refused and reading
 * goes on at the next.
 */
public final class CsvRows implements MessageReader {
  private final TextFile file;
  private final ReadBuffer window;
  private CsvParser parser;
  private List<String> names = List.of();
  private long line = 1;

  /** Reads up to the first row of data. With no tables to look for, there is no header. */
  public CsvRows(
      TextFile file, ReadBuffer window, SourceSpec.Csv csv, List<CsvHeader.Wanted> tables)
      throws IOException {
    this.file = file;
    this.window = window;
    String announced = announcedDelimiter(window);
    String delimiter = csv.delimiter() != null ? csv.delimiter() : announced;
    parser =
        new CsvParser(
            window, new Dialect(delimiter == null ? "," : delimiter, false, csv.nullText()));
    int skipped = Math.max(csv.skipRows(), announced == null ? 0 : 1);
    for (int i = 0; i < skipped && window.at(0) >= 0; i++) {
      drop(parser.parse(0));
    }
    CsvHeader header =
        tables.isEmpty() ? null : CsvHeader.find(file, window, csv, delimiter, tables);
    if (header != null) {
      dropLines(header.linesAbove());
      names = header.names();
      parser = new CsvParser(window, header.dialect());
      drop(parser.parse(0));
    } else if (!tables.isEmpty()) {
      while (window.at(0) >= 0) {
        window.dropLine();
      }
    }
  }

  /** The delimiter in a first line such as {@code sep=;}, which Excel understands. */
  private static @Nullable String announcedDelimiter(ReadBuffer window) throws IOException {
    return window.startsWith('s', 'e', 'p', '=')
            && window.lineEnd(0) == 5
            && window.at(4) < 0x80
            && window.at(4) != '"'
        ? Character.toString(window.at(4))
        : null;
  }

  @Override
  public @Nullable Message next() throws IOException {
    while (window.at(0) >= 0) {
      Row row = parser.parse(0);
      Message message = row.blank() ? null : message(row);
      drop(row);
      if (message != null) {
        return message;
      }
    }
    return null;
  }

  private Message message(Row row) throws IOException {
    if (row.flaw() != null) {
      return switch (row.flaw()) {
        case SIZE -> file.oversized(line, window.copy(0, ReadBuffer.HEAD_BYTES));
        case WIDTH -> refuseLine("the row has too many fields for any table");
        case QUOTES ->
            refuseLine(
                "a quoted field is not closed within the limit of 16 MiB, or text follows its closing quote; a quote inside quotes is written twice");
      };
    }
    if (!row.decoded()) {
      return file.undecodable(line, window.copy(0, row.end()));
    }
    @Nullable String[] values = row.values();
    if (names.isEmpty() || values.length == names.size()) {
      return fields(row, values);
    }
    boolean surplusIsEmpty =
        values.length > names.size()
            && Arrays.stream(values, names.size(), values.length)
                .allMatch(value -> value == null || value.isBlank());
    if (surplusIsEmpty) {
      return fields(row, Arrays.copyOf(values, names.size()));
    }
    return file.unreadable(
        line,
        "the header has %d fields but the row has %d%s"
            .formatted(
                names.size(),
                values.length,
                values.length > names.size()
                    ? "; a value that holds the delimiter needs quotes"
                    : ""),
        window.copy(0, row.end()));
  }

  private Message fields(Row row, @Nullable String[] values) {
    return new Message.Fields(
        file.place(line), names, values, window.copy(0, row.end()), List.of());
  }

  private Message refuseLine(String reason) throws IOException {
    return file.unreadable(line, reason, window.copy(0, window.lineEnd(0)));
  }

  private void drop(Row row) throws IOException {
    if (row.flaw() != null) {
      dropLines(1);
    } else {
      window.drop(window.nextLine(row.end()));
      line += row.lines();
    }
  }

  private void dropLines(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      window.dropLine();
    }
    line += count;
  }

  @Override
  public void close() throws IOException {
    window.close();
  }
}
