package dev.plumline.format.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.plumline.config.SourceSpec;
import dev.plumline.format.InputFile.Taker;
import dev.plumline.format.InputFile.Wanted;
import dev.plumline.format.csv.RowParser.ParsedRow;
import dev.plumline.format.text.ReadBuffer;
import dev.plumline.format.text.TextFile;
import dev.plumline.message.Utf8Check;
import dev.plumline.schema.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The row that names a CSV file's fields, and the dialect in which it does.
 *
 * @param names without the empty cells at the row's end
 * @param linesAbove the lines of titles and blanks before it
 */
record CsvHeader(CsvDialect dialect, List<String> names, int linesAbove) {
  private static final int SEARCHED_LINES = 1000;

  /**
   * Looks through the start of the buffer, and drops nothing.
   *
   * @param given the delimiter, if it is known
   * @return null if there are only empty rows
   */
  static @Nullable CsvHeader find(
      TextFile file, SourceSpec.Csv csv, @Nullable String given, List<Wanted> tables)
      throws IOException {
    ReadBuffer buffer = file.buffer;
    Map<CsvDialect, RowParser> parsers = new LinkedHashMap<>();
    for (CsvDialect dialect : candidates(csv, given)) {
      parsers.put(dialect, dialect.parser(buffer));
    }
    boolean anyNames =
        tables.stream().allMatch(table -> table.taker() != Taker.KNOWN && table.key().isEmpty());
    int titles = anyNames ? CsvTitles.count(buffer, parsers.values()) : 0;
    byte[] firstRow = null;
    int offset = 0;
    for (int line = 0; line < SEARCHED_LINES && buffer.at(offset) >= 0; line++) {
      CsvHeader best = null;
      List<String> bestNamed = List.of();
      boolean blank = false;
      for (Map.Entry<CsvDialect, RowParser> entry : parsers.entrySet()) {
        ParsedRow row = entry.getValue().parse(offset);
        blank |= row.blank();
        List<String> cells = cells(row);
        for (Wanted table : tables) {
          List<String> named = namedBy(cells, table);
          if (line >= titles && named.size() > bestNamed.size()) {
            if (!row.decoded() && table.taker() != Taker.POSSIBLE) {
              throw file.refusal("its header " + file.encodingAdvice());
            }
            CsvDialect dialect = entry.getKey();
            boolean padded = dialect.padded() || (given == null && isPadded(cells));
            CsvDialect found = new CsvDialect(csv, dialect.delimiter(), padded);
            best =
                new CsvHeader(
                    found,
                    names(padded ? cells.stream().map(String::strip).toList() : cells),
                    line);
            bestNamed = named;
          }
        }
      }
      if (best != null) {
        refuseRepeats(file, best.names(), bestNamed);
        return best;
      }
      int end = buffer.lineEnd(offset);
      if (firstRow == null && !blank) {
        firstRow = buffer.copy(offset, end == ReadBuffer.TOO_LONG ? offset : end);
      }
      if (end == ReadBuffer.TOO_LONG) {
        break;
      }
      offset = buffer.nextLine(end);
    }
    if (firstRow == null && buffer.at(offset) < 0) {
      return null;
    }
    throw file.refusal(missing(file, tables, firstRow == null ? new byte[0] : firstRow));
  }

  /** The fields that these cells name, with any repeats; none unless the key is among them. */
  private static List<String> namedBy(List<String> cells, Wanted table) {
    if (table.taker() != Taker.KNOWN) {
      Stream<String> all = cells.stream().filter(cell -> !cell.isBlank());
      return table.key().stream().allMatch(name -> Names.indexOf(cells, name) >= 0)
          ? (table.taker() == Taker.NEW ? all : all.distinct()).toList()
          : List.of();
    }
    List<String> named =
        cells.stream()
            .map(cell -> Names.indexOf(table.fields(), cell))
            .filter(place -> place >= 0)
            .map(table.fields()::get)
            .toList();
    return named.containsAll(table.key()) ? named : List.of();
  }

  private static String describe(Wanted table) {
    return table.key().isEmpty()
        ? "any of " + table.fields().stream().limit(8).collect(joining(", "))
        : String.join(" and ", table.key());
  }

  /** In order of preference, which decides for a file of one column. */
  private static List<CsvDialect> candidates(SourceSpec.Csv csv, @Nullable String given) {
    if (given != null) {
      return List.of(new CsvDialect(csv, given, false));
    }
    List<String> delimiters =
        csv.decimalComma() ? List.of(";", ",", "\t", "|") : List.of(",", ";", "\t", "|");
    List<CsvDialect> dialects = new ArrayList<>();
    delimiters.forEach(delimiter -> dialects.add(new CsvDialect(csv, delimiter, false)));
    // These win only where quotes follow the spaces, as in: "id", "name"
    dialects.add(new CsvDialect(csv, ",", true));
    dialects.add(new CsvDialect(csv, ";", true));
    return dialects.stream().filter(CsvDialect::usable).toList();
  }

  static List<String> cells(ParsedRow row) {
    List<String> cells = new ArrayList<>();
    for (String value : row.values()) {
      cells.add(value == null ? "" : value);
    }
    while (!cells.isEmpty() && cells.get(cells.size() - 1).isBlank()) {
      cells.remove(cells.size() - 1);
    }
    return cells;
  }

  private static boolean isPadded(List<String> cells) {
    return cells.size() > 1 && cells.stream().skip(1).allMatch(cell -> cell.startsWith(" "));
  }

  private static List<String> names(List<String> cells) {
    return IntStream.range(0, cells.size())
        .mapToObj(i -> cells.get(i).isBlank() ? "(field " + (i + 1) + ")" : cells.get(i))
        .toList();
  }

  /** Of several cells for one column, one alone must have its exact name. */
  private static void refuseRepeats(TextFile file, List<String> cells, List<String> named)
      throws IOException {
    for (String name : named) {
      if (Collections.frequency(named, name) > 1 && Collections.frequency(cells, name) != 1) {
        throw file.refusal("its header names " + name + " twice; rename or remove one of the two");
      }
    }
  }

  private static String missing(TextFile file, List<Wanted> tables, byte[] firstRow) {
    String text = new String(firstRow, UTF_8);
    if (text.indexOf('\0') >= 0 || !Utf8Check.isValid(firstRow)) {
      return "no header was found, and its first row " + file.encodingAdvice();
    }
    return """
        no header was found: none of its first %d lines names %s.
        Its first row is: %s
        Set source.csv.delimiter, map the names with fields, or set source.csv.header: false"""
        .formatted(
            SEARCHED_LINES,
            tables.stream().limit(5).map(CsvHeader::describe).collect(joining(", or ")),
            text.length() > 200 ? text.substring(0, 200) + "..." : text);
  }
}
