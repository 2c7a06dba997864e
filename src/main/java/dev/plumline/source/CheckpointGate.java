package dev.plumline.source;

import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import java.io.Serializable;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Stops reading while no checkpoint completes, since nothing can be committed and staging would
 * only grow. It blocks no thread, so barriers flow, the job can be stopped, and the next checkpoint
 * that completes opens it again. It goes by the clock, because a checkpoint can fail before any
 * task hears of it.
 */
public final class CheckpointGate implements AutoCloseable {
  /** How late a checkpoint may be, beyond two intervals. */
  public static final Duration SLACK = Duration.ofSeconds(10);

  /**
   * The job's settings of checkpoints.
   *
   * @param interval the usual time from the end of one to the start of the next. A backlog adds at
   *     most {@link #SLACK}
   * @param timeout how long one may take. Large state makes it slow, and that is no failure
   */
  record Pace(Duration interval, Duration timeout) implements Serializable {
    static Pace of(CheckpointConfig config) {
      long gap = Math.max(config.getCheckpointInterval(), config.getMinPauseBetweenCheckpoints());
      return new Pace(Duration.ofMillis(gap), Duration.ofMillis(config.getCheckpointTimeout()));
    }
  }

  private final Waits waits;
  private final Pace pace;
  private final ScheduledExecutorService clock =
      Executors.newSingleThreadScheduledExecutor(new ExecutorThreadFactory("plumline-gate"));

  private volatile @Nullable Hold hold;
  private long completedAt = System.nanoTime();
  private int begunSince;
  private long lastBegun;
  private long lastAborted;

  private record Hold(Wait notice, CompletableFuture<Void> lifted) {}

  CheckpointGate(Waits waits, Pace pace) {
    this.waits = waits;
    this.pace = pace;
  }

  void start() {
    var unused = clock.scheduleWithFixedDelay(this::holdIfOverdue, 1, 1, TimeUnit.SECONDS);
  }

  private synchronized void holdIfOverdue() {
    // One may be a savepoint, whose completion is not announced.
    boolean underWay = lastBegun > lastAborted && begunSince > 0 && begunSince <= 2;
    Duration allowed =
        pace.interval().multipliedBy(2).plus(SLACK).plus(underWay ? pace.timeout() : Duration.ZERO);
    if (hold == null
        && !clock.isShutdown()
        && Duration.ofNanos(System.nanoTime() - completedAt).compareTo(allowed) > 0) {
      Wait notice = waits.begin("a checkpoint to complete");
      hold = new Hold(notice, new CompletableFuture<>());
      notice.because(
          "the source is held back until one does; the job manager's log says why, and usually it is the checkpoint storage");
    }
  }

  private synchronized void lift() {
    Hold current = hold;
    hold = null;
    if (current != null) {
      current.notice().close();
      current.lifted().complete(null);
    }
  }

  /** What completes when reading may go on; null unless the source is held back. */
  @Nullable CompletableFuture<Void> held() {
    Hold current = hold;
    return current == null ? null : current.lifted();
  }

  synchronized void begun(long checkpoint) {
    begunSince++;
    lastBegun = checkpoint;
  }

  synchronized void aborted(long checkpoint) {
    lastAborted = Math.max(lastAborted, checkpoint);
  }

  synchronized void completed(long checkpoint) {
    completedAt = System.nanoTime();
    begunSince = lastBegun > checkpoint ? 1 : 0;
    lift();
  }

  @Override
  public void close() {
    clock.shutdownNow();
    lift();
  }
}
