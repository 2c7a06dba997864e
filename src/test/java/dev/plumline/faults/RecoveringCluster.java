package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.StreamSupport;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.FailedCheckpointStats;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.util.FileUtils;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.ZooKeeper;

/** One job on a Flink cluster in this process, which ZooKeeper makes highly available. */
final class RecoveringCluster implements AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";

  private final Path storage = Files.createTempDirectory("plumline-recovery");
  private final TestingServer zooKeeper =
      new TestingServer(
          new InstanceSpec(
              null,
              -1,
              -1,
              -1,
              true,
              -1,
              -1,
              -1,
              Map.of("clientPortAddress", LOOPBACK, "admin.enableServer", "false"),
              LOOPBACK),
          true);
  private MiniCluster cluster;
  private int taskManager;
  private JobID job;

  RecoveringCluster() throws Exception {
    start();
  }

  private void start() throws Exception {
    Configuration options =
        Configuration.fromMap(
            Map.of(
                "high-availability.type", "zookeeper",
                "high-availability.zookeeper.quorum", zooKeeper.getConnectString(),
                "high-availability.storageDir", storage.toUri().toString(),
                "rest.address", LOOPBACK,
                "rest.bind-address", LOOPBACK,
                "rest.bind-port", "0",
                "jobmanager.bind-host", LOOPBACK,
                "taskmanager.bind-host", LOOPBACK,
                "taskmanager.host", LOOPBACK));
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(options)
                .setCommonBindAddress(LOOPBACK)
                .setNumSlotsPerTaskManager(3)
                .build());
    cluster.start();
    taskManager = 0;
  }

  void submit(JobGraph graph) throws Exception {
    job = graph.getJobID();
    cluster.submitJob(graph).get();
  }

  void replaceTaskManager() throws Exception {
    cluster.terminateTaskManager(taskManager++).get();
    cluster.startTaskManager();
  }

  /** Ends the whole cluster. The next one knows only what is in ZooKeeper and in storage. */
  void replaceJobManager() throws Exception {
    cluster.closeAsyncWithoutCleaningHighAvailabilityData().get();
    start();
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(() -> graph().getState() == JobStatus.RUNNING);
  }

  /**
   * Does what the Kubernetes operator does in a last-state upgrade: the next cluster finds the
   * job's checkpoints and not its graph, and is given a new one under the same id.
   */
  void upgrade(Callable<JobGraph> next) throws Exception {
    cluster.closeAsyncWithoutCleaningHighAvailabilityData().get();
    try (ZooKeeper client = new ZooKeeper(zooKeeper.getConnectString(), 60_000, event -> {})) {
      ZKUtil.deleteRecursive(client, "/flink/default/execution-plans");
    }
    start();
    JobGraph graph = next.call();
    graph.setJobID(job);
    submit(graph);
  }

  private AccessExecutionGraph graph() throws Exception {
    return cluster.getExecutionGraph(job).get();
  }

  void assertAlive() throws Exception {
    AccessExecutionGraph graph = graph();
    assertThat(graph.getState().isGloballyTerminalState())
        .as(
            () ->
                graph.getFailureInfo() == null
                    ? "ended"
                    : graph.getFailureInfo().getExceptionAsString())
        .isFalse();
  }

  boolean allTasksRun() throws Exception {
    return StreamSupport.stream(graph().getAllExecutionVertices().spliterator(), false)
        .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
  }

  /** Whether a checkpoint that began after this time has timed out. */
  boolean checkpointExpiredSince(Instant time) throws Exception {
    FailedCheckpointStats failed =
        graph().getCheckpointStatsSnapshot().getHistory().getLatestFailedCheckpoint();
    return failed != null
        && failed.getTriggerTimestamp() >= time.toEpochMilli()
        && String.valueOf(failed.getFailureMessage()).contains("expired");
  }

  void cancelJob() throws Exception {
    var end = cluster.requestJobResult(job);
    cluster.cancelJob(job).get();
    end.get();
  }

  @Override
  public void close() throws Exception {
    try (zooKeeper) {
      cluster.close();
    }
    FileUtils.deleteDirectoryQuietly(storage.toFile());
  }
}
