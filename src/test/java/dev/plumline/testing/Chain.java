package dev.plumline.testing;

import static org.awaitility.Awaitility.await;

import io.debezium.embedded.EmbeddedEngineChangeEvent;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A source database that reaches Kafka through a real Debezium. Each table has a topic of three
 * partitions, with keys and tombstones.
 */
public abstract class Chain implements AfterEachCallback {
  /** Ends the name of a table whose topic has one partition instead. */
  public static final String ORDERED = "_ordered";

  static final String SIGNALS = "debezium.signals";

  private static final int PARTITIONS = 3;
  private static final String PAYLOAD = ",\"payload\":";

  final String name = "chain_" + Long.toHexString(ThreadLocalRandom.current().nextLong());

  private final Kafka kafka = Kafka.shared();

  /** By topic: the values that have been published. */
  private final Map<String, Queue<String>> topics = new ConcurrentHashMap<>();

  /** The connector's notifications, and the rows of its signal table. */
  private final Queue<String> notices = new ConcurrentLinkedQueue<>();

  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private DebeziumEngine<ChangeEvent<String, String>> engine;
  private volatile String bareTopic;
  private volatile String avroTopic;
  private volatile Registry registry;

  /** Runs statements at the source. */
  public abstract void execute(String sql);

  /** The {@code upstream} section of a job that reads this source. */
  public abstract String upstreamYaml();

  /** The connector's class, and its way to the source. */
  abstract Map<String, String> connector();

  /** The {@code source} line of a job that reads every table's topic. */
  public String sourceYaml() {
    return sourceYaml("topic-pattern: '%s\\..*'".formatted(name));
  }

  /**
   * The same for a topic of one partition that has every table's messages without their schemas,
   * from now on. It takes more settings, in flow style.
   */
  public String schemalessSourceYaml(String more) {
    if (bareTopic == null) {
      bareTopic = kafka.newTopic(1);
    }
    return sourceYaml("topics: [%s], %s".formatted(bareTopic, more));
  }

  /** The same for a topic that has every table's messages in Avro, from now on. */
  public String avroSourceYaml(Registry schemas) {
    registry = schemas;
    avroTopic = kafka.newTopic(PARTITIONS);
    return sourceYaml("topics: [%s], %s".formatted(avroTopic, registry.yaml()))
        .replace("debezium-json", "debezium-avro");
  }

  private String sourceYaml(String more) {
    return "source: {type: kafka, format: debezium-json, bootstrap-servers: '%s', %s, properties: {partition.discovery.interval.ms: 200}}\n"
        .formatted(kafka.bootstrapServers(), more);
  }

  /** Starts the connector, with any settings of the test's own. It begins with a snapshot. */
  public void start(Map<String, String> more) {
    execute(
        "CREATE SCHEMA debezium; CREATE TABLE %s (id varchar(64) PRIMARY KEY, type text, data text)"
            .formatted(SIGNALS));
    Properties settings = new Properties();
    settings.put("name", name);
    settings.put("topic.prefix", name);
    settings.put("bootstrap.servers", kafka.bootstrapServers());
    settings.put("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore");
    settings.put("signal.data.collection", SIGNALS);
    settings.put("notification.enabled.channels", "sink");
    settings.put("notification.sink.topic.name", "notifications");
    settings.put("poll.interval.ms", "50");
    settings.put("skipped.operations", "none");
    settings.put("converter.replace.null.with.default", "false");
    settings.putAll(connector());
    settings.putAll(more);
    engine =
        DebeziumEngine.create(Json.class)
            .using(settings)
            .notifying(this::publish)
            .using(
                (DebeziumEngine.CompletionCallback)
                    (success, message, error) ->
                        ended.completeExceptionally(new IllegalStateException(message, error)))
            .build();
    new Thread(engine, "debezium").start();
  }

  /** Whether the first snapshot is over. */
  public boolean hasSnapshot() {
    return completed("Initial Snapshot") > 0;
  }

  /** Waits until these jobs have committed all that the source has. */
  public void awaitCaughtUp(Job... jobs) {
    String id = signal("log", "{\"message\": \"caught up\"}");
    until(() -> notices.stream().anyMatch(notice -> notice.contains(id)));
    int published = messages().size();
    for (Job job : jobs) {
      until(
          () -> {
            job.requireNotEnded();
            return job.status().records() >= published;
          });
    }
  }

  /** The values that have been published, with {@code null} as the text of a tombstone. */
  public List<String> messages() {
    return topics.values().stream().flatMap(Queue::stream).toList();
  }

  /** Waits for a condition, and fails at once if the connector does. */
  public void until(Callable<Boolean> condition) {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(50))
        .failFast(() -> ended.getNow(null))
        .until(condition);
  }

  long completed(String snapshot) {
    return notices.stream()
        .filter(notice -> notice.contains(snapshot) && notice.contains("\"COMPLETED\""))
        .count();
  }

  String signal(String type, String data) {
    String id = UUID.randomUUID().toString();
    execute("INSERT INTO %s VALUES ('%s', '%s', '%s')".formatted(SIGNALS, id, type, data));
    return id;
  }

  Queue<String> topic(String topic) {
    return topics.computeIfAbsent(
        topic,
        unused -> {
          kafka.createTopic(topic, topic.endsWith(ORDERED) ? 1 : PARTITIONS);
          return new ConcurrentLinkedQueue<>();
        });
  }

  private boolean isOfTable(ChangeEvent<String, String> event) {
    return event.destination().startsWith(name + ".") && !event.destination().endsWith(SIGNALS);
  }

  private void publish(
      List<ChangeEvent<String, String>> events,
      DebeziumEngine.RecordCommitter<ChangeEvent<String, String>> committer)
      throws InterruptedException {
    List<ProducerRecord<String, String>> records = new ArrayList<>();
    for (ChangeEvent<String, String> event : events.stream().filter(this::isOfTable).toList()) {
      topic(event.destination()).add(String.valueOf(event.value()));
      records.add(new ProducerRecord<>(event.destination(), event.key(), event.value()));
      if (bareTopic != null) {
        records.add(new ProducerRecord<>(bareTopic, payload(event.key()), payload(event.value())));
      }
    }
    kafka.send(records);
    if (avroTopic != null) {
      kafka.sendBytes(events.stream().filter(this::isOfTable).map(this::inAvro).toList());
    }
    for (ChangeEvent<String, String> event : events) {
      if (!isOfTable(event)) {
        notices.add(String.valueOf(event.value()));
      }
      committer.markProcessed(event);
    }
    committer.markBatchFinished();
  }

  private ProducerRecord<byte[], byte[]> inAvro(ChangeEvent<String, String> event) {
    SourceRecord record = ((EmbeddedEngineChangeEvent<?, ?, ?>) event).sourceRecord();
    return new ProducerRecord<>(
        avroTopic,
        registry.convert(record.keySchema(), record.key()),
        registry.convert(record.valueSchema(), record.value()));
  }

  /** What the converter writes under {@code schemas.enable=false}. */
  private static String payload(String message) {
    return message == null
        ? null
        : message.substring(message.indexOf(PAYLOAD) + PAYLOAD.length(), message.length() - 1);
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException, InterruptedException {
    if (engine != null && !ended.isDone()) {
      engine.close();
    }
  }
}
