package dev.plumline.source.kafka;

import dev.plumline.change.Positions.Partition;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.kafka.common.TopicPartition;

/**
 * A partition to be read.
 *
 * @param stop the offset before which a load ends
 */
record TopicSplit(Partition position, long stop) implements SourceSplit {
  static final long ENDLESS = Long.MAX_VALUE;

  TopicSplit(TopicPartition partition, String topicId, long offset, long stop) {
    this(new Partition(partition.topic(), partition.partition(), topicId, offset), stop);
  }

  @Override
  public String splitId() {
    return partition().toString();
  }

  TopicPartition partition() {
    return new TopicPartition(position.topic(), position.number());
  }

  long offset() {
    return position.offset();
  }

  TopicSplit at(long offset) {
    return at(position.topicId(), offset);
  }

  TopicSplit at(String topicId, long offset) {
    return new TopicSplit(partition(), topicId, offset, stop);
  }
}
