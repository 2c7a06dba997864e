package dev.plumline.local;

import dev.plumline.change.JobFailure;
import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import dev.plumline.console.Failure;
import dev.plumline.console.Log;
import dev.plumline.flink.InProcessCluster;
import dev.plumline.flink.SubmittedJob;
import dev.plumline.flink.SubmittedJob.Ending;
import dev.plumline.flink.SubmittedJob.Restart;
import dev.plumline.flink.SubmittedJob.Sight;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One job on the local cluster, from its submission to its end. The first signal stops a continuous
 * job with a savepoint and cancels a bounded one; each further signal is less patient.
 */
public final class LocalJob {
  private static final Logger LOG = LoggerFactory.getLogger(LocalJob.class);
  private static final Duration TICK = Duration.ofMillis(250);

  /** How a job ended. */
  public sealed interface Outcome {}

  /** It reached the end of its input, or somebody else stopped it. */
  public record Finished() implements Outcome {}

  public record Stopped(String savepoint) implements Outcome {}

  public record Cancelled() implements Outcome {}

  public record Failed(Throwable cause) implements Outcome {}

  private final SubmittedJob job;
  private final boolean bounded;
  private final AtomicInteger signals = new AtomicInteger();

  private boolean running;
  private boolean announced;
  private boolean cancelled;
  private long lastFailure;
  private String lastReason = "";
  private @Nullable CompletableFuture<String> savepoint;

  /** Submits the job. */
  public LocalJob(InProcessCluster cluster, StreamGraph graph, boolean bounded)
      throws ExecutionException, InterruptedException {
    this.bounded = bounded;
    Exit.onSignal(this::signal);
    job = new SubmittedJob(cluster, graph);
  }

  /**
   * Waits for its end, and calls {@code tick} a few times a second with the time that it has run.
   */
  public Outcome run(Consumer<Duration> tick) throws ExecutionException, InterruptedException {
    long start = System.nanoTime();
    Future<Ending> ending = job.ending();
    while (true) {
      try {
        return outcome(ending.get(TICK.toMillis(), TimeUnit.MILLISECONDS));
      } catch (TimeoutException stillRunning) {
        observe(job.look());
        obeySignals();
        tick.accept(Duration.ofNanos(System.nanoTime() - start));
      }
    }
  }

  private void signal() {
    int count = signals.incrementAndGet();
    if (count == 1 && !bounded) {
      Console.note("Stopping with a savepoint. Ctrl-C again cancels instead.");
    } else if (count == (bounded ? 1 : 2)) {
      Console.note("Cancelling.");
    } else {
      Exit.with(Exit.FAILED);
    }
  }

  private void observe(Sight sight) {
    running = sight.running();
    Restart restart = sight.restart();
    if (restart != null && restart.timestamp() != lastFailure) {
      lastFailure = restart.timestamp();
      announced = false;
      String reason = Failure.of(restart.cause()).message();
      if (!reason.equals(lastReason)) {
        Console.note("Restarting from the last checkpoint, because: " + reason + Log.pointer());
      }
      lastReason = reason;
    } else if (running && !announced && !bounded && signals.get() == 0) {
      announced = true;
      Console.note(lastFailure == 0 ? "Running. Ctrl-C stops with a savepoint." : "Running again.");
    }
  }

  /** Flink stops only a job whose tasks all run. A first start is waited for; a restart is not. */
  private void obeySignals() {
    if (signals.get() == 0 || cancelled) {
      return;
    }
    if (bounded || signals.get() > 1) {
      cancel();
    } else if (savepoint == null && running) {
      savepoint = job.stopWithSavepoint();
    } else if (savepoint == null && lastFailure != 0) {
      Console.note("The job is restarting and can take no savepoint, so it is cancelled.");
      cancel();
    } else if (savepoint != null && savepoint.isCompletedExceptionally()) {
      Throwable cause = savepoint.handle((path, error) -> error).join();
      LOG.warn("The savepoint failed", cause);
      Console.note("The savepoint failed: " + Failure.of(cause).message());
      cancel();
    }
  }

  private void cancel() {
    cancelled = true;
    job.cancel();
  }

  private Outcome outcome(Ending ending) throws ExecutionException, InterruptedException {
    if (ending.succeeded()) {
      return savepoint == null ? new Finished() : new Stopped(savepoint.get());
    }
    // Flink reports only that a stop failed. The task that failed knows why.
    List<Throwable> ofTasks = savepoint == null ? List.of() : job.look().taskFailures();
    return ofTasks.stream()
        .filter(cause -> Failure.has(cause, JobFailure.class))
        .findFirst()
        .or(ending::failure)
        .<Outcome>map(Failed::new)
        .orElseGet(Cancelled::new);
  }
}
