package dev.plumline.source.kafka;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.plumline.change.JobFailure;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.source.kafka.TopicFetcher.PartitionBatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.ClusterResource;
import org.apache.kafka.common.ClusterResourceListener;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Notices that a reader's topics are deleted or made again, and says what the reader waits for.
 *
 * <p>A consumer keeps its offsets when a new topic takes the name of one that it reads. It fetches
 * by topic id, though, so it has to renew its metadata before it gets a record of the new one. A
 * look after each such renewal therefore comes before any of those records is passed on.
 */
final class TopicWatch implements AutoCloseable {
  /**
   * What a look found.
   *
   * @param present the partitions that exist
   * @param changes the new positions of those whose topic has another id than they had
   */
  record Sighting(Set<TopicPartition> present, List<PartitionBatch> changes) {}

  private static final Duration INTERVAL = Duration.ofSeconds(5);

  /** Before a second look. The broker that answered the first may have been behind the others. */
  private static final Duration CATCH_UP = Duration.ofSeconds(1);

  private final KafkaInput input;
  private final Waits waits;
  private final Broker broker;
  private final Map<String, Wait> missing = new ConcurrentHashMap<>();

  private volatile boolean suspected;
  private long looked = System.nanoTime();

  TopicWatch(KafkaInput input, Waits waits) {
    this.input = input;
    this.waits = waits;
    this.broker = new Broker(input, waits);
  }

  /** Kafka tells a deserializer of each renewal of its consumer's metadata. */
  private final class Keys extends ByteArrayDeserializer implements ClusterResourceListener {
    @Override
    public void onUpdate(ClusterResource cluster) {
      suspect();
    }
  }

  /** A consumer whose renewals make a look due. */
  KafkaConsumer<byte[], byte[]> connect(Properties properties) {
    return new KafkaConsumer<>(properties, new Keys(), null);
  }

  void suspect() {
    suspected = true;
  }

  boolean isDue() {
    return suspected || System.nanoTime() - looked >= INTERVAL.toNanos();
  }

  /** Asks Kafka about these partitions, and waits for as long as it is away. */
  Sighting look(List<TopicSplit> splits) {
    suspected = false;
    var topics = splits.stream().collect(groupingBy(split -> split.position().topic()));
    Map<TopicPartition, Broker.Found> found =
        broker.patiently(() -> broker.partitions(topics.keySet()));
    if (anyReplaced(splits, found)) {
      LockSupport.parkNanos(CATCH_UP.toNanos());
      found = broker.patiently(() -> broker.partitions(topics.keySet()));
    }
    looked = System.nanoTime();
    return judge(topics, found);
  }

  private boolean anyReplaced(List<TopicSplit> splits, Map<TopicPartition, Broker.Found> found) {
    for (TopicSplit split : splits) {
      Broker.Found first = found.get(new TopicPartition(split.position().topic(), 0));
      if (first == null ? input.bounded() : split.position().predates(first.topicId())) {
        return true;
      }
    }
    return false;
  }

  private Sighting judge(
      Map<String, List<TopicSplit>> topics, Map<TopicPartition, Broker.Found> found) {
    Sighting seen = new Sighting(new HashSet<>(), new ArrayList<>());
    Set<String> wanted = new HashSet<>();
    topics.forEach(
        (topic, own) -> {
          Broker.Found first = found.get(new TopicPartition(topic, 0));
          if (first != null) {
            seen.changes().addAll(changes(own, first.topicId()));
          } else if (input.bounded()) {
            throw new JobFailure("The topic " + topic + " was deleted while it was being loaded");
          } else if (input.topics().contains(topic)) {
            wanted.add("the Kafka topic " + topic + ", which was deleted");
          }
        });
    for (TopicSplit split : topics.values().stream().flatMap(List::stream).toList()) {
      Broker.Found partition = found.get(split.partition());
      if (partition != null) {
        seen.present().add(split.partition());
        if (!partition.hasLeader()) {
          wanted.add("a leader of the Kafka partition " + split.partition());
        }
      }
    }
    waitFor(wanted);
    return seen;
  }

  private List<PartitionBatch> changes(List<TopicSplit> splits, String id) {
    List<TopicSplit> old = splits.stream().filter(split -> split.position().predates(id)).toList();
    if (!old.isEmpty() && input.bounded()) {
      String topic = old.get(0).position().topic();
      throw new JobFailure("The topic " + topic + " was made again while it was being loaded");
    }
    List<PartitionBatch> changes = new ArrayList<>();
    for (TopicSplit split : splits) {
      if (split.position().predates(id)) {
        String warning = split.equals(old.get(0)) ? remade(old, id) : null;
        changes.add(new PartitionBatch(List.of(), split.at(id, 0), warning));
      } else if (split.position().topicId().isEmpty() && !id.isEmpty()) {
        changes.add(new PartitionBatch(List.of(), split.at(id, split.offset()), null));
      }
    }
    return changes;
  }

  private static String remade(List<TopicSplit> old, String id) {
    String offsets =
        old.stream()
            .map(split -> split.partition() + "@" + Math.max(0, split.offset()))
            .sorted()
            .collect(joining(", "));
    return "The topic %s was deleted and made again, with the id %s, and is read from its beginning. Any records that the old one had from %s on were not read"
        .formatted(old.get(0).position().topic(), id, offsets);
  }

  private void waitFor(Set<String> subjects) {
    for (String subject : List.copyOf(missing.keySet())) {
      if (!subjects.contains(subject)) {
        Optional.ofNullable(missing.remove(subject)).ifPresent(Wait::close);
      }
    }
    subjects.forEach(subject -> missing.computeIfAbsent(subject, waits::begin));
  }

  /** Ends a look that waits. Another thread may call this. */
  void cancel() {
    broker.close();
  }

  @Override
  public void close() {
    cancel();
    waitFor(Set.of());
  }
}
