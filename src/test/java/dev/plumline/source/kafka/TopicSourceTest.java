package dev.plumline.source.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.message.Message;
import dev.plumline.source.SourceRun;
import dev.plumline.testing.Kafka;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.util.InstantiationUtil;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TopicSourceTest {
  private final Kafka kafka = Kafka.shared();
  private final String topic = kafka.newTopic(2);
  @TempDir Path savepoints;

  private JobSpec job(String settings) {
    return SourceRun.job(
        "type: kafka, bootstrap-servers: '%s', %s".formatted(kafka.bootstrapServers(), settings));
  }

  private JobSpec saslJob(String password) {
    String properties =
        Kafka.saslProperties(password).entrySet().stream()
            .map(entry -> entry.getKey() + ": '" + entry.getValue() + "'")
            .collect(joining(", "));
    return SourceRun.job(
        "type: kafka, bootstrap-servers: '%s', topics: %s, stop: latest, properties: {%s}"
            .formatted(kafka.saslServers(), topic, properties));
  }

  @Test
  void loadEndsPastTransactionMarkersAndEmptyPartitions() throws Exception {
    kafka.send(List.of(new ProducerRecord<String, String>(topic, 0, 1234L, "key", null)));
    try (KafkaProducer<String, String> producer =
        kafka.producer(Map.of("transactional.id", topic))) {
      producer.initTransactions();
      for (String fate : List.of("aborted", "committed", "open")) {
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(topic, 0, null, fate)).get();
        if (fate.equals("aborted")) {
          producer.abortTransaction();
        } else if (fate.equals("committed")) {
          producer.commitTransaction();
        }
      }

      SourceRun run = SourceRun.load(job("stop: latest, topics: " + topic), 3);

      assertThat(run.texts()).containsExactly(null, "committed");
      Message.Json tombstone = run.all(Message.Json.class).get(0);
      assertThat(tombstone.key()).asString(UTF_8).isEqualTo("key");
      assertThat(tombstone.place())
          .isEqualTo(
              new Message.Place(
                  topic, Event.Change.BY_ARRIVAL, new Origin(topic + "-0@", 0), 0, 1234));
      assertThat(run.all(Message.End.class)).hasSize(3);
    }
  }

  @Test
  void flinkHearsOfABacklogAndOfItsEnd() throws Exception {
    int records = 150_000;
    kafka.send(Collections.nCopies(records, new ProducerRecord<>(topic, 0, null, "1")));

    try (SourceRun run = new SourceRun(job("topics: " + topic), 1)) {
      run.awaitMessages(records);

      await()
          .untilAsserted(
              () -> assertThat(run.backlogs).containsSubsequence(true, false).endsWith(false));
    }
  }

  @Test
  void startSaysWhereReadingBegins() throws Exception {
    long time = 1_700_000_000_000L;
    kafka.send(
        LongStream.range(0, 3)
            .mapToObj(i -> new ProducerRecord<String, String>(topic, 0, time + i, null, "" + i))
            .toList());
    kafka.send(List.of(new ProducerRecord<>(topic, 1, time, null, "other")));
    kafka
        .admin()
        .alterConsumerGroupOffsets(
            topic, Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(2)))
        .all()
        .get();
    String load = "stop: latest, topics: " + topic + ", start: ";

    assertThat(SourceRun.load(job(load + "latest"), 1).texts()).isEmpty();
    assertThat(SourceRun.load(job(load + (time + 1)), 1).texts()).containsExactly("1", "2");
    assertThat(
            SourceRun.load(job(load + "group, properties: {group.id: " + topic + "}"), 1).texts())
        .containsExactlyInAnyOrder("2", "other");
  }

  @Test
  void newPartitionsAndTopicsAreReadFromTheirStartAndOffsetsAreCommitted() throws Exception {
    kafka.sendTo(topic, 0, "old");
    JobSpec job =
        job(
            "start: latest, topic-pattern: '%s.*', properties: {group.id: %s, partition.discovery.interval.ms: 200}"
                .formatted(topic, topic));
    try (SourceRun run = new SourceRun(job, 2)) {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () ->
                  kafka
                          .admin()
                          .listConsumerGroupOffsets(topic)
                          .partitionsToOffsetAndMetadata()
                          .get()
                          .size()
                      == 2);
      kafka.growTopic(topic, 3);
      kafka.sendTo(topic, 2, "new partition");
      kafka.createTopic(topic + "_2", 1);
      kafka.sendTo(topic + "_2", 0, "new topic");
      run.awaitMessages(2);

      assertThat(run.texts()).containsExactlyInAnyOrder("new partition", "new topic");
    }
  }

  @Test
  void restoreFollowsTheListOfTopicsAndFailsOnExpiredOffsets() throws Exception {
    String dropped = kafka.newTopic(1);
    kafka.sendTo(topic, 0, "a");
    kafka.sendTo(dropped, 0, "b");
    String savepoint;
    try (SourceRun run = new SourceRun(job("topics: [%s, %s]".formatted(topic, dropped)), 2)) {
      run.awaitMessages(2);
      savepoint = run.stop(savepoints, false);
    }
    kafka.sendTo(dropped, 0, "unwanted");
    kafka.sendTo(topic, 0, "c", "d");
    try (SourceRun run = new SourceRun(job("topics: " + topic), 1, savepoint, false)) {
      run.awaitMessages(2);
      run.stop(savepoints, false);
      assertThat(run.texts()).containsExactly("c", "d");
    }

    kafka.expire(topic, 0, 2);
    try (SourceRun run = new SourceRun(job("topics: " + topic), 1, savepoint, false)) {
      assertThat(run.failure()).contains(topic + "-0@1", "expired");
    }
  }

  @Test
  void topicThatIsMadeAgainIsReadFromItsBeginningWithAWarning() throws Exception {
    JobSpec job = job("topics: " + topic);
    kafka.sendTo(topic, 0, "a", "b");
    kafka.sendTo(topic, 1, "c");
    String savepoint;
    try (SourceRun run = new SourceRun(job, 1)) {
      run.awaitMessages(3);
      kafka.remakeTopic(topic, 1);
      kafka.sendTo(topic, 0, "d", "e", "f");
      run.awaitMessages(6);
      savepoint = run.stop(savepoints, false);

      assertThat(run.texts()).containsExactlyInAnyOrder("a", "b", "c", "d", "e", "f");
      assertThat(run.warnings)
          .singleElement()
          .asString()
          .contains("made again", topic + "-0@2, " + topic + "-1@1");
    }

    kafka.remakeTopic(topic, 3);
    kafka.sendTo(topic, 0, "g", "h", "i", "j");
    kafka.sendTo(topic, 1, "k");
    kafka.sendTo(topic, 2, "l");
    try (SourceRun run = new SourceRun(job, 2, savepoint, false)) {
      run.awaitMessages(6);

      assertThat(run.texts()).containsExactlyInAnyOrder("g", "h", "i", "j", "k", "l");
      assertThat(run.warnings).anyMatch(warning -> warning.contains(topic + "-0@3"));
    }
  }

  @Test
  void expiryOfMarkersAndAbortedRecordsIsNoLoss() throws Exception {
    JobSpec job = job("topics: " + topic);
    String savepoint;
    try (SourceRun run = new SourceRun(job, 1);
        KafkaProducer<String, String> producer =
            kafka.producer(Map.of("transactional.id", topic))) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, 0, null, "committed")).get();
      producer.commitTransaction();
      run.awaitMessages(1);
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, 0, null, "aborted")).get();
      producer.abortTransaction();
      run.awaitOffset(topic + "-0", 4);
      savepoint = run.stop(savepoints, false);
    }
    kafka.expire(topic, 0, 4);
    kafka.sendTo(topic, 0, "later");

    try (SourceRun run = new SourceRun(job, 1, savepoint, false)) {
      run.awaitMessages(1);
      assertThat(run.texts()).containsExactly("later");
    }
  }

  @Test
  void absentBrokerIsRefusedAtTheStartButWaitedForLater() throws Exception {
    try (Kafka own = new Kafka()) {
      own.createTopic("t", 1);
      own.sendTo("t", 0, "before");
      JobSpec job =
          SourceRun.job(
              "type: kafka, topics: t, bootstrap-servers: '" + own.bootstrapServers() + "'");
      try (SourceRun run = new SourceRun(job, 1)) {
        run.awaitMessages(1);
        own.stop();
        assertThatThrownBy(() -> SourceRun.check(job))
            .isInstanceOf(SetupException.class)
            .hasMessageContainingAll(own.bootstrapServers(), "did not answer");
        own.start();
        own.sendTo("t", 0, "after");
        run.awaitMessages(2);

        assertThat(run.texts()).containsExactly("before", "after");
      }
    }
  }

  @Test
  void saslLoginIsCheckedAndItsPasswordIsNeverShown() throws Exception {
    kafka.sendTo(topic, 0, "a");

    assertThat(SourceRun.load(saslJob(Kafka.PASSWORD), 1).texts()).containsExactly("a");
    assertThatThrownBy(() -> SourceRun.check(saslJob("wrong-one")))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("Cannot log in")
        .hasMessageNotContaining("wrong-one");
    assertThatThrownBy(() -> SourceRun.check(saslJob("with\" quote-in-it")))
        .hasMessageContaining("sasl.jaas.config")
        .hasMessageNotContaining("quote-in-it")
        .hasNoCause();
  }

  @Test
  void jobGraphHoldsNoValueFromTheEnvironment() throws IOException {
    byte[] graph =
        InstantiationUtil.serializeObject(SourceRun.source(SourceRun.plan(saslJob("${PATH}"))));

    assertThat(new String(graph, UTF_8)).contains("${PATH}").doesNotContain(System.getenv("PATH"));
  }

  @Test
  void checkNamesWhatIsWrong() {
    assertThatThrownBy(() -> SourceRun.check(job("topics: absent")))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("no topic absent");
    assertThatThrownBy(() -> SourceRun.check(job("topic-pattern: absent, stop: latest")))
        .hasMessageContaining("source.topic-pattern");
    assertThatThrownBy(() -> SourceRun.check(job("topics: t, start: group")))
        .hasMessageContaining("group.id");
    assertThatThrownBy(() -> SourceRun.check(job("topics: t, properties: {isolation.level: x}")))
        .hasMessageContaining("isolation.level");
  }
}
