package dev.plumline.verify;

import dev.plumline.config.JobSpec;
import dev.plumline.schema.SourceTable;
import dev.plumline.source.kafka.KafkaInput;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Which of upstream's tables are in the job's stream, and under what names. Routing goes by what
 * records say of themselves, and a catalog knows nothing of topics or files.
 */
final class StreamNames {
  private static final List<String> EXTENSIONS =
      List.of(".jsonl", ".json", ".csv", ".avro", ".parquet");

  private final JobSpec job;
  private final List<SourceTable> seen;
  private final List<String> topics;

  /**
   * For the tables of one upstream.
   *
   * @param seen the source tables that the job has noted
   * @param read the topics that it has read
   */
  StreamNames(
      JobSpec job, List<SourceTable> tables, List<SourceTable> seen, Collection<String> read) {
    this.job = job;
    this.seen = seen;
    topics =
        !(job.source().input() instanceof KafkaInput kafka)
            ? List.of()
            : kafka.topicPattern() == null
                ? kafka.topics()
                : likeThose(read, tables).filter(kafka::subscribes).toList();
  }

  /** The topic of each table, whether it has one yet or not, by the prefixes of those in use. */
  private static Stream<String> likeThose(Collection<String> read, List<SourceTable> tables) {
    return read.stream()
        .flatMap(
            topic ->
                tables.stream()
                    .filter(table -> isTopicOf(topic, table))
                    .map(table -> topic.substring(0, topic.length() - qualified(table).length())))
        .distinct()
        .flatMap(prefix -> tables.stream().map(table -> prefix + qualified(table)));
  }

  /** Whether a topic is known to be in the stream. */
  boolean has(String topic) {
    return topics.contains(topic);
  }

  /**
   * Whether the job names a table with its database. The rows of such a shard are no extra ones.
   */
  boolean names(SourceTable table) {
    return hasTopic(table)
        || seen.stream().anyMatch(source -> qualified(source).equals(qualified(table)))
        || job.tables().stream()
            .flatMap(entry -> Stream.ofNullable(entry.from()))
            .anyMatch(
                from ->
                    qualified(table).matches(from) && !String.valueOf(table.table()).matches(from));
  }

  /** Where each topic is one table's, the other tables are not in the stream. */
  List<SourceTable> among(List<SourceTable> tables) {
    boolean known =
        !topics.isEmpty()
            && topics.stream()
                .allMatch(topic -> tables.stream().anyMatch(table -> isTopicOf(topic, table)));
    return known ? tables.stream().filter(this::hasTopic).toList() : tables;
  }

  private boolean hasTopic(SourceTable table) {
    return topics.stream().anyMatch(topic -> isTopicOf(topic, table));
  }

  /** What the table's records may say of themselves, the likeliest first. */
  List<SourceTable> of(SourceTable table) {
    Stream<SourceTable> noted =
        seen.stream()
            .filter(
                source ->
                    source.table() == null
                        ? mayBeTopicOf(source.topic(), table)
                        : qualified(source).equals(qualified(table)))
            .limit(1);
    Optional<String> topic = topics.stream().filter(each -> mayBeTopicOf(each, table)).findFirst();
    Stream<SourceTable> guessed =
        changeRecords()
            ? Stream.of(
                new SourceTable(topic.orElse(""), table.database(), table.schema(), table.table()))
            : Stream.concat(topic.stream(), plainNames(table))
                .map(name -> new SourceTable(name, null, null, null));
    return Stream.concat(noted, guessed).toList();
  }

  /** Whether records name their tables. */
  boolean changeRecords() {
    return job.source().cdc();
  }

  private Stream<String> plainNames(SourceTable table) {
    List<String> extensions = job.source().input().readsFiles() ? EXTENSIONS : List.of();
    return Stream.concat(
        Stream.of(String.valueOf(table.table()), qualified(table)),
        extensions.stream().map(extension -> table.table() + extension));
  }

  /** Connectors end a topic with its table's schema and name. */
  private static boolean isTopicOf(String topic, SourceTable table) {
    return ("." + topic).endsWith("." + qualified(table));
  }

  private static boolean mayBeTopicOf(String topic, SourceTable table) {
    return isTopicOf(topic, table) || topic.equalsIgnoreCase(table.table());
  }

  static String qualified(SourceTable table) {
    return table.schemaOrDatabase() + "." + table.table();
  }
}
