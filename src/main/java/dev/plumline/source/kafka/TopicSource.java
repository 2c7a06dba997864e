package dev.plumline.source.kafka;

import dev.plumline.change.Positions;
import dev.plumline.config.SourceSpec.KafkaInput;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.source.MessageSource;
import java.util.List;
import java.util.Properties;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Kafka topics as messages. Unlike Flink's own Kafka source, it knows each topic's id, moves past
 * transaction markers, and waits for a broker for as long as it takes. The clients' properties are
 * revealed only where they run, so the job graph never has their values.
 */
public final class TopicSource extends MessageSource<TopicSplit, TopicState> {
  static final String DISCOVERY_INTERVAL = "partition.discovery.interval.ms";

  private static final long serialVersionUID = 1L;

  private final KafkaInput input;

  private final Positions read;

  /** Without state, it goes on after what has been {@code read}, if that names any partition. */
  public TopicSource(Plan plan, KafkaInput input, Positions read) {
    super(plan);
    this.input = input;

    this.read = read;
  }

  /** The clients' properties, revealed. */
  static Properties properties(KafkaInput input) {
    Properties properties = new Properties();
    properties.setProperty("isolation.level", "read_committed");
    properties.setProperty("allow.auto.create.topics", "false");
    properties.setProperty("max.poll.records", "2000");
    properties.setProperty("value.deserializer", ByteArrayDeserializer.class.getName());
    properties.setProperty(DISCOVERY_INTERVAL, "5000");
    input.properties().forEach((name, value) -> properties.setProperty(name, value.reveal()));
    properties.setProperty("bootstrap.servers", input.bootstrapServers());
    properties.setProperty("enable.auto.commit", "false");
    // Any other choice skips expired records in silence.
    properties.setProperty("auto.offset.reset", "none");
    return properties;
  }

  static boolean subscribes(KafkaInput input, String topic) {
    return input.topicPattern() != null
        ? topic.matches(input.topicPattern())
        : input.topics().contains(topic);
  }

  /** Without this, a restore would go on reading a topic that the job file no longer names. */
  static List<TopicSplit> subscribed(KafkaInput input, List<TopicSplit> splits) {
    return splits.stream().filter(split -> subscribes(input, split.position().topic())).toList();
  }

  @Override
  protected SourceReader<Message, TopicSplit> reader(SourceReaderContext context) {
    return new TopicReader(context, input, new TopicWatch(input, waits));
  }

  @Override
  public SplitEnumerator<TopicSplit, TopicState> createEnumerator(
      SplitEnumeratorContext<TopicSplit> context) {
    List<TopicSplit> splits =
        read.partitions().values().stream()
            .map(position -> new TopicSplit(position, TopicSplit.ENDLESS))
            .toList();
    return restoreEnumerator(context, new TopicState(List.of(), splits, !splits.isEmpty()));
  }

  @Override
  public SplitEnumerator<TopicSplit, TopicState> restoreEnumerator(
      SplitEnumeratorContext<TopicSplit> context, TopicState state) {
    return new TopicEnumerator(context, input, new Broker(input, waits), state);
  }

  @Override
  public SimpleVersionedSerializer<TopicSplit> getSplitSerializer() {
    return TopicState.SPLITS;
  }

  @Override
  public SimpleVersionedSerializer<TopicState> getEnumeratorCheckpointSerializer() {
    return TopicState.STATES;
  }
}
