package dev.plumline.source;

import dev.plumline.config.JobSpec;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.message.Message;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Stops reading while no checkpoint completes, since nothing can be committed and staging would
 * only grow. It blocks no thread, so barriers flow, the job can be stopped, and the next checkpoint
 * that completes opens it again. It goes by the clock, because a checkpoint can fail before any
 * task hears of it.
 */
final class CheckpointGate<S extends SourceSplit> extends ForwardingReader<S> {
  private static final Duration SLACK = Duration.ofSeconds(10);

  /** Large state makes a checkpoint slow, and that is no failure. This is Flink's own timeout. */
  private static final Duration SLOW_CHECKPOINT = Duration.ofMinutes(10);

  private final Waits waits;
  private final Duration patience;
  private final ScheduledExecutorService clock =
      Executors.newSingleThreadScheduledExecutor(new ExecutorThreadFactory("plumline-gate"));

  private volatile @Nullable Hold hold;
  private long completedAt = System.nanoTime();
  private int begunSince;
  private long lastBegun;
  private long lastAborted;

  private record Hold(Wait notice, CompletableFuture<Void> lifted) {}

  CheckpointGate(SourceReader<Message, S> reader, JobSpec job) {
    super(reader);
    waits = Waits.of(job);
    patience = job.batch().timeout().multipliedBy(2).plus(SLACK);
  }

  @Override
  public void start() {
    super.start();
    var unused = clock.scheduleWithFixedDelay(this::holdIfOverdue, 1, 1, TimeUnit.SECONDS);
  }

  private synchronized void holdIfOverdue() {
    // One may be a savepoint, whose completion is not announced.
    boolean underWay = lastBegun > lastAborted && begunSince > 0 && begunSince <= 2;
    Duration allowed = underWay ? patience.plus(SLOW_CHECKPOINT) : patience;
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

  @Override
  public InputStatus pollNext(ReaderOutput<Message> output) throws Exception {
    return hold == null ? super.pollNext(output) : InputStatus.NOTHING_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    Hold current = hold;
    return current == null ? super.isAvailable() : current.lifted();
  }

  @Override
  public List<S> snapshotState(long checkpoint) {
    synchronized (this) {
      begunSince++;
      lastBegun = checkpoint;
    }
    return super.snapshotState(checkpoint);
  }

  @Override
  public void notifyCheckpointAborted(long checkpoint) throws Exception {
    synchronized (this) {
      lastAborted = Math.max(lastAborted, checkpoint);
    }
    super.notifyCheckpointAborted(checkpoint);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) throws Exception {
    synchronized (this) {
      completedAt = System.nanoTime();
      begunSince = lastBegun > checkpoint ? 1 : 0;
      lift();
    }
    super.notifyCheckpointComplete(checkpoint);
  }

  @Override
  public void close() throws Exception {
    clock.shutdownNow();
    lift();
    super.close();
  }
}
