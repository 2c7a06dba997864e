package dev.plumline.source.kafka;

import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.message.Message;
import dev.plumline.message.Message.Place;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Makes a message of each record of one partition. */
final class KafkaMessages {
  private final String source;

  KafkaMessages(TopicSplit split) {
    source = split.partition() + "@";
  }

  Message of(ConsumerRecord<byte[], byte[]> record) {
    Place place =
        new Place(
            record.topic(),
            Event.Change.BY_ARRIVAL,
            new Origin(source, record.offset()),
            0,
            Math.max(0, record.timestamp()));
    byte[] value = record.value();
    return value != null && value.length > Message.MAX_BYTES
        ? Message.Unreadable.oversized(place, value)
        : new Message.Json(place, record.key(), value);
  }
}
