package dev.plumline.commit;

import dev.plumline.change.Positions;
import dev.plumline.change.Positions.Partition;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How far the commits are behind the source. It holds what the source had at each look against the
 * positions that are committed, so it needs no time from the records, which may be old or have
 * none.
 */
public final class SourceLag {
  /** The longer a partition is behind, the coarser its marks, so that they stay few. */
  private static final int MARKS_PER_AGE = 20;

  /** A partition of one incarnation of a topic, or a file. A file ends at 1. */
  private record Stream(String name, @Nullable String topicId) {}

  /** An offset that is not committed yet. At {@code since}, the source ended at the mark before. */
  private record Mark(long end, Instant since) {}

  /**
   * How it stands.
   *
   * @param caughtUpAt all that the source held at this time is committed
   * @param backlog the records of Kafka, or the files, that are not. 0 if there are none
   */
  record Standing(Instant caughtUpAt, long backlog) {}

  private final Map<Stream, Deque<Mark>> open = new HashMap<>();
  private Positions committed = new Positions();
  private boolean assumed;
  private Map<Stream, Long> ends = Map.of();
  private Set<String> finishedFiles = Set.of();
  private Instant lookedAt;

  /** Until the first look, it stands as it did {@code before} this attempt. */
  SourceLag(Instant before) {
    lookedAt = before;
  }

  /** Whether a source that has these ends holds anything beyond what is committed. */
  public static boolean isBehind(Positions committed, Positions ends) {
    SourceLag lag = new SourceLag(Instant.EPOCH);
    lag.committed(committed);
    lag.saw(ends, Instant.EPOCH);
    return lag.standing().backlog() > 0;
  }

  /** Hears what the source held when it was asked at this time. */
  synchronized void saw(Positions source, Instant at) {
    Map<Stream, Long> seen = new HashMap<>();
    source
        .partitions()
        .forEach((name, end) -> seen.put(new Stream(name, end.topicId()), end.offset()));
    source.files().keySet().forEach(path -> seen.put(new Stream(path, null), 1L));
    seen.forEach(
        (stream, end) -> {
          if (end > reached(stream)) {
            mark(open.computeIfAbsent(stream, unused -> new ArrayDeque<>(1)), end);
          }
        });
    ends = seen;
    lookedAt = at;
  }

  private void mark(Deque<Mark> marks, long end) {
    Mark last = marks.peekLast();
    if (last == null) {
      marks.add(new Mark(end, lookedAt));
    } else if (end > last.end()) {
      Duration age = Duration.between(marks.getFirst().since(), lookedAt);
      boolean close = last.since().plus(age.dividedBy(MARKS_PER_AGE)).isAfter(lookedAt);
      marks.add(new Mark(end, close ? marks.removeLast().since() : lookedAt));
    }
  }

  /** Goes by an earlier attempt's positions, until this one's first checkpoint has told all. */
  synchronized void assume(Positions earlier) {
    committed(earlier);
    assumed = true;
  }

  /** Hears that a checkpoint is committed, and which positions it moved. */
  synchronized void committed(Positions moved) {
    if (assumed && moved.size() > 0) {
      committed = new Positions();
      assumed = false;
    }
    committed.putAll(moved);
    committed.forgetGoneFiles();
    finishedFiles = committed.finishedFiles();
    // What the source no longer has will not be read either.
    open.keySet().retainAll(ends.keySet());
    open.forEach(
        (stream, marks) -> {
          long reached = reached(stream);
          marks.removeIf(mark -> mark.end() <= reached);
        });
    open.values().removeIf(Deque::isEmpty);
  }

  private long reached(Stream stream) {
    if (stream.topicId() == null) {
      return finishedFiles.contains(stream.name()) ? 1 : 0;
    }
    Partition position = committed.partitions().get(stream.name());
    return position == null || position.predates(stream.topicId())
        ? 0
        : Math.max(0, position.offset());
  }

  synchronized Standing standing() {
    return new Standing(
        open.values().stream()
            .map(marks -> marks.getFirst().since())
            .min(Comparator.naturalOrder())
            .orElse(lookedAt),
        open.entrySet().stream()
            .mapToLong(stream -> stream.getValue().getLast().end() - reached(stream.getKey()))
            .sum());
  }
}
