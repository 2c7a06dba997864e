package dev.plumline.testing;

import static org.awaitility.Awaitility.await;

import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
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
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A source database whose schema {@code public} reaches Kafka through a real Debezium. Each table
 * has a topic of three partitions, with keys and tombstones.
 */
public final class DebeziumChain implements AfterEachCallback {
  private static final int PARTITIONS = 3;
  private static final String SIGNALS = "debezium.signals";
  private static URI server;

  public final Postgres source = new Postgres(server());

  private final Kafka kafka = Kafka.shared();
  private final String name = "chain_" + Long.toHexString(ThreadLocalRandom.current().nextLong());

  /** By topic: the values that have been published. */
  private final Map<String, Queue<String>> topics = new ConcurrentHashMap<>();

  /** The connector's notifications, and the rows of its signal table. */
  private final Queue<String> notices = new ConcurrentLinkedQueue<>();

  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private DebeziumEngine<ChangeEvent<String, String>> engine;

  /** The PostgreSQL that all chains share. It logs for logical decoding. */
  public static synchronized URI server() {
    if (server == null) {
      try {
        EmbeddedPostgres started =
            Postgres.builder().setServerConfig("wal_level", "logical").start();
        server = Postgres.address(started);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return server;
  }

  /** Makes the source's tables, and their topics. */
  public void create(String ddl) {
    source.execute(ddl);
    source.execute(
        "CREATE SCHEMA debezium; CREATE TABLE %s (id text PRIMARY KEY, type text, data text)"
            .formatted(SIGNALS));
    source
        .rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        .forEach(table -> topic(name + ".public." + table));
  }

  /** The {@code source} line of a job that reads every table's topic. */
  public String sourceYaml() {
    return "source: {type: kafka, format: debezium-json, bootstrap-servers: '%s', topic-pattern: '%s\\..*'}\n"
        .formatted(kafka.bootstrapServers(), name);
  }

  /** Starts the connector, with any settings of the test's own. It begins with a snapshot. */
  public void start(Map<String, String> more) {
    Properties settings = new Properties();
    settings.put("name", name);
    settings.put("topic.prefix", name);
    settings.put("slot.name", name);
    settings.put("bootstrap.servers", kafka.bootstrapServers());
    settings.put("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore");
    settings.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
    settings.put("plugin.name", "pgoutput");
    settings.put("database.hostname", server().getHost());
    settings.put("database.port", Integer.toString(server().getPort()));
    settings.put("database.user", source.username());
    settings.put("database.dbname", source.rows("SELECT current_database()").get(0));
    settings.put("signal.data.collection", SIGNALS);
    settings.put("notification.enabled.channels", "sink");
    settings.put("notification.sink.topic.name", "notifications");
    settings.put("poll.interval.ms", "50");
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

  /** Has the connector read these tables again while it streams, and waits until it has. */
  public void snapshotIncrementally(List<String> tables) {
    long before = completed("Incremental Snapshot");
    signal(
        "execute-snapshot",
        tables.stream()
            .map(table -> "\"public." + table + '"')
            .collect(Collectors.joining(",", "{\"data-collections\": [", "]}")));
    until(() -> completed("Incremental Snapshot") > before);
  }

  /** Waits until these jobs have committed all that the source has. */
  public void awaitCaughtUp(Job... jobs) {
    String id = signal("log", "{\"message\": \"caught up\"}");
    until(() -> notices.stream().anyMatch(notice -> notice.contains(id)));
    int published = messages().size();
    for (Job job : jobs) {
      until(() -> job.status().records() >= published);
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

  private long completed(String snapshot) {
    return notices.stream()
        .filter(notice -> notice.contains(snapshot) && notice.contains("\"COMPLETED\""))
        .count();
  }

  private String signal(String type, String data) {
    String id = UUID.randomUUID().toString();
    source.execute("INSERT INTO %s VALUES ('%s', '%s', '%s')".formatted(SIGNALS, id, type, data));
    return id;
  }

  private Queue<String> topic(String topic) {
    return topics.computeIfAbsent(
        topic,
        unused -> {
          kafka.createTopic(topic, PARTITIONS);
          return new ConcurrentLinkedQueue<>();
        });
  }

  private boolean isOfTable(ChangeEvent<String, String> event) {
    return event.destination().startsWith(name + ".public.");
  }

  private void publish(
      List<ChangeEvent<String, String>> events,
      DebeziumEngine.RecordCommitter<ChangeEvent<String, String>> committer)
      throws InterruptedException {
    List<ChangeEvent<String, String>> rows = events.stream().filter(this::isOfTable).toList();
    rows.forEach(event -> topic(event.destination()).add(String.valueOf(event.value())));
    kafka.send(
        rows.stream()
            .map(event -> new ProducerRecord<>(event.destination(), event.key(), event.value()))
            .toList());
    for (ChangeEvent<String, String> event : events) {
      if (!isOfTable(event)) {
        notices.add(String.valueOf(event.value()));
      }
      committer.markProcessed(event);
    }
    committer.markBatchFinished();
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    try (source) {
      if (engine != null && !ended.isDone()) {
        engine.close();
      }
    }
  }
}
