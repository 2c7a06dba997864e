package dev.plumline.source.kafka;

import dev.plumline.change.Positions;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.source.MessageSource;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.connector.kafka.source.metrics.KafkaSourceReaderMetrics;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Kafka topics as messages. Unlike Flink's own Kafka source, it knows each topic's id, moves past
 * transaction markers, and waits for a broker for as long as it takes. The clients' properties are
 * revealed only where they run, so the job graph never has their values.
 */
final class TopicSource extends MessageSource<TopicSplit, TopicState> {
  private static final long serialVersionUID = 1L;

  private final KafkaInput input;
  private final Positions read;
  private final Duration interval;

  /** Without state, it goes on after what has been {@code read}, if that names any partition. */
  TopicSource(Plan plan, KafkaInput input, Positions read) {
    super(plan);
    this.input = input;
    this.read = read;
    interval = plan.job().batch().timeout();
  }

  @Override
  protected SourceReader<Message, TopicSplit> reader(SourceReaderContext context) {
    var metrics = new KafkaSourceReaderMetrics(context.metricGroup());
    return new TopicReader(
        context,
        input,
        new TopicWatch(input, waits),
        metrics,
        new CompletedCheckpoints(),
        new Backlog(interval));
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
