package dev.plumline.source.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;

import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** What Kafka says of a job's topics, and patience while it is away. */
final class Broker implements AutoCloseable {
  /**
   * A partition that exists.
   *
   * @param topicId empty from a broker that is too old to have one
   */
  record Found(String topicId, boolean hasLeader) {}

  private static final Duration PAUSE = Duration.ofMillis(500);

  private final KafkaInput input;
  private final Waits waits;
  private final Properties properties;
  private @Nullable Admin admin;
  private volatile boolean closed;

  Broker(KafkaInput input, Waits waits) {
    this.input = input;
    this.waits = waits;
    this.properties = input.clientProperties();
  }

  /** Asks until Kafka answers. Throws {@link CancellationException} once this is closed. */
  <T> T patiently(Supplier<T> question) {
    try (Wait wait = waits.begin(input.subject())) {
      while (!closed) {
        try {
          return question.get();
        } catch (KafkaException e) {
          if (closed) {
            break;
          }
          // A broker's name may leave the DNS with it.
          boolean unresolved = String.valueOf(e.getCause()).contains("No resolvable bootstrap");
          if (!unresolved && !(e instanceof RetriableException)) {
            throw e;
          }
          wait.because(unresolved ? "its name is not found" : String.valueOf(e.getMessage()));
          LockSupport.parkNanos(PAUSE.toNanos());
        }
      }
    }
    throw new CancellationException();
  }

  Set<String> topics(ListTopicsOptions options) {
    return answer(admin().listTopics(options).names());
  }

  /** The partitions of the topics that the job reads. */
  Map<TopicPartition, Found> subscribed() {
    return partitions(
        input.topicPattern() == null
            ? input.topics()
            : topics(new ListTopicsOptions()).stream().filter(input::subscribes).toList());
  }

  /** The partitions of those of these topics that exist. */
  Map<TopicPartition, Found> partitions(Collection<String> topics) {
    Map<TopicPartition, Found> found = new HashMap<>();
    for (var described : admin().describeTopics(topics).topicNameValues().values()) {
      TopicDescription topic;
      try {
        topic = answer(described);
      } catch (UnknownTopicOrPartitionException deleted) {
        continue;
      }
      Uuid uuid = topic.topicId();
      String id = uuid == null || uuid.equals(Uuid.ZERO_UUID) ? "" : uuid.toString();
      for (TopicPartitionInfo partition : topic.partitions()) {
        boolean led = partition.leader() != null && !partition.leader().isEmpty();
        found.put(new TopicPartition(topic.name(), partition.partition()), new Found(id, led));
      }
    }
    return found;
  }

  /** Where {@code source.start} says that reading begins. */
  Map<TopicPartition, Long> starts(Collection<TopicPartition> partitions) {
    return switch (input.start()) {
      case EARLIEST -> beginnings(partitions);
      case LATEST -> ends(partitions);
      case TIMESTAMP -> {
        long millis = Math.max(0, requireNonNull(input.startTime()).toEpochMilli());
        Map<TopicPartition, Long> offsets = ends(partitions);
        offsets.putAll(
            offsets(partitions, OffsetSpec.forTimestamp(millis), IsolationLevel.READ_UNCOMMITTED));
        yield offsets;
      }
      case GROUP -> {
        Map<TopicPartition, Long> offsets = beginnings(partitions);
        var group = admin().listConsumerGroupOffsets(properties.getProperty("group.id"));
        for (var committed : answer(group.partitionsToOffsetAndMetadata()).entrySet()) {
          if (committed.getValue() != null) {
            offsets.replace(committed.getKey(), committed.getValue().offset());
          }
        }
        yield offsets;
      }
    };
  }

  Map<TopicPartition, Long> beginnings(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
  }

  Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /** Where a load ends. It does not wait for a transaction that is still open. */
  Map<TopicPartition, Long> stops(Collection<TopicPartition> partitions) {
    boolean committed = properties.getProperty("isolation.level").strip().equals("read_committed");
    var level = committed ? IsolationLevel.READ_COMMITTED : IsolationLevel.READ_UNCOMMITTED;
    return offsets(partitions, OffsetSpec.latest(), level);
  }

  /** Leaves out the partitions that have no such offset. */
  private Map<TopicPartition, Long> offsets(
      Collection<TopicPartition> partitions, OffsetSpec which, IsolationLevel level) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    if (!partitions.isEmpty()) {
      var wanted = partitions.stream().collect(toMap(identity(), partition -> which));
      answer(admin().listOffsets(wanted, new ListOffsetsOptions(level)).all())
          .forEach((partition, found) -> offsets.put(partition, found.offset()));
    }
    offsets.values().removeIf(offset -> offset < 0);
    return offsets;
  }

  /** The client, which is made on first use. */
  synchronized Admin admin() {
    if (closed) {
      throw new CancellationException();
    }
    if (admin == null) {
      admin = Admin.create(properties);
    }
    return admin;
  }

  private static <T> T answer(Future<T> request) {
    try {
      return request.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw (CancellationException) new CancellationException().initCause(e);
    }
  }

  /** Ends any wait. Another thread may call this. */
  @Override
  public synchronized void close() {
    closed = true;
    if (admin != null) {
      admin.close(Duration.ZERO);
    }
  }
}
