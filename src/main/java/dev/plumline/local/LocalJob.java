package dev.plumline.local;

import dev.plumline.change.JobFailure;
import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import dev.plumline.console.Failure;
import dev.plumline.console.Log;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.executiongraph.ErrorInfo;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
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

  private final MiniCluster cluster;
  private final StreamGraph graph;
  private final JobID id;
  private final boolean bounded;
  private final AtomicInteger signals = new AtomicInteger();

  private boolean running;
  private boolean announced;
  private boolean cancelled;
  private long lastFailure;
  private String lastReason = "";
  private @Nullable CompletableFuture<String> savepoint;

  public LocalJob(MiniCluster cluster, StreamGraph graph, boolean bounded) {
    this.cluster = cluster;
    this.graph = graph;
    this.id = graph.getJobID();
    this.bounded = bounded;
  }

  /** Runs the job, and calls {@code tick} a few times a second with the time that it has run. */
  public Outcome run(Consumer<Duration> tick) throws ExecutionException, InterruptedException {
    Exit.onSignal(this::signal);
    long start = System.nanoTime();
    cluster.submitJob(graph).get();
    CompletableFuture<JobResult> result = cluster.requestJobResult(id);
    while (true) {
      try {
        return outcome(result.get(TICK.toMillis(), TimeUnit.MILLISECONDS));
      } catch (TimeoutException stillRunning) {
        observe(cluster.getExecutionGraph(id).get());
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

  private void observe(AccessExecutionGraph job) {
    running = job.getState() == JobStatus.RUNNING;
    for (AccessExecutionVertex task : job.getAllExecutionVertices()) {
      running &= task.getExecutionState() == ExecutionState.RUNNING;
    }
    ErrorInfo failure = job.getFailureInfo();
    boolean restarts =
        job.getState() == JobStatus.RESTARTING || job.getState() == JobStatus.RUNNING;
    if (failure != null && failure.getTimestamp() != lastFailure && restarts) {
      lastFailure = failure.getTimestamp();
      announced = false;
      String reason = Failure.of(failure.getException()).message();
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
      savepoint =
          cluster.stopWithSavepoint(
              id,
              graph.getJobConfiguration().get(CheckpointingOptions.SAVEPOINT_DIRECTORY),
              false,
              SavepointFormatType.CANONICAL);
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
    // Refused if the job has just ended by itself, which its result then tells.
    var unused = cluster.cancelJob(id);
  }

  private Outcome outcome(JobResult result) throws ExecutionException, InterruptedException {
    if (result.isSuccess()) {
      return savepoint == null ? new Finished() : new Stopped(savepoint.get());
    }
    return failureOnStopping()
        .or(result::getSerializedThrowable)
        .<Outcome>map(Failed::new)
        .orElseGet(Cancelled::new);
  }

  /** Flink reports only that a stop failed. The task that failed knows why. */
  private Optional<Throwable> failureOnStopping() throws ExecutionException, InterruptedException {
    if (savepoint != null) {
      for (AccessExecutionVertex task :
          cluster.getExecutionGraph(id).get().getAllExecutionVertices()) {
        Optional<Throwable> cause = task.getFailureInfo().map(ErrorInfo::getException);
        if (cause.isPresent() && Failure.has(cause.get(), JobFailure.class)) {
          return cause;
        }
      }
    }
    return Optional.empty();
  }
}
