package dev.plumline.source.kafka;

import dev.plumline.db.Waits;
import dev.plumline.message.Message;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads the latest records of each partition, in no consumer group. */
final class TopicSample {
  private static final int RECORDS = 100_000;
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private TopicSample() {}

  static void read(KafkaInput input, Consumer<Message> to) {
    Properties properties = input.clientProperties();
    properties.remove("group.id");
    var bytes = new ByteArrayDeserializer();
    try (Broker broker = new Broker(input, Waits.UNLISTED);
        var consumer = new KafkaConsumer<>(properties, bytes, bytes)) {
      Map<TopicPartition, Long> starts = broker.beginnings(broker.subscribed().keySet());
      Map<TopicPartition, Long> ends = new HashMap<>(broker.stops(starts.keySet()));
      int each = Math.max(1, RECORDS / Math.max(100, ends.size()));
      consumer.assign(ends.keySet());
      ends.forEach(
          (partition, end) ->
              consumer.seek(partition, Math.max(starts.getOrDefault(partition, 0L), end - each)));
      for (Instant deadline = Instant.now().plus(PATIENCE);
          !ends.isEmpty() && Instant.now().isBefore(deadline); ) {
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          to.accept(TopicReader.message(record.topic() + "-" + record.partition() + "@", record));
        }
        ends.entrySet().removeIf(end -> consumer.position(end.getKey()) >= end.getValue());
      }
    } catch (KafkaException e) {
      // The run waits for the broker, or says why it cannot read.
    }
  }
}
