package dev.plumline.source.kafka;

import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.change.Positions;
import dev.plumline.message.Message;
import dev.plumline.message.Message.Place;
import dev.plumline.source.kafka.TopicFetcher.PartitionBatch;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Properties;
import java.util.TreeMap;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.flink.connector.base.source.reader.SingleThreadMultiplexSourceReaderBase;
import org.apache.flink.connector.kafka.source.metrics.KafkaSourceReaderMetrics;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Passes on what its {@link TopicFetcher} polls, and keeps each partition's position. */
final class TopicReader
    extends SingleThreadMultiplexSourceReaderBase<
        PartitionBatch, Message, TopicSplit, TopicReader.Cursor> {
  /** A partition as far as it has been passed on. */
  static final class Cursor {
    private final String source;
    private TopicSplit split;

    private Cursor(TopicSplit split) {
      this.source = split.partition() + "@";
      this.split = split;
    }
  }

  /** {@code source} names the record's partition, as its origin does. */
  static Message message(String source, ConsumerRecord<byte[], byte[]> record) {
    Origin origin = new Origin(source, record.offset());
    long time = Math.max(0, record.timestamp());
    Place place = new Place(record.topic(), Event.Change.BY_ARRIVAL, origin, 0, time);
    byte[] value = record.value();
    return value != null && value.length > Message.MAX_BYTES
        ? Message.Unreadable.oversized(place, value)
        : new Message.Json(place, record.key(), value);
  }

  private final KafkaInput input;
  private final TopicWatch watch;
  private final CompletedCheckpoints checkpoints;
  private final Backlog backlog;
  private final boolean commitsToGroup;
  private final NavigableMap<Long, List<TopicSplit>> snapshots = new TreeMap<>();
  private final Positions added = new Positions();
  private Backlog.@Nullable Report reported;

  TopicReader(
      SourceReaderContext context,
      KafkaInput input,
      TopicWatch watch,
      KafkaSourceReaderMetrics metrics,
      CompletedCheckpoints checkpoints,
      Backlog backlog) {
    super(
        () ->
            new TopicFetcher(
                input, context.getIndexOfSubtask(), watch, metrics, checkpoints, backlog),
        new Emitter(context.metricGroup().getIOMetricGroup().getNumRecordsInCounter()),
        ConfigurationUtils.createConfiguration(input.clientProperties()),
        context);
    this.input = input;
    this.watch = watch;
    this.checkpoints = checkpoints;
    this.backlog = backlog;
    Properties properties = input.clientProperties();
    commitsToGroup =
        properties.containsKey("group.id")
            && Boolean.parseBoolean(properties.getProperty("commit.offsets.on.checkpoint", "true"));
  }

  private record Emitter(Counter recordsIn)
      implements RecordEmitter<PartitionBatch, Message, Cursor> {
    @Override
    public void emitRecord(PartitionBatch batch, SourceOutput<Message> output, Cursor cursor) {
      for (ConsumerRecord<byte[], byte[]> record : batch.records()) {
        output.collect(message(cursor.source, record), record.timestamp());
      }
      // Flink has counted the batch as one.
      recordsIn.inc(batch.records().size() - 1L);
      cursor.split = batch.after();
      Positions moved = new Positions();
      moved.put(batch.after().position());
      output.collect(new Message.Standing(moved, false, batch.warning()));
    }
  }

  @Override
  public void addSplits(List<TopicSplit> splits) {
    List<TopicSplit> wanted = input.subscribed(splits);
    if (!wanted.isEmpty()) {
      wanted.forEach(split -> added.put(split.position()));
      super.addSplits(wanted);
    }
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Message> output) throws Exception {
    if (added.size() > 0) {
      output.collect(new Message.Standing(added.take(), false, null));
    }
    // A load has no checkpoints, and Flink fails it if the news meets a reader that has ended.
    if (!input.bounded() && (reported == null || reported.behind() != backlog.behind())) {
      reported = new Backlog.Report(backlog.behind());
      context.sendSourceEventToCoordinator(reported);
    }
    return super.pollNext(output);
  }

  @Override
  public List<TopicSplit> snapshotState(long checkpoint) {
    List<TopicSplit> splits = super.snapshotState(checkpoint);
    if (commitsToGroup) {
      snapshots.put(checkpoint, splits);
    }
    return splits;
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    checkpoints.add(snapshots.getOrDefault(checkpoint, List.of()));
    snapshots.headMap(checkpoint, true).clear();
  }

  @Override
  public void notifyCheckpointAborted(long checkpoint) {
    snapshots.remove(checkpoint);
  }

  @Override
  protected Cursor initializedState(TopicSplit split) {
    return new Cursor(split);
  }

  @Override
  protected TopicSplit toSplitType(String id, Cursor cursor) {
    return cursor.split;
  }

  @Override
  protected void onSplitFinished(Map<String, Cursor> finished) {}

  @Override
  public void close() throws Exception {
    try (watch) {
      watch.cancel();
      super.close();
    }
  }
}
