package dev.plumline.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.executiongraph.ErrorInfo;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.jspecify.annotations.Nullable;

/** A job on the {@link InProcessCluster}. */
public final class SubmittedJob {
  /** Why the job is restarting, or last did so, and when it failed. */
  public record Restart(long timestamp, Throwable cause) {}

  /** How it ended. One that neither succeeded nor has a failure was cancelled. */
  public record Ending(boolean succeeded, Optional<? extends Throwable> failure) {}

  /** How it is at one moment. It is {@code running} once all of its tasks are. */
  public record Sight(boolean running, @Nullable Restart restart, List<Throwable> taskFailures) {}

  private final InProcessCluster cluster;
  private final StreamGraph graph;

  public SubmittedJob(InProcessCluster cluster, StreamGraph graph)
      throws ExecutionException, InterruptedException {
    this.cluster = cluster;
    this.graph = graph;
    cluster.submitJob(graph).get();
  }

  public Future<Ending> ending() {
    return cluster
        .requestJobResult(graph.getJobID())
        .thenApply(result -> new Ending(result.isSuccess(), result.getSerializedThrowable()));
  }

  public Sight look() throws ExecutionException, InterruptedException {
    AccessExecutionGraph job = cluster.getExecutionGraph(graph.getJobID()).get();
    boolean running = job.getState() == JobStatus.RUNNING;
    ErrorInfo failure =
        running || job.getState() == JobStatus.RESTARTING ? job.getFailureInfo() : null;
    List<Throwable> taskFailures = new ArrayList<>();
    for (AccessExecutionVertex task : job.getAllExecutionVertices()) {
      running &= task.getExecutionState() == ExecutionState.RUNNING;
      task.getFailureInfo().ifPresent(info -> taskFailures.add(info.getException()));
    }
    Restart restart =
        failure == null ? null : new Restart(failure.getTimestamp(), failure.getException());
    return new Sight(running, restart, taskFailures);
  }

  /** Stops it, and gives the savepoint's path. */
  public CompletableFuture<String> stopWithSavepoint() {
    String directory = graph.getJobConfiguration().get(CheckpointingOptions.SAVEPOINT_DIRECTORY);
    return cluster.stopWithSavepoint(
        graph.getJobID(), directory, false, SavepointFormatType.CANONICAL);
  }

  public void cancel() {
    // Refused if the job has just ended by itself, which its ending then tells.
    var unused = cluster.cancelJob(graph.getJobID());
  }
}
