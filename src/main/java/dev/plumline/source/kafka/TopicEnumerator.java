package dev.plumline.source.kafka;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Positions.Partition;
import dev.plumline.source.Handover;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Finds partitions, and hands each to its reader once. */
final class TopicEnumerator implements SplitEnumerator<TopicSplit, TopicState> {
  private final SplitEnumeratorContext<TopicSplit> context;
  private final KafkaInput input;
  private final Broker broker;
  private final Map<TopicPartition, TopicSplit> assigned = new HashMap<>();
  private final Map<TopicPartition, TopicSplit> waiting = new HashMap<>();
  private final Set<Integer> newReaders = new HashSet<>();
  private final Set<Integer> readersBehind = new HashSet<>();
  private boolean begun;

  /** The same as {@link #begun}, for the thread that asks Kafka, which runs ahead. */
  private boolean asked;

  TopicEnumerator(
      SplitEnumeratorContext<TopicSplit> context,
      KafkaInput input,
      Broker broker,
      TopicState state) {
    this.context = context;
    this.input = input;
    this.broker = broker;
    input.subscribed(state.assigned()).forEach(split -> assigned.put(split.partition(), split));
    input.subscribed(state.waiting()).forEach(split -> waiting.put(split.partition(), split));
    begun = state.begun();
    asked = begun;
  }

  @Override
  public void start() {
    long interval =
        Long.parseLong(input.clientProperties().getProperty(KafkaInput.DISCOVERY_INTERVAL));
    if (input.bounded() || interval <= 0) {
      context.callAsync(() -> broker.patiently(this::discover), this::discovered);
    } else {
      context.callAsync(() -> broker.patiently(this::discover), this::discovered, 0, interval);
    }
  }

  private List<TopicSplit> discover() {
    Map<TopicPartition, Broker.Found> found = broker.subscribed();
    Map<TopicPartition, Long> starts = asked ? Map.of() : broker.starts(found.keySet());
    Map<TopicPartition, Long> stops = input.bounded() ? broker.stops(found.keySet()) : Map.of();
    asked = true;
    List<TopicSplit> splits = new ArrayList<>();
    found.forEach(
        (partition, seen) -> {
          long start = starts.getOrDefault(partition, Partition.EARLIEST);
          long stop = input.bounded() ? requireNonNull(stops.get(partition)) : TopicSplit.ENDLESS;
          splits.add(new TopicSplit(partition, seen.topicId(), start, stop));
        });
    return splits;
  }

  private void discovered(List<TopicSplit> splits, @Nullable Throwable failure) {
    if (failure instanceof CancellationException) {
      return;
    }
    if (failure != null) {
      throw new FlinkRuntimeException("Cannot list the topics of " + input.subject(), failure);
    }
    splits.stream()
        .filter(split -> !assigned.containsKey(split.partition()))
        .forEach(split -> waiting.putIfAbsent(split.partition(), split));
    begun = true;
    assign();
  }

  @Override
  public void addReader(int reader) {
    newReaders.add(reader);
    assign();
  }

  @Override
  public void addSplitsBack(List<TopicSplit> splits, int reader) {
    for (TopicSplit split : splits) {
      assigned.remove(split.partition());
      waiting.put(split.partition(), split);
    }
    assign();
  }

  private void assign() {
    for (int reader : context.registeredReaders().keySet()) {
      List<TopicSplit> own =
          waiting.values().stream().filter(split -> owner(split) == reader).toList();
      if (!own.isEmpty()) {
        context.assignSplits(new SplitsAssignment<>(Map.of(reader, own)));
      }
      for (TopicSplit split : own) {
        waiting.remove(split.partition());
        assigned.put(split.partition(), split);
      }
      if (begun && newReaders.remove(reader)) {
        Handover.send(context, reader, Map.of());
        if (input.bounded()) {
          context.signalNoMoreSplits(reader);
        }
      }
    }
  }

  /** A topic's partitions go round the readers, and topics start at different ones. */
  private int owner(TopicSplit split) {
    Partition partition = split.position();
    return Math.floorMod(
        (long) partition.topic().hashCode() + partition.number(), context.currentParallelism());
  }

  @Override
  public void handleSplitRequest(int reader, @Nullable String host) {}

  @Override
  public void handleSourceEvent(int reader, SourceEvent event) {
    if (((Backlog.Report) event).behind()) {
      readersBehind.add(reader);
    } else {
      readersBehind.remove(reader);
    }
    context.setIsProcessingBacklog(!readersBehind.isEmpty());
  }

  @Override
  public TopicState snapshotState(long checkpoint) {
    return new TopicState(List.copyOf(assigned.values()), List.copyOf(waiting.values()), begun);
  }

  @Override
  public void close() {
    broker.close();
  }
}
