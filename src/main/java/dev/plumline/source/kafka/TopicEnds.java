package dev.plumline.source.kafka;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Positions;
import dev.plumline.change.Positions.Partition;
import dev.plumline.source.SourceEnds;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Where the job's partitions end. A transaction that is still open does not count. */
record TopicEnds(Broker broker) implements SourceEnds {
  @Override
  public Positions now() {
    Map<TopicPartition, Broker.Found> found = broker.subscribed();
    Positions ends = new Positions();
    broker
        .stops(found.keySet())
        .forEach(
            (partition, end) -> {
              String topicId = requireNonNull(found.get(partition)).topicId();
              ends.put(new Partition(partition.topic(), partition.partition(), topicId, end));
            });
    return ends;
  }

  @Override
  public void close() {
    broker.close();
  }
}
