package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Kafka;
import dev.plumline.testing.Oracle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Sends an oracle's changes to a topic without a break. Each has a serial number, {@code n}, and
 * some lines between them are broken.
 */
final class Traffic implements AutoCloseable {
  private static final int BATCH = 15;

  final Oracle oracle;

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final ScheduledFuture<?> sending;
  private final List<String> broken = new ArrayList<>();
  private long changes;

  Traffic(Kafka kafka, String topic, long seed, int keys) {
    oracle = new Oracle(seed);
    sending =
        thread.scheduleWithFixedDelay(
            () -> kafka.send(next(topic, keys)), 0, 250, TimeUnit.MILLISECONDS);
  }

  private List<ProducerRecord<String, String>> next(String topic, int keys) {
    List<ProducerRecord<String, String>> records = new ArrayList<>();
    for (Oracle.Made change : oracle.next(BATCH, keys)) {
      String start = "{\"n\":" + changes++ + ",";
      records.add(
          new ProducerRecord<>(topic, "" + change.id(), start + change.json().substring(1)));
      if (changes % 50 == 0) {
        broken.add(start);
        records.add(new ProducerRecord<>(topic, start, start));
      }
    }
    return records;
  }

  /** Stops after the batch in progress. All that was made has then been sent. */
  void finish() throws Exception {
    if (!sending.cancel(false)) {
      sending.get();
    }
    thread.shutdown();
    assertThat(thread.awaitTermination(2, TimeUnit.MINUTES)).isTrue();
  }

  long changes() {
    return changes;
  }

  List<String> broken() {
    return broken;
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
