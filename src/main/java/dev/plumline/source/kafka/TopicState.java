package dev.plumline.source.kafka;

import dev.plumline.change.StoredJson;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.connector.kafka.source.enumerator.KafkaSourceEnumStateSerializer;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplitSerializer;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * What a checkpoint keeps of the search for partitions.
 *
 * @param assigned the partitions that readers have, as they were handed out
 * @param waiting those that no reader has yet
 * @param begun whether {@code source.start} has been applied. A partition that is found later is
 *     read from its first record
 */
record TopicState(List<TopicSplit> assigned, List<TopicSplit> waiting, boolean begun) {
  static final SimpleVersionedSerializer<TopicSplit> SPLITS =
      new JsonStateSerializer<>(
          new StoredJson<>("A Kafka partition's state", TopicSplit.class),
          new KafkaPartitionSplitSerializer(),
          TopicState::upgrade);

  static final SimpleVersionedSerializer<TopicState> STATES =
      new JsonStateSerializer<>(
          new StoredJson<>("The Kafka source's state", TopicState.class),
          new KafkaSourceEnumStateSerializer(),
          state ->
              new TopicState(
                  upgrade(state.assignedSplits()),
                  upgrade(state.unassignedSplits()),
                  state.initialDiscoveryFinished()));

  private static List<TopicSplit> upgrade(Collection<KafkaPartitionSplit> splits) {
    return splits.stream().map(TopicState::upgrade).toList();
  }

  private static TopicSplit upgrade(KafkaPartitionSplit split) {
    return new TopicSplit(
        split.getTopicPartition(), "", split.getStartingOffset(), TopicSplit.ENDLESS);
  }

  /** Writes JSON. Format 1 stored the state of Flink's Kafka connector, which has no topic ids. */
  private record JsonStateSerializer<T, C>(
      StoredJson<T> json, SimpleVersionedSerializer<C> connector, Function<C, T> upgrade)
      implements SimpleVersionedSerializer<T> {
    /** Far above the connector's own versions. */
    private static final int JSON = 100;

    @Override
    public int getVersion() {
      return JSON;
    }

    @Override
    public byte[] serialize(T value) throws IOException {
      return json.toBytes(value);
    }

    @Override
    public T deserialize(int version, byte[] bytes) throws IOException {
      return version == JSON
          ? json.fromBytes(bytes)
          : upgrade.apply(connector.deserialize(version, bytes));
    }
  }
}
