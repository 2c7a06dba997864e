package dev.plumline.source.kafka;

import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.decode.MessageReaders;
import dev.plumline.message.Message;
import dev.plumline.message.Message.Place;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Makes a message of each Kafka record. */
final class KafkaMessages {
  /** By topic and partition, the string that the origins of its records share. */
  private final Map<String, Map<Integer, String>> sources = new HashMap<>();

  Message of(ConsumerRecord<byte[], byte[]> record) {
    Place place =
        new Place(
            record.topic(),
            Event.Change.BY_ARRIVAL,
            new Origin(source(record.topic(), record.partition()), record.offset()),
            0,
            Math.max(0, record.timestamp()));
    byte[] value = record.value();
    return value != null && value.length > Message.MAX_BYTES
        ? MessageReaders.oversized(place, value)
        : new Message.Json(place, record.key(), value);
  }

  private String source(String topic, int partition) {
    Map<Integer, String> partitions = sources.computeIfAbsent(topic, unused -> new HashMap<>());
    String source = partitions.get(partition);
    if (source == null) {
      source = topic + "-" + partition + "@";
      partitions.put(partition, source);
    }
    return source;
  }
}
