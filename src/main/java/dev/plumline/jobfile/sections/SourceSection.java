package dev.plumline.jobfile.sections;

import static dev.plumline.jobfile.syntax.SettingTypes.atLeast;
import static dev.plumline.jobfile.syntax.SettingTypes.choice;
import static dev.plumline.jobfile.syntax.SettingTypes.listOf;

import dev.plumline.config.SourceSpec;
import dev.plumline.config.SourceSpec.Csv;
import dev.plumline.decode.Formats;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.csv.CsvRows;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.Section;
import dev.plumline.jobfile.syntax.SettingTypes;
import dev.plumline.source.SourceType;
import dev.plumline.source.file.FileInput;
import dev.plumline.source.jdbc.JdbcInput;
import dev.plumline.source.kafka.KafkaInput;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads {@code source}. */
public final class SourceSection {
  /** The kinds of source. A new one is registered here. */
  private static final List<SourceType> TYPES =
      List.of(FileInput.TYPE, KafkaInput.TYPE, JdbcInput.TYPE);

  public static final Option<SourceType> TYPE =
      Option.of("source.type", SourceSection::type, "file");
  public static final Option<SourceFormat> FORMAT =
      Option.of("source.format", node -> SettingTypes.oneOf(node, Formats.byName()), "json");
  public static final Option<ZoneId> TIME_ZONE =
      Option.of("source.time-zone", SettingTypes::zone, "UTC");
  public static final Option<List<String>> DATE_FORMAT =
      Option.of("source.date-format", listOf(SettingTypes::datePattern));
  public static final Option<String> DELIMITER =
      Option.of("source.csv.delimiter", SettingTypes::delimiter);
  private static final Option<String> QUOTE = Option.of("source.csv.quote", SourceSection::mark);
  private static final Option<String> ESCAPE = Option.of("source.csv.escape", SourceSection::mark);
  public static final Option<Boolean> HEADER =
      Option.of("source.csv.header", SettingTypes::bool, "true");
  public static final Option<String> NULL_TEXT =
      Option.verbatim("source.csv.null-text", ConfigNode::text, "");
  private static final Option<Boolean> DECIMAL_COMMA =
      Option.of("source.csv.decimal-comma", SettingTypes::bool, "false");
  public static final Option<Integer> SKIP_ROWS =
      Option.of("source.csv.skip-rows", atLeast(0), "0");
  public static final Option<List<Integer>> PICK = Option.of("source.csv.pick", listOf(atLeast(0)));
  private static final Option<SourceSpec.Decimals> DECIMALS =
      Option.of("source.debezium.decimals", choice(SourceSpec.Decimals.class));
  private static final Option<SourceSpec.Binary> BINARY =
      Option.of("source.debezium.binary", choice(SourceSpec.Binary.class));

  private SourceSection() {}

  static List<Option<?>> options() {
    Set<Option<?>> options = new LinkedHashSet<>(List.of(TYPE, FORMAT, TIME_ZONE, DATE_FORMAT));
    TYPES.forEach(type -> options.addAll(type.options()));
    options.addAll(Option.declaredIn(SourceSection.class));
    options.addAll(Option.declaredIn(RegistrySection.class));
    return List.copyOf(options);
  }

  private static SourceType type(ConfigNode node) {
    Map<String, SourceType> named = new LinkedHashMap<>();
    TYPES.forEach(type -> named.put(type.name(), type));
    return SettingTypes.oneOf(node, named);
  }

  private static SourceSpec.Input input(Section source) {
    SourceType type = source.get(TYPE);
    for (SourceType other : TYPES) {
      for (Option<?> option : other.options()) {
        if (source.has(option) && !type.options().contains(option)) {
          String problem = "does not apply to a %s source; remove it, or set source.type: %s";
          throw source.error(option, problem.formatted(type.name(), other.name()));
        }
      }
    }
    return type.reader().apply(source, source.get(TIME_ZONE));
  }

  static SourceSpec read(Section source) {
    SourceSpec.Input input = input(source);
    if (input.isQuery()) {
      source.refuse("does not apply to a " + input.type() + " source", FORMAT);
    }
    SourceFormat format = input.isQuery() ? CsvRows.FORMAT : source.get(FORMAT);
    if (format.has(Trait.REGISTRY) && format.has(Trait.CDC) && input.readsFiles()) {
      throw source.error(FORMAT, format.name() + " reads only Kafka; set source.type: kafka");
    }
    Section csv = source.section("source.csv");
    if (!format.has(Trait.CSV) || input.isQuery()) {
      String reason = "applies only to source.format: csv";
      csv.refuse(
          reason, DELIMITER, QUOTE, ESCAPE, HEADER, NULL_TEXT, DECIMAL_COMMA, SKIP_ROWS, PICK);
    }
    Section debezium = source.section("source.debezium");
    if (!format.has(Trait.DEBEZIUM)) {
      debezium.refuse(
          "applies only to source.format: debezium-json, debezium-flat-json and debezium-avro",
          DECIMALS,
          BINARY);
    }
    return new SourceSpec(
        input,
        format.name(),
        format.has(Trait.CDC),
        // Debezium names a key only in the key of a Kafka message.
        input.readsFiles()
            ? format.has(Trait.CDC) && !format.has(Trait.DEBEZIUM)
            : !input.isQuery(),
        source.get(TIME_ZONE),
        source.list(DATE_FORMAT),
        csv(csv),
        new SourceSpec.Debezium(debezium.orNull(DECIMALS), debezium.orNull(BINARY)),
        RegistrySection.read(source, format.has(Trait.REGISTRY) && !input.readsFiles()));
  }

  private static String mark(ConfigNode node) {
    if (!node.text().matches("[\\p{Punct}\\p{Cntrl}&&[^\\t\\r\\n]]?")) {
      throw node.isNot("one ASCII punctuation or control character, such as '\\', or '' for none");
    }
    return node.text();
  }

  private static Csv csv(Section csv) {
    if (csv.get(HEADER) && !csv.list(PICK).isEmpty()) {
      throw csv.error(
          PICK,
          "takes fields by their place; set header: false, and skip-rows: 1 to pass over a header");
    }
    String delimiter = csv.orNull(DELIMITER);
    for (Option<String> option : List.of(QUOTE, ESCAPE)) {
      String mark = csv.find(option).orElse("");
      if (delimiter != null && !mark.isEmpty() && delimiter.contains(mark)) {
        throw csv.error(option, "is part of source.csv.delimiter; choose another character");
      }
    }
    // To escape a quote with a quote is to double it.
    String quote = csv.find(QUOTE).orElse("\"");
    String escape =
        csv.find(ESCAPE).filter(mark -> !mark.isEmpty() && !mark.equals(quote)).orElse(null);
    return new Csv(
        delimiter,
        csv.orNull(QUOTE),
        escape,
        csv.get(HEADER),
        escape == null || csv.has(NULL_TEXT) ? csv.get(NULL_TEXT) : escape + "N",
        csv.get(DECIMAL_COMMA),
        csv.get(SKIP_ROWS),
        csv.list(PICK));
  }
}
