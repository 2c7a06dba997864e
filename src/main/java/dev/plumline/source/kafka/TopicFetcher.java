package dev.plumline.source.kafka;

import static java.util.stream.Collectors.joining;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Positions.Partition;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.connector.base.source.reader.RecordsBySplits;
import org.apache.flink.connector.base.source.reader.RecordsWithSplitIds;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.connector.base.source.reader.splitreader.SplitsChange;
import org.apache.flink.connector.kafka.source.metrics.KafkaSourceReaderMetrics;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls one reader's partitions, on a thread of its own. A partition's position is the consumer's,
 * which also passes transaction markers and aborted records.
 */
final class TopicFetcher implements SplitReader<TopicFetcher.PartitionBatch, TopicSplit> {
  /** Some of a partition's records, perhaps none, and where it stands after them. */
  record PartitionBatch(
      List<ConsumerRecord<byte[], byte[]>> records, TopicSplit after, @Nullable String warning) {}

  private static final Logger LOG = LoggerFactory.getLogger(TopicFetcher.class);
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration CLOSE = Duration.ofSeconds(5);

  /** Enough to make Flink's cost for each batch small, and few enough not to delay a checkpoint. */
  private static final int BATCH = 256;

  private final TopicWatch watch;
  private final KafkaSourceReaderMetrics metrics;
  private final CompletedCheckpoints checkpoints;
  private final Backlog backlog;
  private final KafkaConsumer<byte[], byte[]> consumer;

  /** Each partition as it stands after the batches so far. */
  private final Map<TopicPartition, TopicSplit> splits = new HashMap<>();

  private RecordsBySplits.Builder<PartitionBatch> batches = new RecordsBySplits.Builder<>();

  /** Whether a split came from format 1, whose commits recorded no positions. */
  private boolean upgrading;

  TopicFetcher(
      KafkaInput input,
      int reader,
      TopicWatch watch,
      KafkaSourceReaderMetrics metrics,
      CompletedCheckpoints checkpoints,
      Backlog backlog) {
    this.watch = watch;
    this.metrics = metrics;
    this.checkpoints = checkpoints;
    this.backlog = backlog;
    Properties properties = input.clientProperties();
    String group = properties.getProperty("group.id", "plumline-" + UUID.randomUUID());
    String client = properties.getProperty("client.id.prefix", group);
    properties.setProperty("client.id", client + "-" + reader);
    consumer = watch.connect(properties);
    metrics.registerNumBytesIn(consumer);
    if (Boolean.parseBoolean(properties.getProperty("register.consumer.metrics", "true"))) {
      metrics.registerKafkaConsumerMetrics(consumer);
    }
  }

  @Override
  public void handleSplitsChanges(SplitsChange<TopicSplit> added) {
    for (TopicSplit split : added.splits()) {
      splits.put(split.partition(), split);
      upgrading |= split.position().topicId().isEmpty() && split.stop() == TopicSplit.ENDLESS;
      metrics.registerTopicPartition(split.partition());
    }
    watch.suspect();
  }

  @Override
  public RecordsWithSplitIds<PartitionBatch> fetch() {
    try {
      commit();
      try {
        poll();
      } catch (OffsetOutOfRangeException e) {
        recover(e);
      }
    } catch (WakeupException | CancellationException interrupted) {
      // Flink has something else for this thread to do.
    }
    RecordsBySplits<PartitionBatch> fetched = batches.build();
    batches = new RecordsBySplits.Builder<>();
    return fetched;
  }

  private void poll() {
    ConsumerRecords<byte[], byte[]> records = ConsumerRecords.empty();
    if (!consumer.assignment().isEmpty()) {
      records = consumer.poll(POLL);
    } else if (!watch.isDue()) {
      LockSupport.parkNanos(POLL.toNanos());
    }
    Set<TopicPartition> sought = watch.isDue() ? follow() : Set.of();
    for (TopicSplit split : List.copyOf(splits.values())) {
      TopicPartition partition = split.partition();
      advance(split, sought.contains(partition) ? List.of() : records.records(partition));
    }
    metrics.updateNumBytesInCounter();
    backlog.polled(records.count(), recordsLeft(), System.nanoTime());
  }

  /** As far as the consumer knows without asking Kafka. */
  private long recordsLeft() {
    return consumer.assignment().stream()
        .mapToLong(partition -> consumer.currentLag(partition).orElse(0))
        .sum();
  }

  private void advance(TopicSplit split, List<ConsumerRecord<byte[], byte[]>> records) {
    TopicPartition partition = split.partition();
    TopicSplit after = split;
    int count = records.size();
    while (count > 0 && records.get(count - 1).offset() >= split.stop()) {
      count--;
    }
    for (int from = 0; from < count; from += BATCH) {
      var some = records.subList(from, Math.min(count, from + BATCH));
      after = split.at(some.get(some.size() - 1).offset() + 1);
      pass(new PartitionBatch(some, after, null));
    }
    if (count > 0) {
      metrics.recordCurrentOffset(partition, after.offset() - 1);
      metrics.maybeAddRecordsLagMetric(consumer, partition);
    }
    long position = Math.min(split.stop(), position(partition));
    if (position > after.offset()) {
      after = split.at(position);
      pass(new PartitionBatch(List.of(), after, null));
    }
    if (after.offset() >= split.stop()) {
      batches.addFinishedSplit(split.splitId());
      splits.remove(partition);
      metrics.removeRecordsLagMetric(partition);
      consumer.assign(consumer.assignment().stream().filter(splits::containsKey).toList());
    }
  }

  /** The consumer's position, if it has one without asking Kafka. */
  private long position(TopicPartition partition) {
    try {
      return consumer.position(partition, Duration.ZERO);
    } catch (TimeoutException | WakeupException | IllegalStateException none) {
      return Partition.EARLIEST;
    }
  }

  private void pass(PartitionBatch batch) {
    splits.put(batch.after().partition(), batch.after());
    batches.add(batch.after(), batch);
  }

  /**
   * Gives the consumer the partitions that exist, and starts again on those of a topic that was
   * made anew. Returns the partitions that the last poll no longer counts for.
   */
  private Set<TopicPartition> follow() {
    TopicWatch.Sighting seen = watch.look(List.copyOf(splits.values()));
    Set<TopicPartition> sought = new HashSet<>(splits.keySet());
    sought.removeIf(
        partition ->
            seen.present().contains(partition) && consumer.assignment().contains(partition));
    for (PartitionBatch change : seen.changes()) {
      pass(change);
      sought.add(change.after().partition());
    }
    if (!seen.present().equals(consumer.assignment())) {
      consumer.assign(seen.present());
    }
    seek(sought);
    return sought;
  }

  private void seek(Set<TopicPartition> partitions) {
    Set<TopicPartition> assigned = consumer.assignment();
    for (TopicSplit split : splits.values()) {
      TopicPartition partition = split.partition();
      if (partitions.contains(partition) && assigned.contains(partition)) {
        if (split.offset() == Partition.EARLIEST) {
          consumer.seekToBeginning(List.of(partition));
        } else {
          consumer.seek(partition, split.offset());
        }
      }
    }
  }

  /** An offset that Kafka does not have is a loss, unless its topic was deleted meanwhile. */
  private void recover(OffsetOutOfRangeException missing) {
    if (upgrading && !checkpoints.positionsRecorded()) {
      // The way on from the failure needs them.
      LockSupport.parkNanos(POLL.toNanos());
    } else if (!follow().containsAll(missing.partitions())) {
      var offsets = missing.offsetOutOfRangePartitions().entrySet().stream();
      String lost =
          offsets.map(at -> at.getKey() + "@" + at.getValue()).sorted().collect(joining(", "));
      throw new JobFailure(
          """
          Kafka no longer has %s: the records expired before they were read, or its log was cut short or made anew.
          To accept the gap and go on, start with --from-target"""
              .formatted(lost),
          missing);
    }
    seek(splits.keySet());
  }

  /** The group's offsets are for lag monitors, so a failure to commit them is only logged. */
  private void commit() {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    Set<TopicPartition> assigned = consumer.assignment();
    for (TopicSplit split : checkpoints.takeOffsets()) {
      if (split.offset() >= 0 && assigned.contains(split.partition())) {
        offsets.put(split.partition(), new OffsetAndMetadata(split.offset()));
      }
    }
    if (offsets.isEmpty()) {
      return;
    }
    consumer.commitAsync(
        offsets,
        (unused, failure) -> {
          if (failure == null) {
            metrics.recordSucceededCommit();
            offsets.forEach(
                (partition, at) -> metrics.recordCommittedOffset(partition, at.offset()));
          } else {
            metrics.recordFailedCommit();
            LOG.warn("The group's offsets were not committed: {}", failure.toString());
          }
        });
  }

  @Override
  public void wakeUp() {
    consumer.wakeup();
  }

  @Override
  public void close() {
    try {
      commit();
    } finally {
      consumer.close(CloseOptions.timeout(CLOSE));
    }
  }
}
