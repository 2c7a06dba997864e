package dev.plumline.jobfile.sections;

import static dev.plumline.jobfile.syntax.SettingTypes.atLeast;
import static dev.plumline.jobfile.syntax.SettingTypes.choice;
import static dev.plumline.jobfile.syntax.SettingTypes.duration;
import static dev.plumline.jobfile.syntax.SettingTypes.listOf;
import static dev.plumline.jobfile.syntax.SettingTypes.mapOf;
import static dev.plumline.jobfile.syntax.SettingTypes.properties;
import static dev.plumline.jobfile.syntax.SettingTypes.whole;

import dev.plumline.config.ExportSpec;
import dev.plumline.config.Secret;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Locations;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.SettingTypes;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Every setting of the job file, with its type and default. docs/reference/job-file.md follows this
 * list.
 */
public final class Options {
  private static final List<Option<?>> ALL = new ArrayList<>();

  /** The kinds of source. */
  enum SourceType {
    FILE,
    KAFKA,
    JDBC
  }

  /** Where a Kafka source can end. */
  enum Stop {
    LATEST
  }

  public static final Option<String> NAME = option("name", SettingTypes::word);
  public static final Option<String> TRACE_ID = option("trace-id", SettingTypes::word);

  public static final Option<SourceType> TYPE =
      option("source.type", choice(SourceType.class), "file");
  public static final Option<SourceSpec.Format> FORMAT =
      option("source.format", choice(SourceSpec.Format.class), "json");
  public static final Option<ZoneId> TIME_ZONE =
      option("source.time-zone", SettingTypes::zone, "UTC");
  public static final Option<List<String>> DATE_FORMAT =
      option("source.date-format", listOf(SettingTypes::datePattern));

  public static final Option<List<String>> PATH = option("source.path", listOf(Locations::resolve));
  static final Option<Duration> WATCH = option("source.watch", node -> duration(node, 1));
  public static final Option<String> ENCODING =
      option("source.encoding", SettingTypes::encoding, "UTF-8");

  public static final Option<String> DELIMITER =
      option("source.csv.delimiter", SettingTypes::delimiter);
  public static final Option<Boolean> HEADER =
      option("source.csv.header", SettingTypes::bool, "true");
  public static final Option<String> NULL_TEXT =
      verbatim("source.csv.null-text", ConfigNode::text, "");
  static final Option<Boolean> DECIMAL_COMMA =
      option("source.csv.decimal-comma", SettingTypes::bool, "false");
  public static final Option<Integer> SKIP_ROWS = option("source.csv.skip-rows", atLeast(0), "0");
  public static final Option<List<Integer>> PICK = option("source.csv.pick", listOf(atLeast(0)));

  static final Option<List<String>> BOOTSTRAP_SERVERS = words("source.bootstrap-servers");
  static final Option<List<String>> TOPICS = words("source.topics");
  static final Option<String> TOPIC_PATTERN = option("source.topic-pattern", SettingTypes::regex);
  static final Option<String> START = option("source.start", SettingTypes::word, "earliest");
  static final Option<Stop> STOP = option("source.stop", choice(Stop.class));
  static final Option<Map<String, Secret>> PROPERTIES =
      option("source.properties", properties(","));

  public static final Option<Secret> SOURCE_URL = option("source.url", SettingTypes::url);
  public static final Option<Secret> SOURCE_USERNAME =
      verbatim("source.username", SettingTypes::secret, null);
  public static final Option<Secret> SOURCE_PASSWORD =
      verbatim("source.password", SettingTypes::secret, null);
  public static final Option<List<String>> QUERY = words("source.query");
  static final Option<List<String>> TABLE = words("source.table");
  public static final Option<String> SPLIT_BY = option("source.split-by", SettingTypes::word);
  public static final Option<Boolean> POSITIONAL =
      option("source.positional", SettingTypes::bool, "false");
  public static final Option<SourceSpec.SessionZone> SESSION_ZONE =
      option("source.session-zone", choice(SourceSpec.SessionZone.class), "utc");

  static final Option<SourceSpec.Decimals> DECIMALS =
      option("source.debezium.decimals", choice(SourceSpec.Decimals.class));
  static final Option<SourceSpec.Binary> BINARY =
      option("source.debezium.binary", choice(SourceSpec.Binary.class));

  public static final Option<Secret> URL = option("target.url", SettingTypes::url);
  public static final Option<Secret> USERNAME =
      verbatim("target.username", SettingTypes::secret, null);
  public static final Option<Secret> PASSWORD =
      verbatim("target.password", SettingTypes::secret, null);
  static final Option<String> WORK_SCHEMA =
      option("target.work-schema", SettingTypes::word, "plumline");
  static final Option<Duration> RETRY_FOR =
      option("target.retry-for", node -> duration(node, 0), "1h");
  public static final Option<List<String>> SESSION = words("target.session");
  static final Option<List<String>> INIT_SQL = words("target.init-sql");
  public static final Option<List<String>> PRE_SQL = words("target.pre-sql");
  public static final Option<List<String>> POST_SQL = words("target.post-sql");

  public static final Option<Integer> BATCH_SIZE = option("batch.size", atLeast(1), "100000");
  public static final Option<Long> BATCH_BYTES = option("batch.bytes", SettingTypes::size, "64mb");
  // Flink takes no checkpoint interval below 10 ms.
  public static final Option<Duration> BATCH_TIMEOUT =
      option("batch.timeout", node -> duration(node, 10), "5s");

  static final Option<Optional<Duration>> TTL =
      option(
          "state.ttl",
          node ->
              node.text().equalsIgnoreCase("never")
                  ? Optional.empty()
                  : Optional.of(duration(node, 1)),
          "7d");

  public static final Option<Long> ERROR_LIMIT =
      option("errors.limit", node -> whole(node, 0, Long.MAX_VALUE));
  public static final Option<Double> ERROR_FRACTION =
      option("errors.fraction", SettingTypes::fraction);
  static final Option<Duration> ERROR_WAIT = option("errors.wait", node -> duration(node, 0), "1h");

  public static final Option<Map<String, Secret>> FLINK = option("flink", properties(";"));

  public static final Option<String> TABLE_NAME = option("tables.name", SettingTypes::word);
  static final Option<String> FROM = option("tables.from", SettingTypes::regex);
  public static final Option<TableSpec.Mode> MODE =
      option("tables.mode", choice(TableSpec.Mode.class), "merge");
  public static final Option<List<String>> KEY = words("tables.key");
  static final Option<List<String>> ORDER_BY = words("tables.order-by");
  public static final Option<TableSpec.Nulls> NULLS =
      option("tables.nulls", choice(TableSpec.Nulls.class));
  static final Option<Map<String, String>> DELETE_WHEN =
      option("tables.delete-when", mapOf(ConfigNode::text));
  public static final Option<List<String>> COLUMNS = words("tables.columns");
  static final Option<Map<String, String>> FIELDS =
      option("tables.fields", mapOf(SettingTypes::word));
  public static final Option<Map<String, String>> SET =
      option("tables.set", mapOf(SettingTypes::word));
  public static final Option<Map<String, String>> DATE_FORMATS =
      option("tables.date-formats", mapOf(SettingTypes::datePattern));
  static final Option<TableSpec.UnknownFields> UNKNOWN_FIELDS =
      option("tables.unknown-fields", choice(TableSpec.UnknownFields.class), "warn");
  static final Option<Boolean> MAINTAIN = option("tables.maintain", SettingTypes::bool, "true");

  static final Option<String> EXPORT_PATH = option("tables.export.path", Locations::resolve);
  static final Option<String> PREFIX = option("tables.export.prefix", ConfigNode::text, "");
  static final Option<String> PREFIX_COLUMN =
      option("tables.export.prefix-column", SettingTypes::word);
  static final Option<List<String>> EXPORT_COLUMNS = words("tables.export.columns");
  static final Option<ExportSpec.Rows> ROWS =
      option("tables.export.rows", choice(ExportSpec.Rows.class), "merged");
  static final Option<ExportSpec.Format> EXPORT_FORMAT =
      option("tables.export.format", choice(ExportSpec.Format.class), "json");
  static final Option<Boolean> EXPORT_HEADER =
      option("tables.export.header", SettingTypes::bool, "true");
  static final Option<ExportSpec.Compression> COMPRESSION =
      option("tables.export.compression", choice(ExportSpec.Compression.class), "none");
  static final Option<Integer> SPREAD = option("tables.export.spread", atLeast(1), "1");
  static final Option<Long> MAX_FILE_SIZE =
      option("tables.export.max-file-size", SettingTypes::size, "1gb");
  static final Option<Duration> ROLL =
      option("tables.export.roll", node -> duration(node, 0), "1m");

  private Options() {}

  public static List<Option<?>> all() {
    return List.copyOf(ALL);
  }

  private static Option<List<String>> words(String path) {
    return declare(Option.words(path));
  }

  private static <T> Option<T> option(String path, Function<ConfigNode, T> type) {
    return declare(Option.of(path, type));
  }

  private static <T> Option<T> option(String path, Function<ConfigNode, T> type, String fallback) {
    return declare(Option.of(path, type, fallback));
  }

  private static <T> Option<T> verbatim(
      String path, Function<ConfigNode, T> type, @Nullable String fallback) {
    return declare(Option.verbatim(path, type, fallback));
  }

  private static <T> Option<T> declare(Option<T> option) {
    ALL.add(option);
    return option;
  }
}
