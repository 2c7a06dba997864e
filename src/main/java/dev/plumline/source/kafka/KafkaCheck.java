package dev.plumline.source.kafka;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.SetupException;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import java.util.Arrays;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Finds what would keep a job from reading Kafka, where the job itself would wait for ever. */
final class KafkaCheck {
  private static final int TIMEOUT_SECONDS = 20;

  private KafkaCheck() {}

  static void run(KafkaInput input) {
    if (input.start() == KafkaInput.StartAt.GROUP && !input.properties().containsKey("group.id")) {
      throw new SetupException("source.start: group needs group.id in source.properties");
    }
    Set<String> existing = topics(input);
    for (String topic : input.topics()) {
      if (!existing.contains(topic)) {
        throw new SetupException(
            "source.topics: Kafka at %s has no topic %s that this user may see. %s"
                .formatted(input.bootstrapServers(), topic, offer(existing)));
      }
    }
    // A load of nothing would never end, and the first topic to appear would be read from its end.
    boolean mayWait = !input.bounded() && input.start() != KafkaInput.StartAt.LATEST;
    if (!mayWait && existing.stream().noneMatch(input::subscribes)) {
      throw new SetupException(
          "source.topic-pattern: no topic at %s matches %s. %s"
              .formatted(input.bootstrapServers(), input.topicPattern(), offer(existing)));
    }
  }

  private static String offer(Set<String> topics) {
    String first = topics.stream().sorted().limit(10).collect(joining(", "));
    return topics.isEmpty()
        ? "It has no topics"
        : "It has: " + first + (topics.size() > 10 ? ", ..." : "");
  }

  private static Set<String> topics(KafkaInput input) {
    try (Broker broker = new Broker(input, Waits.UNLISTED);
        Wait unused = Waits.UNLISTED.begin(input.subject())) {
      connect(input, broker);
      return broker.topics(new ListTopicsOptions().timeoutMs(TIMEOUT_SECONDS * 1000));
    } catch (KafkaException e) {
      throw new SetupException(explain(input, e), e);
    }
  }

  @SuppressWarnings("UnusedException") // The causes can quote a password.
  private static void connect(KafkaInput input, Broker broker) {
    try {
      Properties consumer = new Properties();
      consumer.put(ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG, ByteArrayDeserializer.class);
      consumer.putAll(input.clientProperties());
      ConsumerConfig unused = new ConsumerConfig(consumer);
      broker.admin();
    } catch (KafkaException e) {
      Throwable root = root(e);
      if (Arrays.stream(root.getStackTrace())
          .anyMatch(frame -> frame.getClassName().contains("Jaas"))) {
        throw new SetupException(
            """
            source.properties: sasl.jaas.config is missing or cannot be parsed. An example:
            org.apache.kafka.common.security.plain.PlainLoginModule required username="loader" password="${KAFKA_PASSWORD}";""");
      }
      throw new SetupException(
          "Cannot connect to Kafka at %s: %s. Check source.bootstrap-servers and source.properties"
              .formatted(input.bootstrapServers(), root.getMessage()));
    }
  }

  private static String explain(KafkaInput input, KafkaException failure) {
    if (failure instanceof TimeoutException) {
      return """
          Kafka at %s did not answer within %d seconds.
          Check source.bootstrap-servers, the broker's advertised address, and security.protocol in source.properties"""
          .formatted(input.bootstrapServers(), TIMEOUT_SECONDS);
    }
    String what =
        failure instanceof AuthenticationException
            ? "Cannot log in to"
            : "Cannot list the topics of";
    return "%s Kafka at %s: %s. Check source.properties"
        .formatted(what, input.bootstrapServers(), root(failure).getMessage());
  }

  private static Throwable root(Throwable error) {
    return error.getCause() == null ? error : root(error.getCause());
  }
}
