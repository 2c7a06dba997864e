package dev.plumline.source.kafka;

import dev.plumline.change.Positions;
import dev.plumline.config.JobSpec;
import dev.plumline.config.Secret;
import dev.plumline.db.Waits;
import dev.plumline.format.avro.SchemaRegistry;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.Section;
import dev.plumline.jobfile.syntax.SettingTypes;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.source.Connector;
import dev.plumline.source.MessageSource;
import dev.plumline.source.SourceEnds;
import dev.plumline.source.SourceType;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** Kafka topics. {@code startTime} is set when {@code start} is a timestamp. */
public record KafkaInput(
    String bootstrapServers,
    List<String> topics,
    @Nullable String topicPattern,
    StartAt start,
    @Nullable Instant startTime,
    boolean bounded,
    Map<String, Secret> properties)
    implements Connector {
  /** Where a partition with no saved offset is first read. */
  public enum StartAt {
    EARLIEST,
    LATEST,
    GROUP,
    TIMESTAMP
  }

  static final String DISCOVERY_INTERVAL = "partition.discovery.interval.ms";

  private static final Option<List<String>> BOOTSTRAP_SERVERS =
      Option.words("source.bootstrap-servers");
  private static final Option<List<String>> TOPICS = Option.words("source.topics");
  private static final Option<String> TOPIC_PATTERN =
      Option.of("source.topic-pattern", SettingTypes::regex);
  private static final Option<String> START =
      Option.of("source.start", SettingTypes::word, "earliest");
  private static final Option<Boolean> STOP =
      Option.of("source.stop", node -> SettingTypes.oneOf(node, Map.of("latest", true)));
  private static final Option<Map<String, Secret>> PROPERTIES =
      Option.of("source.properties", SettingTypes.properties(","));

  public static final SourceType TYPE =
      new SourceType("kafka", Option.declaredIn(KafkaInput.class), KafkaInput::read);

  private static KafkaInput read(Section source, ZoneId zone) {
    source.requireOneOf(TOPICS, TOPIC_PATTERN);
    StartAt start =
        switch (source.get(START).toLowerCase(Locale.ROOT)) {
          case "earliest" -> StartAt.EARLIEST;
          case "latest" -> StartAt.LATEST;
          case "group" -> StartAt.GROUP;
          default -> StartAt.TIMESTAMP;
        };
    return new KafkaInput(
        String.join(",", source.atLeastOne(BOOTSTRAP_SERVERS)),
        source.has(TOPICS) ? source.atLeastOne(TOPICS) : List.of(),
        source.orNull(TOPIC_PATTERN),
        start,
        start == StartAt.TIMESTAMP ? startTime(source.need(START.key()), zone) : null,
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

  @Override
  public String type() {
    return TYPE.name();
  }

  @Override
  public boolean startsAtFixedPlace() {
    return start != StartAt.LATEST && start != StartAt.GROUP;
  }

  @Override
  public MessageSource<?, ?> source(Plan plan, Positions read) {
    return new TopicSource(plan, this, read);
  }

  @Override
  public void check(JobSpec job) {
    KafkaCheck.run(this);
    Optional.ofNullable(job.source().registry()).ifPresent(SchemaRegistry::check);
  }

  /** A registry that is away would be waited for. */
  @Override
  public void sample(Plan plan, Consumer<Message> to) {
    if (Optional.ofNullable(plan.job().source().registry())
        .flatMap(SchemaRegistry::check)
        .isEmpty()) {
      TopicSample.read(this, to);
    }
  }

  @Override
  public Optional<String> firstRepeat(@Nullable Positions read) {
    return TopicPositions.firstRepeat(this, read);
  }

  @Override
  public List<String> resumeAt(Positions read) {
    return TopicPositions.skipGaps(this, read);
  }

  @Override
  public SourceEnds ends() {
    return new TopicEnds(new Broker(this, Waits.UNLISTED));
  }

  @Override
  public boolean keepsOrder(String topic) {
    try (Broker broker = new Broker(this, Waits.UNLISTED)) {
      return broker.patiently(() -> broker.partitions(List.of(topic))).size() == 1;
    }
  }

  /** What a wait for it is called. */
  String subject() {
    return "Kafka at " + bootstrapServers;
  }

  /** The clients' properties, revealed. */
  Properties clientProperties() {
    Properties client = new Properties();
    client.setProperty("isolation.level", "read_committed");
    client.setProperty("allow.auto.create.topics", "false");
    client.setProperty("max.poll.records", "2000");
    // The operating system then sizes it. Kafka's own 64 kB takes a poll of the socket for each.
    client.setProperty("receive.buffer.bytes", "-1");
    client.setProperty("value.deserializer", ByteArrayDeserializer.class.getName());
    client.setProperty(DISCOVERY_INTERVAL, "5000");
    properties.forEach((name, value) -> client.setProperty(name, value.reveal()));
    client.setProperty("bootstrap.servers", bootstrapServers);
    client.setProperty("enable.auto.commit", "false");
    // Any other choice skips expired records in silence.
    client.setProperty("auto.offset.reset", "none");
    return client;
  }

  public boolean subscribes(String topic) {
    return topicPattern != null ? topic.matches(topicPattern) : topics.contains(topic);
  }

  /** Without this, a restore would go on reading a topic that the job file no longer names. */
  List<TopicSplit> subscribed(List<TopicSplit> splits) {
    return splits.stream().filter(split -> subscribes(split.position().topic())).toList();
  }
}
