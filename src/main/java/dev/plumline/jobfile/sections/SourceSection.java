package dev.plumline.jobfile.sections;

import static dev.plumline.jobfile.sections.Options.BINARY;
import static dev.plumline.jobfile.sections.Options.BOOTSTRAP_SERVERS;
import static dev.plumline.jobfile.sections.Options.DATE_FORMAT;
import static dev.plumline.jobfile.sections.Options.DECIMALS;
import static dev.plumline.jobfile.sections.Options.DECIMAL_COMMA;
import static dev.plumline.jobfile.sections.Options.DELIMITER;
import static dev.plumline.jobfile.sections.Options.ENCODING;
import static dev.plumline.jobfile.sections.Options.FORMAT;
import static dev.plumline.jobfile.sections.Options.HEADER;
import static dev.plumline.jobfile.sections.Options.NULL_TEXT;
import static dev.plumline.jobfile.sections.Options.PATH;
import static dev.plumline.jobfile.sections.Options.PICK;
import static dev.plumline.jobfile.sections.Options.POSITIONAL;
import static dev.plumline.jobfile.sections.Options.PROPERTIES;
import static dev.plumline.jobfile.sections.Options.QUERY;
import static dev.plumline.jobfile.sections.Options.SESSION_ZONE;
import static dev.plumline.jobfile.sections.Options.SKIP_ROWS;
import static dev.plumline.jobfile.sections.Options.SOURCE_PASSWORD;
import static dev.plumline.jobfile.sections.Options.SOURCE_URL;
import static dev.plumline.jobfile.sections.Options.SOURCE_USERNAME;
import static dev.plumline.jobfile.sections.Options.SPLIT_BY;
import static dev.plumline.jobfile.sections.Options.START;
import static dev.plumline.jobfile.sections.Options.STOP;
import static dev.plumline.jobfile.sections.Options.TABLE;
import static dev.plumline.jobfile.sections.Options.TIME_ZONE;
import static dev.plumline.jobfile.sections.Options.TOPICS;
import static dev.plumline.jobfile.sections.Options.TOPIC_PATTERN;
import static dev.plumline.jobfile.sections.Options.TYPE;
import static dev.plumline.jobfile.sections.Options.WATCH;

import dev.plumline.config.Login;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.SourceSpec.Csv;
import dev.plumline.config.SourceSpec.Format;
import dev.plumline.config.SourceSpec.KafkaInput;
import dev.plumline.config.SourceSpec.KafkaInput.Start;
import dev.plumline.jobfile.sections.Options.SourceType;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.Section;
import dev.plumline.jobfile.syntax.SettingTypes;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;

/** Reads {@code source}. */
final class SourceSection {
  private SourceSection() {}

  static SourceSpec read(Section source) {
    SourceType type = source.get(TYPE);
    refuseUnless(source, SourceType.FILE, PATH, WATCH, ENCODING);
    refuseUnless(
        source,
        SourceType.KAFKA,
        BOOTSTRAP_SERVERS,
        TOPICS,
        TOPIC_PATTERN,
        START,
        STOP,
        PROPERTIES);
    refuseUnless(
        source,
        SourceType.JDBC,
        SOURCE_URL,
        SOURCE_USERNAME,
        SOURCE_PASSWORD,
        QUERY,
        TABLE,
        SPLIT_BY,
        POSITIONAL,
        SESSION_ZONE);
    Format format = type == SourceType.JDBC ? Format.CSV : source.get(FORMAT);
    Section csv = source.section("source.csv");
    if (format != Format.CSV || type == SourceType.JDBC) {
      csv.refuse(
          "applies only to source.format: csv",
          DELIMITER,
          HEADER,
          NULL_TEXT,
          DECIMAL_COMMA,
          SKIP_ROWS,
          PICK);
    }
    Section debezium = source.section("source.debezium");
    if (format != Format.DEBEZIUM_JSON) {
      debezium.refuse("applies only to source.format: debezium-json", DECIMALS, BINARY);
    }
    return new SourceSpec(
        switch (type) {
          case FILE -> files(source);
          case KAFKA -> kafka(source);
          case JDBC -> jdbc(source);
        },
        format,
        source.get(TIME_ZONE),
        source.list(DATE_FORMAT),
        csv(csv),
        new SourceSpec.Debezium(
            debezium.find(DECIMALS).orElse(null), debezium.find(BINARY).orElse(null)));
  }

  private static void refuseUnless(Section source, SourceType owner, Option<?>... options) {
    SourceType type = source.get(TYPE);
    if (type != owner) {
      for (Option<?> option : options) {
        if (source.has(option)) {
          throw source.error(
              option,
              "does not apply to a %s source; remove it, or set source.type: %s"
                  .formatted(SettingTypes.spelling(type), SettingTypes.spelling(owner)));
        }
      }
    }
  }

  private static SourceSpec.Input files(Section source) {
    return new SourceSpec.FileInput(
        atLeastOne(source, PATH), source.find(WATCH).orElse(null), source.get(ENCODING));
  }

  private static SourceSpec.Input kafka(Section source) {
    exactlyOne(source, TOPICS, TOPIC_PATTERN);
    Start start =
        switch (source.get(START).toLowerCase(Locale.ROOT)) {
          case "earliest" -> Start.EARLIEST;
          case "latest" -> Start.LATEST;
          case "group" -> Start.GROUP;
          default -> Start.TIMESTAMP;
        };
    return new KafkaInput(
        String.join(",", atLeastOne(source, BOOTSTRAP_SERVERS)),
        source.has(TOPICS) ? atLeastOne(source, TOPICS) : List.of(),
        source.find(TOPIC_PATTERN).orElse(null),
        start,
        start == Start.TIMESTAMP
            ? startTime(source.need(START.key()), source.get(TIME_ZONE))
            : null,
        source.find(STOP).isPresent(),
        source.map(PROPERTIES));
  }

  private static Instant startTime(ConfigNode node, ZoneId zone) {
    String text = node.text().strip().replace(' ', 'T');
    // Fewer digits are more likely seconds, an offset or a date than a time before 2001.
    if (text.matches("\\d{13}")) {
      return Instant.ofEpochMilli(Long.parseLong(text));
    }
    try {
      if (!text.contains("T")) {
        return LocalDate.parse(text).atStartOfDay(zone).toInstant();
      }
      var time =
          DateTimeFormatter.ISO_DATE_TIME.parseBest(text, ZonedDateTime::from, LocalDateTime::from);
      return Instant.from(time instanceof LocalDateTime local ? local.atZone(zone) : time);
    } catch (DateTimeException e) {
      throw node.isNot(
          "earliest, latest, group, a time such as 2026-01-31T08:00:00Z, or epoch milliseconds");
    }
  }

  private static SourceSpec.Input jdbc(Section source) {
    source.refuse("does not apply to a jdbc source", FORMAT);
    exactlyOne(source, QUERY, TABLE);
    if (!SourceSpec.JdbcInput.isMysql(source.need(SOURCE_URL.key()).text())) {
      source.refuse("applies only to MySQL and MariaDB", SESSION_ZONE);
    }
    return new SourceSpec.JdbcInput(
        new Login(
            source.get(SOURCE_URL),
            source.find(SOURCE_USERNAME).orElse(null),
            source.find(SOURCE_PASSWORD).orElse(null)),
        source.has(QUERY)
            ? atLeastOne(source, QUERY)
            : atLeastOne(source, TABLE).stream().map(table -> "SELECT * FROM " + table).toList(),
        source.find(SPLIT_BY).orElse(null),
        source.get(POSITIONAL),
        source.get(SESSION_ZONE));
  }

  private static Csv csv(Section csv) {
    if (csv.get(HEADER) && !csv.list(PICK).isEmpty()) {
      throw csv.error(
          PICK,
          "takes fields by their place; set header: false, and skip-rows: 1 to pass over a header");
    }
    return new Csv(
        csv.find(DELIMITER).orElse(null),
        csv.get(HEADER),
        csv.get(NULL_TEXT),
        csv.get(DECIMAL_COMMA),
        csv.get(SKIP_ROWS),
        csv.list(PICK));
  }

  private static List<String> atLeastOne(Section source, Option<List<String>> option) {
    List<String> values = source.get(option);
    if (values.isEmpty()) {
      throw source.error(option, "is an empty list; give at least one");
    }
    return values;
  }

  private static void exactlyOne(Section source, Option<?> first, Option<?> second) {
    if (source.has(first) == source.has(second)) {
      throw source
          .node()
          .error(
              "needs either "
                  + first.key()
                  + " or "
                  + second.key()
                  + (source.has(first) ? ", not both" : ""));
    }
  }
}
