package dev.plumline.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.flink.util.FileUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;

/** A real Kafka broker in this process, on loopback, with a plain and a SASL listener. */
public final class Kafka implements AutoCloseable {
  /** The one login that the SASL listener takes, with the mechanism PLAIN. */
  public static final String USER = "loader";

  public static final String PASSWORD = "broker-secret-7";

  private static final String PLAIN_MODULE =
      "org.apache.kafka.common.security.plain.PlainLoginModule";
  private static Kafka shared;

  private final Path directory;
  private final int port;
  private final int saslPort;
  private final int controllerPort;
  private final Admin admin;
  private final KafkaProducer<String, String> producer;
  private final KafkaProducer<byte[], byte[]> binary;
  private KafkaRaftServer server;

  /** The broker that all tests in this JVM share. Never stop or close it. */
  public static synchronized Kafka shared() {
    if (shared == null) {
      shared = new Kafka();
      Runtime.getRuntime().addShutdownHook(new Thread(shared::close));
    }
    return shared;
  }

  /** Starts a private broker, which a test may stop and start, and must close. */
  public Kafka() {
    try {
      directory = Files.createTempDirectory("plumline-kafka");
      try (ServerSocket a = freePort();
          ServerSocket b = freePort();
          ServerSocket c = freePort()) {
        port = a.getLocalPort();
        saslPort = b.getLocalPort();
        controllerPort = c.getLocalPort();
      }
      new Formatter()
          .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
          .setNodeId(1)
          .setClusterId(Uuid.randomUuid().toString())
          .addDirectory(directory.toString())
          .setMetadataLogDirectory(directory.toString())
          .setControllerListenerName("CONTROLLER")
          .run();
    } catch (Exception e) {
      throw new IllegalStateException("Cannot set up a broker", e);
    }
    start();
    admin = Admin.create(Map.of("bootstrap.servers", bootstrapServers()));
    producer = producer(Map.of());
    binary = producer(Map.of(), new ByteArraySerializer());
  }

  private static ServerSocket freePort() throws IOException {
    return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  }

  /** Starts the broker again after {@link #stop}, with the same ports and data. */
  public synchronized void start() {
    String clients = "PLAINTEXT://" + bootstrapServers() + ",SASL_PLAINTEXT://" + saslServers();
    Properties config = new Properties();
    config.put("process.roles", "broker,controller");
    config.put("node.id", "1");
    config.put("log.dirs", directory.toString());
    config.put("listeners", clients + ",CONTROLLER://127.0.0.1:" + controllerPort);
    config.put("advertised.listeners", clients);
    config.put(
        "listener.security.protocol.map",
        "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT");
    config.put("controller.listener.names", "CONTROLLER");
    config.put("controller.quorum.voters", "1@127.0.0.1:" + controllerPort);
    config.put("sasl.enabled.mechanisms", "PLAIN");
    config.put(
        "listener.name.sasl_plaintext.plain.sasl.jaas.config",
        "%s required user_%s=\"%s\";".formatted(PLAIN_MODULE, USER, PASSWORD));
    config.put("auto.create.topics.enable", "false");
    config.put("offsets.topic.replication.factor", "1");
    config.put("offsets.topic.num.partitions", "1");
    config.put("transaction.state.log.replication.factor", "1");
    config.put("transaction.state.log.min.isr", "1");
    config.put("transaction.state.log.num.partitions", "1");
    config.put("log.cleaner.dedupe.buffer.size", "2097152");
    config.put("log.retention.ms", "-1");
    config.put("broker.heartbeat.interval.ms", "500");
    config.put("controlled.shutdown.enable", "false");
    server = new KafkaRaftServer(KafkaConfig.fromProps(config, false), Time.SYSTEM);
    server.startup();
  }

  public synchronized void stop() {
    if (server != null) {
      server.shutdown();
      server.awaitShutdown();
      server = null;
    }
  }

  public String bootstrapServers() {
    return "127.0.0.1:" + port;
  }

  public String saslServers() {
    return "127.0.0.1:" + saslPort;
  }

  /** The client properties that log in at {@link #saslServers} with this password. */
  public static Map<String, String> saslProperties(String password) {
    return Map.of(
        "security.protocol", "SASL_PLAINTEXT",
        "sasl.mechanism", "PLAIN",
        "sasl.jaas.config",
            "%s required username=\"%s\" password=\"%s\";".formatted(PLAIN_MODULE, USER, password));
  }

  public Admin admin() {
    return admin;
  }

  /** Creates a topic with a name of its own, and returns that. */
  public String newTopic(int partitions) {
    String name = "topic_" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    createTopic(name, partitions);
    return name;
  }

  public void createTopic(String name, int partitions) {
    join(admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1))).all());
    awaitLeaders(name, partitions);
  }

  public void growTopic(String name, int partitions) {
    join(admin.createPartitions(Map.of(name, NewPartitions.increaseTo(partitions))).all());
    awaitLeaders(name, partitions);
  }

  /** Deletes a topic, and makes another of its name. */
  public void remakeTopic(String name, int partitions) {
    join(admin.deleteTopics(List.of(name)).all());
    createTopic(name, partitions);
  }

  /** Removes a partition's records below this offset, as retention does. */
  public void expire(String topic, int partition, long offset) {
    join(
        admin
            .deleteRecords(
                Map.of(new TopicPartition(topic, partition), RecordsToDelete.beforeOffset(offset)))
            .all());
  }

  private void awaitLeaders(String topic, int partitions) {
    Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
    IntStream.range(0, partitions)
        .forEach(i -> ends.put(new TopicPartition(topic, i), OffsetSpec.latest()));
    await()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .until(() -> admin.listOffsets(ends).all().get().size() == partitions);
  }

  /** Sends a record to its key's partition, and waits. A null value is a tombstone. */
  public void send(String topic, String key, String value) {
    send(List.of(new ProducerRecord<>(topic, key, value)));
  }

  /** Sends values without keys to one partition, and waits. */
  public void sendTo(String topic, int partition, String... values) {
    send(
        Stream.of(values)
            .map(value -> new ProducerRecord<String, String>(topic, partition, null, value))
            .toList());
  }

  /** Sends records in order, and waits for all of them. */
  public void send(List<ProducerRecord<String, String>> records) {
    records.stream().map(producer::send).toList().forEach(Kafka::join);
  }

  /** The same for records of bytes. */
  public void sendBytes(List<ProducerRecord<byte[], byte[]>> records) {
    records.stream().map(binary::send).toList().forEach(Kafka::join);
  }

  /** A producer with settings of its own, such as a transactional id. The caller closes it. */
  public KafkaProducer<String, String> producer(Map<String, String> settings) {
    return producer(settings, new StringSerializer());
  }

  private <T> KafkaProducer<T, T> producer(Map<String, String> settings, Serializer<T> serializer) {
    Map<String, Object> config = new HashMap<>(settings);
    config.put("bootstrap.servers", bootstrapServers());
    config.putIfAbsent("metadata.max.age.ms", "1000");
    return new KafkaProducer<>(config, serializer, serializer);
  }

  private static void join(Future<?> request) {
    try {
      request.get();
    } catch (InterruptedException | ExecutionException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
    binary.close(Duration.ZERO);
    admin.close(Duration.ZERO);
    stop();
    FileUtils.deleteDirectoryQuietly(directory.toFile());
  }
}
