package dev.plumline.config;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatterBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Translates DataX's {@code txtfilereader} and go-etl's {@code csvreader} into a CSV source. */
final class DataxFileReader {
  private final Parameters reader;
  private final Draft draft;
  private final DataxColumns columns;

  DataxFileReader(Parameters reader, Draft draft, DataxColumns columns) {
    this.reader = reader;
    this.draft = draft;
    this.columns = columns;
  }

  void txtfile() {
    files("fieldDelimiter");
    reader
        .find("skipHeader")
        .filter(Values::bool)
        .ifPresent(skip -> draft.put(Options.SKIP_ROWS, skip, "1"));
    Optional<Node> nullText = reader.verbatim("nullFormat");
    if (nullText.isEmpty()) {
      draft.note(
          reader.node(),
          "has no nullFormat, so no text is null, not even \\N: null-text is the delimiter, which no field can be");
    }
    draft.put(
        Options.NULL_TEXT,
        nullText.orElseGet(
            () -> Draft.literal(reader.node(), Values.delimiter(delimiter("fieldDelimiter")))));
    reader
        .find("fileFormat")
        .ifPresent(
            format -> Values.oneOf(format, new TreeMap<>(Map.of("csv", true, "text", true))));
    reader.withoutEffect(DataxJob.TUNING, "bufferSize");
    reader.within(
        "csvReaderConfig",
        dialect -> {
          dialect.withoutEffect("a record may have 16 MiB", "safetySwitch");
          for (String key : List.of("skipEmptyRecords", "useTextQualifier")) {
            Optional<Node> off = dialect.find(key).filter(value -> !Values.bool(value));
            if (off.isPresent()) {
              throw Parameters.cannotHonour(
                  off.get(), "Plumline always reads quotes and skips empty rows, so remove it");
            }
          }
        });
    reader
        .find("column")
        .filter(list -> !DataxColumns.isStar(list.items()))
        .ifPresent(list -> pick(list, nullText.map(Node::text)));
  }

  void csv() {
    files("delimiter");
    reader.copy("nullFormat", Options.NULL_TEXT);
    reader
        .find("startRow")
        .ifPresent(
            row ->
                draft.put(
                    Options.SKIP_ROWS,
                    row,
                    Integer.toString(Math.max(0, Values.atLeast(0).apply(row) - 1))));
    reader.refuse("remove it, and take the comment lines out of the files", "comment");
    for (Node entry : reader.list("column")) {
      Parameters.read(
          entry,
          draft,
          column -> {
            int position = Values.atLeast(1).apply(column.need("index")) - 1;
            dateFormat(column)
                .ifPresent(format -> columns.dateFormat(position, format, format.text()));
          });
    }
  }

  private void files(String delimiterKey) {
    Node paths = reader.need("path");
    draft.put(Options.TYPE, paths, "file");
    draft.put(Options.FORMAT, paths, "csv");
    draft.put(Options.HEADER, paths, "false");
    draft.putList(
        Options.PATH,
        paths,
        paths.items().stream().map(path -> Draft.literal(path, Locations.resolve(path))).toList());
    draft.put(Options.DELIMITER, delimiter(delimiterKey));
    reader.copy("encoding", Options.ENCODING);
    Optional<Node> compress = reader.find("compress");
    boolean otherExtension =
        paths.items().stream().anyMatch(path -> path.text().matches(".*\\.(?!gz$)\\w+"));
    if (compress.isPresent() && (!compress.get().text().matches("(?i)gz|gzip") || otherExtension)) {
      throw Parameters.cannotHonour(
          compress.get(),
          "only gzip files whose names end in .gz are unpacked, so repack or rename them");
    }
  }

  private Node delimiter(String key) {
    return reader.find(key).orElse(Draft.literal(reader.node(), ","));
  }

  private void pick(Node list, Optional<String> nullText) {
    columns.expect(list);
    List<Node> picked = new ArrayList<>();
    for (int position = 0; position < list.items().size(); position++) {
      Parameters column = new Parameters(list.items().get(position), draft);
      Optional<Node> index = column.find("index");
      Optional<Node> value = column.verbatim("value");
      Optional<Node> format = dateFormat(column);
      column.close();
      if (index.isPresent() == value.isPresent()) {
        throw column.node().error("needs either index or value");
      }
      if (value.isPresent()) {
        columns.constant(
            position,
            value.get(),
            value.map(Node::text).equals(nullText) ? "NULL" : constant(value.get(), format));
      } else {
        picked.add(index.get());
        if (format.isPresent()) {
          columns.dateFormat(position, format.get(), format.get().text());
        }
      }
    }
    if (picked.isEmpty()) {
      throw list.error("holds only constants; take at least one field by its index");
    }
    draft.putList(Options.PICK, list, picked);
  }

  /** The column's pattern, if it is a date. Any other type is left to the target's column. */
  private Optional<Node> dateFormat(Parameters column) {
    Optional<Node> type = column.find("type");
    if (type.isPresent()
        && !type.get()
            .text()
            .matches("(?i)string|long|double|boolean|date|bool|bigInt|decimal|time")) {
      throw type.get()
          .isNot(
              "one of string, long, double, boolean, date, or go-etl's bool, bigInt, decimal, time");
    }
    if (type.isPresent() && !type.get().text().matches("(?i)date|time")) {
      column.withoutEffect("the column is no date", "format");
      return Optional.empty();
    }
    return column.find("format").map(format -> Draft.literal(format, javaPattern(format.text())));
  }

  /** Those tools take {@code YYYY} for the year, and {@code hh} with no am or pm for the hour. */
  private static String javaPattern(String pattern) {
    String[] parts = pattern.split("'", -1);
    boolean halfDays = pattern.replaceAll("'[^']*'", "").contains("a");
    for (int unquoted = 0; unquoted < parts.length; unquoted += 2) {
      parts[unquoted] = parts[unquoted].replace('Y', 'y').replace('h', halfDays ? 'h' : 'H');
    }
    return String.join("'", parts);
  }

  private static String constant(Node value, Optional<Node> format) {
    String text = format.map(pattern -> isoDate(value, pattern)).orElse(value.text());
    return (text.contains("\\") ? "E'" : "'") + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  private static String isoDate(Node value, Node pattern) {
    try {
      return new DatePattern(Values.datePattern(pattern))
          .appendTo(new DateTimeFormatterBuilder())
          .toFormatter(Locale.ENGLISH)
          .parseBest(
              value.text(),
              OffsetDateTime::from,
              LocalDateTime::from,
              LocalDate::from,
              LocalTime::from)
          .toString();
    } catch (DateTimeException e) {
      throw value.isNot("a date in the format " + pattern.written());
    }
  }
}
