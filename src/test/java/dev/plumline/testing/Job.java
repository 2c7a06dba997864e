package dev.plumline.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.change.JobFailure;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Session;
import dev.plumline.job.Check;
import dev.plumline.job.Launch;
import dev.plumline.job.Start;
import dev.plumline.jobfile.JobFile;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.metrics.CharacterFilter;
import org.apache.flink.metrics.Metric;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.metrics.groups.AbstractMetricGroup;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A job file in a folder of its own, run on a shared Flink cluster against a database of its own.
 */
public final class Job implements AfterEachCallback {
  /** The source of a continuous job that reads the folder {@code in}. */
  public static final String WATCHED =
      "source: {type: file, format: json, path: in, watch: 50ms}\nbatch: {timeout: 100ms}\n";

  /** A start with no state and no flag. */
  public static final Start AFRESH = new Start(null, false, false);

  /** The source of a bounded job that reads the folder {@code in}. */
  public static final String FILES = "source: {type: file, format: json, path: in}\n";

  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final InMemoryReporter METRICS = InMemoryReporter.create();
  private static MiniCluster cluster;

  public final Postgres db;

  /** Flink options for the next start. */
  public final Configuration flink = new Configuration();

  private final List<Running> started = new ArrayList<>();
  private Path folder;
  private String text = "";
  private int files;
  private Run lastRun;

  public Job() {
    this(new Postgres());
  }

  public Job(Postgres db) {
    this.db = db;
  }

  private static synchronized MiniCluster cluster() throws Exception {
    if (cluster == null) {
      Configuration options =
          Configuration.fromMap(
              Map.of(
                  "rest.bind-address",
                  "127.0.0.1",
                  "rest.bind-port",
                  "0",
                  "jobmanager.bind-host",
                  "127.0.0.1",
                  "taskmanager.bind-host",
                  "127.0.0.1",
                  "taskmanager.host",
                  "127.0.0.1"));
      cluster =
          new MiniCluster(
              new MiniClusterConfiguration.Builder()
                  .setConfiguration(METRICS.addToConfiguration(options))
                  .setCommonBindAddress("127.0.0.1")
                  .setNumSlotsPerTaskManager(8)
                  .build());
      cluster.start();
    }
    return cluster;
  }

  public Path folder() throws IOException {
    if (folder == null) {
      folder = Files.createTempDirectory("plumline-test");
      Files.createDirectory(folder.resolve("in"));
    }
    return folder;
  }

  /** Sets the job file, with any further lines of {@code target}. The login is added. */
  public Job define(String yaml, String... target) {
    text = yaml + "\ntarget:\n" + db.targetYaml() + String.join("\n", target).indent(2);
    return this;
  }

  /** Sets a job file that has a {@code target} of its own. */
  public Job defineWhole(String yaml) {
    text = yaml;
    return this;
  }

  public Job parallelism(int parallelism) {
    flink.set(CoreOptions.DEFAULT_PARALLELISM, parallelism);
    return this;
  }

  public JobSpec spec() throws IOException {
    return JobFile.read(Files.writeString(folder().resolve("job.yaml"), text).toString(), Map.of())
        .job();
  }

  /** Moves the next file, {@code in/N.jsonl}, into place. Single quotes stand for double ones. */
  public Job feed(String... lines) throws IOException {
    Path draft =
        Files.writeString(
            folder().resolve("draft"), String.join("\n", lines).replace('\'', '"') + "\n");
    Files.move(draft, folder().resolve("in/" + ++files + ".jsonl"), StandardCopyOption.ATOMIC_MOVE);
    return this;
  }

  /** Runs a bounded job, which must succeed. */
  public void run() throws Exception {
    assertThat(start().end()).isEmpty();
  }

  public Running start() throws Exception {
    return start(null, false);
  }

  public Running start(String savepoint, boolean allowReplay) throws Exception {
    return start(new Start(savepoint, allowReplay, false));
  }

  public Running startFromTarget() throws Exception {
    return start(new Start(null, false, true));
  }

  public Running start(Start start) throws Exception {
    return submit(graph(start));
  }

  public Running submit(JobGraph graph) throws Exception {
    cluster().submitJob(graph).get();
    Running running = new Running(graph.getJobID());
    started.add(running);
    return running;
  }

  /** Prepares a run, and gives what a cluster is sent. */
  public JobGraph graph(String savepoint, boolean allowReplay) throws Exception {
    return graph(new Start(savepoint, allowReplay, false));
  }

  public JobGraph graph(Start start) throws Exception {
    Configuration options = new Configuration();
    options.set(CoreOptions.DEFAULT_PARALLELISM, 1);
    options.set(
        CheckpointingOptions.CHECKPOINTS_DIRECTORY,
        folder().resolve("checkpoints").toUri().toString());
    options.set(
        RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_INITIAL_BACKOFF,
        Duration.ofMillis(50));
    options.addAll(flink);
    Launch launch = Launch.prepare(spec(), options, start);
    lastRun = launch.run();
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(launch.configuration());
    launch.wire(env);
    return env.getStreamGraph().getJobGraph();
  }

  /** The run that was prepared last. */
  public Run lastRun() {
    return lastRun;
  }

  /** The report of {@code check}, with one line for each table. */
  public String check(Start start) throws IOException {
    return Check.report(spec(), start, ids -> Set.of());
  }

  public Status status() throws Exception {
    try (Session session = db.session()) {
      return Status.read(session, spec());
    }
  }

  /** Waits until the query gives these rows, as {@link Postgres#rows} shows them. */
  public void awaitRows(String query, String... rows) {
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(50))
        .untilAsserted(() -> assertThat(db.rows(query)).containsExactlyInAnyOrder(rows));
  }

  /** Fails, with the reason, if the latest run has ended. */
  void requireNotEnded() throws Exception {
    Running latest = started.get(started.size() - 1);
    if (cluster().getJobStatus(latest.id).get().isGloballyTerminalState()) {
      throw new AssertionError("The job ended: " + latest.end());
    }
  }

  /** Kills the task manager and starts another. */
  public void crash() throws Exception {
    cluster().terminateTaskManager(crashes++).get();
    cluster().startTaskManager();
  }

  private static int crashes;

  /** A job on the cluster. */
  public final class Running {
    public final JobID id;

    private Running(JobID id) {
      this.id = id;
    }

    /** Waits for its end, and gives the message of any failure. */
    public Optional<String> end() throws Exception {
      return cluster()
          .requestJobResult(id)
          .get(PATIENCE.toSeconds(), TimeUnit.SECONDS)
          .getSerializedThrowable()
          .map(error -> error.deserializeError(Job.class.getClassLoader()))
          .map(
              error ->
                  ExceptionUtils.findThrowable(error, JobFailure.class)
                      .map(Throwable::getMessage)
                      .orElseGet(() -> ExceptionUtils.stringifyException(error)));
    }

    public AccessExecutionGraph graph() throws Exception {
      return cluster().getExecutionGraph(id).get();
    }

    public void awaitRunning() {
      await()
          .atMost(PATIENCE)
          .until(
              () -> {
                var graph = graph();
                if (graph.getState().isGloballyTerminalState()) {
                  throw new AssertionError("The job ended: " + end());
                }
                return graph.getState() == JobStatus.RUNNING
                    && graph.getAllVertices().values().stream()
                        .allMatch(vertex -> vertex.getAggregateState().name().equals("RUNNING"));
              });
    }

    /** Its metrics, named as the Prometheus reporter names them. */
    public Map<String, Metric> metrics() {
      Map<String, Metric> named = new HashMap<>();
      for (var found : METRICS.findJobMetricGroups(id, ".*")) {
        String scope =
            ((AbstractMetricGroup<?>) found.f0).getLogicalScope(CharacterFilter.NO_OP_FILTER, '_');
        named.put("flink_" + scope + "_" + found.f1, found.f2);
      }
      return named;
    }

    /** The values of its metrics' label {@code table}, before any reporter filters them. */
    public Set<String> tableLabels() {
      return METRICS.findJobMetricGroups(id, ".*").stream()
          .flatMap(found -> Stream.ofNullable(found.f0.getAllVariables().get("<table>")))
          .collect(Collectors.toSet());
    }

    public String savepoint() throws Exception {
      awaitRunning();
      return cluster()
          .triggerSavepoint(
              id, folder().resolve("savepoints").toString(), false, SavepointFormatType.CANONICAL)
          .get();
    }

    /** Stops it with a savepoint, and gives the savepoint's path. */
    public String stop() throws Exception {
      return stop(false);
    }

    public String drain() throws Exception {
      return stop(true);
    }

    private String stop(boolean drain) throws Exception {
      awaitRunning();
      return cluster()
          .stopWithSavepoint(
              id, folder().resolve("savepoints").toString(), drain, SavepointFormatType.CANONICAL)
          .get();
    }

    public void cancel() throws Exception {
      if (!cluster().getJobStatus(id).get().isGloballyTerminalState()) {
        cluster().cancelJob(id).exceptionally(endedMeanwhile -> null).get();
        end();
      }
    }
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    for (Running running : started) {
      running.cancel();
    }
    db.close();
    if (folder != null) {
      FileUtils.deleteQuietly(folder.toFile());
    }
  }
}
