package dev.plumline.source.kafka;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Positions;
import dev.plumline.change.Positions.Partition;
import dev.plumline.config.SetupException;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Holds the positions that a job's commits reached against what Kafka has now, before a start. */
final class TopicPositions {
  /** A partition as it is now, with the offset that {@code source.start} stands for. */
  private record PartitionLog(
      TopicPartition partition, String topicId, long first, long start, long end) {
    @Nullable Partition positionIn(Positions read) {
      return read.partitions().get(partition.toString());
    }
  }

  private TopicPositions() {}

  /** As {@link dev.plumline.source.Connector#firstRepeat}. */
  static Optional<String> firstRepeat(KafkaInput input, @Nullable Positions read) {
    for (PartitionLog log : logs(input)) {
      long reached = read == null ? log.end() : 0;
      Partition position = read == null ? null : log.positionIn(read);
      if (position != null && !position.predates(log.topicId())) {
        reached = Math.min(position.offset(), log.end());
      }
      if (log.start() < reached) {
        return Optional.of(log.partition() + "@" + log.start());
      }
    }
    return Optional.empty();
  }

  /**
   * As {@link dev.plumline.source.Connector#resumeAt}. A topic that is only made again is left to
   * the readers.
   */
  static List<String> skipGaps(KafkaInput input, Positions read) {
    List<String> warnings = new ArrayList<>();
    for (PartitionLog log : logs(input)) {
      Partition position = log.positionIn(read);
      if (position == null || position.offset() == Partition.EARLIEST) {
        continue;
      }
      boolean remade = position.predates(log.topicId());
      long next = remade ? 0 : position.offset();
      if (next < log.first()) {
        String cause =
            remade ? "The topic " + position.topic() + " was deleted and made again. " : "";
        warnings.add(
            "%sThe records of %s from offset %d to %d expired before they were read"
                .formatted(cause, log.partition(), next, log.first() - 1));
      } else if (next > log.end()) {
        warnings.add(
            "%s had been read up to offset %d and now ends at %d, so it is read from its beginning"
                .formatted(log.partition(), next, log.end()));
      } else {
        continue;
      }
      read.put(
          new Partition(position.topic(), position.number(), log.topicId(), Partition.EARLIEST));
    }
    return warnings;
  }

  private static List<PartitionLog> logs(KafkaInput input) {
    try (Broker broker = new Broker(input, Waits.UNLISTED);
        Wait unused = Waits.UNLISTED.begin(input.subject())) {
      Map<TopicPartition, Broker.Found> found = broker.subscribed();
      Map<TopicPartition, Long> firsts = broker.beginnings(found.keySet());
      Map<TopicPartition, Long> starts = broker.starts(found.keySet());
      Map<TopicPartition, Long> ends = broker.ends(found.keySet());
      return found.keySet().stream()
          .sorted(
              Comparator.comparing(TopicPartition::topic).thenComparing(TopicPartition::partition))
          .map(
              partition ->
                  new PartitionLog(
                      partition,
                      requireNonNull(found.get(partition)).topicId(),
                      requireNonNull(firsts.get(partition)),
                      requireNonNull(starts.get(partition)),
                      requireNonNull(ends.get(partition))))
          .toList();
    } catch (KafkaException e) {
      throw new SetupException(
          "Cannot look up the offsets of %s: %s".formatted(input.subject(), e.getMessage()), e);
    }
  }
}
