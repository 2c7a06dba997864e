package dev.plumline.config;

import static dev.plumline.config.Values.atLeast;
import static dev.plumline.config.Values.choice;
import static dev.plumline.config.Values.duration;
import static dev.plumline.config.Values.listOf;
import static dev.plumline.config.Values.mapOf;
import static dev.plumline.config.Values.properties;
import static dev.plumline.config.Values.whole;

import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Every setting of the job file, with its type and default. docs/job-file.md follows this list. */
final class Options {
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

  static final Option<String> NAME = option("name", Values::word);
  static final Option<String> TRACE_ID = option("trace-id", Values::word);

  static final Option<SourceType> TYPE = option("source.type", choice(SourceType.class), "file");
  static final Option<SourceSpec.Format> FORMAT =
      option("source.format", choice(SourceSpec.Format.class), "json");
  static final Option<ZoneId> TIME_ZONE = option("source.time-zone", Values::zone, "UTC");
  static final Option<List<String>> DATE_FORMAT =
      option("source.date-format", listOf(Values::datePattern));

  static final Option<List<String>> PATH = option("source.path", listOf(Locations::resolve));
  static final Option<Duration> WATCH = option("source.watch", node -> duration(node, 1));
  static final Option<String> ENCODING = option("source.encoding", Values::encoding, "UTF-8");

  static final Option<String> DELIMITER = option("source.csv.delimiter", Values::delimiter);
  static final Option<Boolean> HEADER = option("source.csv.header", Values::bool, "true");
  static final Option<String> NULL_TEXT = verbatim("source.csv.null-text", Node::text, "");
  static final Option<Boolean> DECIMAL_COMMA =
      option("source.csv.decimal-comma", Values::bool, "false");
  static final Option<Integer> SKIP_ROWS = option("source.csv.skip-rows", atLeast(0), "0");
  static final Option<List<Integer>> PICK = option("source.csv.pick", listOf(atLeast(0)));

  static final Option<List<String>> BOOTSTRAP_SERVERS = words("source.bootstrap-servers");
  static final Option<List<String>> TOPICS = words("source.topics");
  static final Option<String> TOPIC_PATTERN = option("source.topic-pattern", Values::regex);
  static final Option<String> START = option("source.start", Values::word, "earliest");
  static final Option<Stop> STOP = option("source.stop", choice(Stop.class));
  static final Option<Map<String, Secret>> PROPERTIES =
      option("source.properties", properties(","));

  static final Option<Secret> SOURCE_URL = option("source.url", Values::url);
  static final Option<Secret> SOURCE_USERNAME = verbatim("source.username", Values::secret, null);
  static final Option<Secret> SOURCE_PASSWORD = verbatim("source.password", Values::secret, null);
  static final Option<List<String>> QUERY = words("source.query");
  static final Option<List<String>> TABLE = words("source.table");
  static final Option<String> SPLIT_BY = option("source.split-by", Values::word);
  static final Option<Boolean> POSITIONAL = option("source.positional", Values::bool, "false");
  static final Option<SourceSpec.JdbcInput.SessionZone> SESSION_ZONE =
      option("source.session-zone", choice(SourceSpec.JdbcInput.SessionZone.class), "utc");

  static final Option<SourceSpec.Decimals> DECIMALS =
      option("source.debezium.decimals", choice(SourceSpec.Decimals.class));
  static final Option<SourceSpec.Binary> BINARY =
      option("source.debezium.binary", choice(SourceSpec.Binary.class));

  static final Option<Secret> URL = option("target.url", Values::url);
  static final Option<Secret> USERNAME = verbatim("target.username", Values::secret, null);
  static final Option<Secret> PASSWORD = verbatim("target.password", Values::secret, null);
  static final Option<String> WORK_SCHEMA = option("target.work-schema", Values::word, "plumline");
  static final Option<Duration> RETRY_FOR =
      option("target.retry-for", node -> duration(node, 0), "1h");
  static final Option<List<String>> SESSION = words("target.session");
  static final Option<List<String>> INIT_SQL = words("target.init-sql");
  static final Option<List<String>> PRE_SQL = words("target.pre-sql");
  static final Option<List<String>> POST_SQL = words("target.post-sql");

  static final Option<Integer> BATCH_SIZE = option("batch.size", atLeast(1), "100000");
  static final Option<Long> BATCH_BYTES = option("batch.bytes", Values::size, "64mb");
  // Flink takes no checkpoint interval below 10 ms.
  static final Option<Duration> BATCH_TIMEOUT =
      option("batch.timeout", node -> duration(node, 10), "5s");

  static final Option<Optional<Duration>> TTL =
      option(
          "state.ttl",
          node ->
              node.text().equalsIgnoreCase("never")
                  ? Optional.empty()
                  : Optional.of(duration(node, 1)),
          "7d");

  static final Option<Long> ERROR_LIMIT =
      option("errors.limit", node -> whole(node, 0, Long.MAX_VALUE));
  static final Option<Double> ERROR_FRACTION = option("errors.fraction", Values::fraction);
  static final Option<Duration> ERROR_WAIT = option("errors.wait", node -> duration(node, 0), "1h");

  static final Option<Map<String, Secret>> FLINK = option("flink", properties(";"));

  static final Option<String> TABLE_NAME = option("tables.name", Values::word);
  static final Option<String> FROM = option("tables.from", Values::regex);
  static final Option<TableSpec.Mode> MODE =
      option("tables.mode", choice(TableSpec.Mode.class), "merge");
  static final Option<List<String>> KEY = words("tables.key");
  static final Option<List<String>> ORDER_BY = words("tables.order-by");
  static final Option<TableSpec.Nulls> NULLS =
      option("tables.nulls", choice(TableSpec.Nulls.class));
  static final Option<Map<String, String>> DELETE_WHEN =
      option("tables.delete-when", mapOf(Node::text));
  static final Option<List<String>> COLUMNS = words("tables.columns");
  static final Option<Map<String, String>> FIELDS = option("tables.fields", mapOf(Values::word));
  static final Option<Map<String, String>> SET = option("tables.set", mapOf(Values::word));
  static final Option<Map<String, String>> DATE_FORMATS =
      option("tables.date-formats", mapOf(Values::datePattern));
  static final Option<TableSpec.UnknownFields> UNKNOWN_FIELDS =
      option("tables.unknown-fields", choice(TableSpec.UnknownFields.class), "warn");
  static final Option<Boolean> MAINTAIN = option("tables.maintain", Values::bool, "true");

  static final Option<String> EXPORT_PATH = option("tables.export.path", Locations::resolve);
  static final Option<String> PREFIX = option("tables.export.prefix", Node::text, "");
  static final Option<String> PREFIX_COLUMN = option("tables.export.prefix-column", Values::word);
  static final Option<List<String>> EXPORT_COLUMNS = words("tables.export.columns");
  static final Option<ExportSpec.Rows> ROWS =
      option("tables.export.rows", choice(ExportSpec.Rows.class), "merged");
  static final Option<ExportSpec.Format> EXPORT_FORMAT =
      option("tables.export.format", choice(ExportSpec.Format.class), "json");
  static final Option<Boolean> EXPORT_HEADER = option("tables.export.header", Values::bool, "true");
  static final Option<ExportSpec.Compression> COMPRESSION =
      option("tables.export.compression", choice(ExportSpec.Compression.class), "none");
  static final Option<Integer> SPREAD = option("tables.export.spread", atLeast(1), "1");
  static final Option<Long> MAX_FILE_SIZE =
      option("tables.export.max-file-size", Values::size, "1gb");
  static final Option<Duration> ROLL =
      option("tables.export.roll", node -> duration(node, 0), "1m");

  private Options() {}

  static List<Option<?>> all() {
    return List.copyOf(ALL);
  }

  /** The keys of a section. The empty path is the top of the file. */
  static List<String> keysUnder(String path) {
    String prefix = path.isEmpty() ? "" : path + ".";
    return ALL.stream()
        .map(Option::path)
        .filter(other -> other.startsWith(prefix))
        .map(other -> other.substring(prefix.length()).split("\\.", 2)[0])
        .distinct()
        .toList();
  }

  private static Option<List<String>> words(String path) {
    return option(path, listOf(Values::word));
  }

  private static <T> Option<T> option(String path, Function<Node, T> type) {
    return declare(new Option<>(path, type, null, false));
  }

  private static <T> Option<T> option(String path, Function<Node, T> type, String fallback) {
    return declare(new Option<>(path, type, fallback, false));
  }

  private static <T> Option<T> verbatim(
      String path, Function<Node, T> type, @Nullable String fallback) {
    return declare(new Option<>(path, type, fallback, true));
  }

  private static <T> Option<T> declare(Option<T> option) {
    ALL.add(option);
    return option;
  }
}
