package dev.plumline.jobfile.datax;

import dev.plumline.config.DatePattern;
import dev.plumline.db.Sql;
import dev.plumline.jobfile.sections.SourceSection;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Locations;
import dev.plumline.jobfile.syntax.SettingTypes;
import dev.plumline.source.file.FileInput;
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
record DataxFileReader(Parameters reader, Translation translation, DataxColumns columns) {

  void txtfile() {
    files("fieldDelimiter");
    Optional<ConfigNode> skipHeader = reader.find("skipHeader").filter(SettingTypes::bool);
    skipHeader.ifPresent(skip -> translation.put(SourceSection.SKIP_ROWS, skip, "1"));
    Optional<ConfigNode> nullText = reader.verbatim("nullFormat");
    if (nullText.isPresent()) {
      translation.put(SourceSection.NULL_TEXT, nullText.get());
    } else {
      translation.note(
          reader.node(),
          "has no nullFormat, so no text is null, not even \\N: null-text is the delimiter, which no field can be");
      String delimiter = SettingTypes.delimiter(delimiter("fieldDelimiter"));
      translation.put(SourceSection.NULL_TEXT, reader.node(), delimiter);
    }
    var formats = new TreeMap<>(Map.of("csv", true, "text", true));
    reader.find("fileFormat").ifPresent(format -> SettingTypes.oneOf(format, formats));
    reader.withoutEffect(DataxJob.TUNING, "bufferSize");
    reader.within("csvReaderConfig", DataxFileReader::dialect);
    var named = reader.find("column").filter(list -> !DataxColumns.isStar(list.items()));
    named.ifPresent(list -> pick(list, nullText.map(ConfigNode::text)));
  }

  private static void dialect(Parameters dialect) {
    dialect.withoutEffect("a record may have 16 MiB", "safetySwitch");
    for (String key : List.of("skipEmptyRecords", "useTextQualifier")) {
      Optional<ConfigNode> off = dialect.find(key).filter(value -> !SettingTypes.bool(value));
      if (off.isPresent()) {
        throw Parameters.cannotHonour(
            off.get(), "Plumline always reads quotes and skips empty rows, so remove it");
      }
    }
  }

  void csv() {
    files("delimiter");
    reader.copy("nullFormat", SourceSection.NULL_TEXT);
    reader.copy(
        "startRow",
        SourceSection.SKIP_ROWS,
        row -> Integer.toString(Math.max(0, SettingTypes.atLeast(0).apply(row) - 1)));
    reader.refuse("remove it, and take the comment lines out of the files", "comment");
    for (ConfigNode entry : reader.list("column")) {
      Parameters column = reader.open(entry);
      int position = SettingTypes.atLeast(1).apply(column.need("index")) - 1;
      dateFormat(column).ifPresent(format -> columns.dateFormat(position, format));
      column.close();
    }
  }

  private void files(String delimiterKey) {
    ConfigNode paths = reader.need("path");
    translation.put(SourceSection.TYPE, paths, "file");
    translation.put(SourceSection.FORMAT, paths, "csv");
    translation.put(SourceSection.HEADER, paths, "false");
    List<ConfigNode> resolved =
        paths.items().stream()
            .map(path -> Translation.literal(path, Locations.resolve(path)))
            .toList();
    translation.putList(FileInput.PATH, paths, resolved);
    translation.put(SourceSection.DELIMITER, delimiter(delimiterKey));
    reader.copy("encoding", FileInput.ENCODING);
    Optional<ConfigNode> compress = reader.find("compress");
    boolean otherExtension =
        paths.items().stream().anyMatch(path -> path.text().matches(".*\\.(?!gz$)\\w+"));
    if (compress.isPresent() && (!compress.get().text().matches("(?i)gz|gzip") || otherExtension)) {
      throw Parameters.cannotHonour(
          compress.get(),
          "only gzip files whose names end in .gz are unpacked, so repack or rename them");
    }
  }

  private ConfigNode delimiter(String key) {
    return reader.find(key).orElse(Translation.literal(reader.node(), ","));
  }

  private void pick(ConfigNode list, Optional<String> nullText) {
    columns.expect(list);
    List<ConfigNode> picked = new ArrayList<>();
    for (int position = 0; position < list.items().size(); position++) {
      Parameters column = reader.open(list.items().get(position));
      Optional<ConfigNode> index = column.find("index");
      Optional<ConfigNode> value = column.verbatim("value");
      Optional<ConfigNode> format = dateFormat(column);
      column.close();
      if (index.isPresent() == value.isPresent()) {
        throw column.node().error("needs either index or value");
      }
      if (value.isPresent()) {
        boolean isNull = value.map(ConfigNode::text).equals(nullText);
        columns.constant(position, value.get(), isNull ? "NULL" : constant(value.get(), format));
      } else {
        picked.add(index.get());
        if (format.isPresent()) {
          columns.dateFormat(position, format.get());
        }
      }
    }
    if (picked.isEmpty()) {
      throw list.error("holds only constants; take at least one field by its index");
    }
    translation.putList(SourceSection.PICK, list, picked);
  }

  /** The column's pattern, if it is a date. Any other type is left to the target's column. */
  private Optional<ConfigNode> dateFormat(Parameters column) {
    ConfigNode type = column.find("type").orElse(null);
    if (type != null && !type.text().matches("(?i)date|time")) {
      if (!type.text().matches("(?i)string|long|double|boolean|bool|bigInt|decimal")) {
        throw type.isNot(
            "one of string, long, double, boolean, date, or go-etl's bool, bigInt, decimal, time");
      }
      column.withoutEffect("the column is no date", "format");
      return Optional.empty();
    }
    Optional<ConfigNode> written = column.find("format");
    return written.map(format -> Translation.literal(format, javaPattern(format.text())));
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

  private static String constant(ConfigNode value, Optional<ConfigNode> format) {
    return Sql.literal(format.map(pattern -> isoDate(value, pattern)).orElse(value.text()));
  }

  private static String isoDate(ConfigNode value, ConfigNode pattern) {
    try {
      DatePattern checked = new DatePattern(SettingTypes.datePattern(pattern));
      var format = checked.appendTo(new DateTimeFormatterBuilder()).toFormatter(Locale.ENGLISH);
      String text = value.text();
      return format
          .parseBest(
              text, OffsetDateTime::from, LocalDateTime::from, LocalDate::from, LocalTime::from)
          .toString();
    } catch (DateTimeException e) {
      throw value.isNot("a date in the format " + pattern.written());
    }
  }
}
