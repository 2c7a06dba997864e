package dev.plumline.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Positions;
import dev.plumline.change.Positions.Partition;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Server;
import dev.plumline.jobfile.JobFile;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.StreamMap;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.util.ExceptionUtils;

/** A job's source running alone on Flink, with its messages collected. */
public final class SourceRun implements AutoCloseable {
  private static final Map<String, SourceRun> RUNS = new ConcurrentHashMap<>();

  private final String id = new JobID().toString();
  private final Queue<Message> messages = new ConcurrentLinkedQueue<>();
  public final Queue<String> warnings = new ConcurrentLinkedQueue<>();

  /** Whether there is a backlog, each time that Flink has said so. */
  public final Queue<Boolean> backlogs = new ConcurrentLinkedQueue<>();

  private final Map<String, Partition> partitions = new ConcurrentHashMap<>();
  private final boolean slow;
  private final JobClient job;
  private final CompletableFuture<?> result;

  /** A job whose source has these settings, in YAML's flow style. */
  public static JobSpec job(String source) {
    return JobFile.parse(
            "source: {%s}\ntarget: {url: embedded}\ntables: [{name: t}]".formatted(source),
            "job.yaml",
            Map.of(),
            System.getenv())
        .job();
  }

  public static Plan plan(JobSpec job) {
    return new Plan(job, new Server("PostgreSQL", 170000, false, "UTF8"), "public", List.of());
  }

  public static void check(JobSpec job) {
    Connector.of(job).check(job);
  }

  public static MessageSource<?, ?> source(Plan plan) {
    return Connector.of(plan.job()).source(plan, new Positions());
  }

  /** Checks a bounded source and runs it to its end. */
  public static SourceRun load(JobSpec job, int parallelism) throws Exception {
    check(job);
    try (SourceRun run = new SourceRun(job, parallelism, null, false)) {
      run.result.get(2, TimeUnit.MINUTES);
      return run;
    }
  }

  public SourceRun(JobSpec spec, int parallelism) throws Exception {
    this(spec, parallelism, null, false);
  }

  /** Starts the job. A slow one takes a millisecond over each message, as if it were held back. */
  public SourceRun(JobSpec spec, int parallelism, String savepoint, boolean slow) throws Exception {
    this.slow = slow;
    RUNS.put(id, this);
    Configuration flink =
        Configuration.fromMap(
            Map.of(
                "rest.bind-address", "127.0.0.1",
                "rest.bind-port", "0",
                "jobmanager.bind-host", "127.0.0.1",
                "taskmanager.bind-host", "127.0.0.1",
                "pipeline.generic-types", "false",
                "pipeline.object-reuse", "true",
                "restart-strategy.type", "fixed-delay",
                "restart-strategy.fixed-delay.attempts", "1000000"));
    if (!spec.source().input().bounded()) {
      flink.setString("execution.checkpointing.interval", "200ms");
    }
    if (savepoint != null) {
      flink.setString("execution.state-recovery.path", savepoint);
    }
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.createLocalEnvironment(parallelism, flink);
    source(plan(spec))
        .addTo(env)
        .uid("source")
        .transform("take", Types.BOOLEAN, new Taker(id))
        .sinkTo(new DiscardingSink<>());
    job = env.executeAsync();
    result = job.getJobExecutionResult();
  }

  private static final class Taker extends StreamMap<Message, Boolean> {
    private static final long serialVersionUID = 1L;

    private final String run;

    Taker(String run) {
      super(message -> RUNS.get(run).take(message));
      this.run = run;
    }

    @Override
    public void processRecordAttributes(RecordAttributes attributes) {
      RUNS.get(run).backlogs.add(attributes.isBacklog());
    }
  }

  private boolean take(Message message) {
    if (message instanceof Message.Standing standing) {
      Stream.ofNullable(standing.warning()).forEach(warnings::add);
      partitions.putAll(standing.positions().partitions());
      return false;
    }
    if (slow) {
      LockSupport.parkNanos(1_000_000);
    }
    return messages.add(message);
  }

  public <T extends Message> List<T> all(Class<T> kind) {
    return messages.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  /** The JSON texts so far, in the order of their arrival. */
  public List<String> texts() {
    return all(Message.Json.class).stream()
        .map(json -> json.value() == null ? null : new String(json.value(), UTF_8))
        .toList();
  }

  /** The rows so far, each as its values joined by {@code |}. */
  public List<String> rows() {
    return all(Message.Fields.class).stream().map(row -> String.join("|", row.values())).toList();
  }

  public void awaitMessages(int count) throws Exception {
    await().atMost(Duration.ofMinutes(1)).until(() -> messages.size() >= count || result.isDone());
    if (result.isDone()) {
      result.get();
    }
  }

  /** Waits until a partition, such as {@code orders-3}, has been read up to this offset. */
  public void awaitOffset(String partition, long offset) {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> partitions.get(partition), at -> at != null && at.offset() == offset);
  }

  /** Stops the job, and returns its savepoint. */
  public String stop(Path directory, boolean drain) throws Exception {
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .until(
            () ->
                job.triggerSavepoint(directory.toUri().toString(), SavepointFormatType.CANONICAL)
                        .get()
                    != null);
    return job.stopWithSavepoint(drain, directory.toUri().toString(), SavepointFormatType.CANONICAL)
        .get();
  }

  /** Waits for the job to fail for good, and returns what the user is told. */
  public String failure() throws Exception {
    Throwable thrown = result.handle((done, error) -> error).get(2, TimeUnit.MINUTES);
    return ExceptionUtils.findSerializedThrowable(
            thrown, JobFailure.class, getClass().getClassLoader())
        .orElseThrow(() -> new AssertionError("No JobFailure", thrown))
        .getMessage();
  }

  @Override
  public void close() throws Exception {
    if (!result.isDone()) {
      // The cluster may be shutting down by itself already.
      CompletableFuture.completedFuture(job)
          .thenCompose(JobClient::cancel)
          .handle((done, error) -> null)
          .get();
      result.handle((done, error) -> done).get(1, TimeUnit.MINUTES);
    }
    RUNS.remove(id);
  }
}
