package dev.plumline.source.kafka;

import java.time.Duration;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Whether a reader is far behind its partitions. Flink then takes checkpoints further apart, so
 * that a commit's scan serves more changes. Once a backlog is over, the next checkpoint is one
 * usual interval away, so it ends that long before the reader is due to catch up.
 */
final class Backlog {
  private static final long LEAST_RECORDS = 100_000;

  /** What a reader tells its enumerator, as it starts and when that changes. */
  record Report(boolean behind) implements SourceEvent {}

  private final long intervalNanos;
  private boolean measuring;
  private long since;
  private long fetched;
  private volatile boolean behind;

  Backlog(Duration interval) {
    intervalNanos = interval.toNanos();
  }

  /** Hears how many records a poll gave, and how many it left. */
  void polled(long records, long left, long nanos) {
    if (!measuring) {
      since = nanos;
      fetched = 0;
    }
    measuring = left >= LEAST_RECORDS;
    fetched += records;
    double intervals = (double) (nanos - since) / intervalNanos;
    behind = measuring && (intervals < 1 || left > fetched / intervals);
  }

  boolean behind() {
    return behind;
  }
}
