package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import dev.plumline.testing.Postgres;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Sends a {@link Journal}, {@link Handovers} and a {@link Shop} to one topic, without a break. */
final class Traffic implements AutoCloseable {
  final Journal journal;
  final Shop shop;

  private final Kafka kafka;
  private final String topic;
  private final List<Changes> parts;
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private ScheduledFuture<?> sending;
  private final AtomicLong records = new AtomicLong();

  Traffic(Kafka kafka, long seed, Journal journal) throws IOException, SQLException {
    this.kafka = kafka;
    this.journal = journal;
    topic = kafka.newTopic(3);
    shop = new Shop(seed);
    parts = List.of(journal, new Handovers(), shop);
  }

  /** Makes the job's tables and its file, with more settings and more lines of its target. */
  void define(Job job, String settings, String target) {
    StringBuilder yaml = new StringBuilder(settings).append('\n').append(shop.upstreamYaml());
    yaml.append(
        "source: {type: kafka, format: debezium-json, bootstrap-servers: '%s', topics: %s}\ntables:\n"
            .formatted(kafka.bootstrapServers(), topic));
    parts.forEach(part -> yaml.append(part.prepare(job.db)));
    job.define(yaml.toString(), target);
  }

  /** Sends a batch after each pause, with about this many changes to each table. */
  void start(Duration pause, int size) {
    sending =
        thread.scheduleWithFixedDelay(
            () -> send(next(size)), 0, pause.toMillis(), TimeUnit.MILLISECONDS);
  }

  private List<Changes.Message> next(int size) {
    List<Changes.Message> messages = new ArrayList<>();
    try {
      for (Changes part : parts) {
        messages.addAll(part.next(size));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    return messages;
  }

  /** Those without a key stay in order too, in the first partition. */
  private void send(List<Changes.Message> messages) {
    kafka.send(
        messages.stream()
            .map(
                one ->
                    new ProducerRecord<>(
                        topic, one.key() == null ? 0 : null, one.key(), one.value()))
            .toList());
    records.addAndGet(messages.size());
  }

  /** Stops after the batch in progress. All that was made has then been sent. */
  void finish() throws Exception {
    if (!sending.cancel(false)) {
      sending.get();
    }
    thread.shutdown();
    assertThat(thread.awaitTermination(2, TimeUnit.MINUTES)).isTrue();
    parts.forEach(part -> send(part.last()));
  }

  long records() {
    return records.get();
  }

  void assertLanded(Postgres target) {
    parts.forEach(part -> part.assertLanded(target));
  }

  @Override
  public void close() throws IOException {
    thread.shutdownNow();
    shop.close();
  }
}
