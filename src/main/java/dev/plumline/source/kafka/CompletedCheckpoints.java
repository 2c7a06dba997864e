package dev.plumline.source.kafka;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** What a {@link TopicReader} tells its fetcher's thread of the checkpoints that have completed. */
final class CompletedCheckpoints {
  private final AtomicReference<List<TopicSplit>> uncommitted = new AtomicReference<>(List.of());
  private final AtomicInteger count = new AtomicInteger();

  /** Notes one, with the offsets that are to be committed to the consumer's group. */
  void add(List<TopicSplit> offsets) {
    uncommitted.set(offsets);
    count.incrementAndGet();
  }

  List<TopicSplit> takeOffsets() {
    return uncommitted.getAndSet(List.of());
  }

  /** Whether the committer has had the reader's positions, and the time to record them. */
  boolean positionsRecorded() {
    return count.get() >= 3;
  }
}
