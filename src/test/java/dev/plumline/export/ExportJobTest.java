package dev.plumline.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.job.Launch;
import dev.plumline.job.Start;
import dev.plumline.jobfile.JobFile;
import dev.plumline.testing.Postgres;
import dev.plumline.testing.S3;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Whole jobs that export to S3. Most have their input and checkpoints there too. */
@Timeout(180)
class ExportJobTest {
  private static final int ROWS_A_FILE = 300;
  private static final int PREFIXES = 5;

  @RegisterExtension final Postgres database = new Postgres();
  @RegisterExtension final S3 s3 = new S3();
  @TempDir Path local;

  private final List<String> expected = new ArrayList<>();

  /** Where the input and the checkpoints are. */
  private String home = "s3://bucket";

  private MiniCluster cluster;
  private JobID job;

  @BeforeEach
  void startCluster() throws Exception {
    database.execute("CREATE TABLE t (id int, v text)");
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(Configuration.fromMap(Map.of("rest.bind-address", "127.0.0.1")))
                .setCommonBindAddress("127.0.0.1")
                .withRandomPorts()
                .setNumSlotsPerTaskManager(3)
                .build());
    cluster.start();
  }

  @AfterEach
  void stopCluster() throws Exception {
    cluster.close();
  }

  @Test
  void unfinishedFilesSurviveACrashAndRescalingAndCloseAtAStop() throws Exception {
    String table =
        "mode: copy, export: {path: 's3://bucket/out', prefix: '{v}', columns: id, compression: gzip, roll: 1h}";
    feed();
    start("watch: 100ms", table, 2, null);
    awaitLoaded();

    feed();
    cluster.terminateTaskManager(0).get();
    cluster.startTaskManager();
    awaitLoaded();

    String savepoint =
        cluster.triggerSavepoint(job, local.toString(), true, SavepointFormatType.CANONICAL).get();
    cluster.requestJobResult(job).get();
    feed();
    start("watch: 100ms", table, 3, savepoint);
    awaitLoaded();
    assertThat(exported())
        .as("the last rows wait for their files to roll")
        .hasSizeLessThan(expected.size());

    cluster.stopWithSavepoint(job, local.toString(), false, SavepointFormatType.CANONICAL).get();
    assertThat(exported()).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(Rig.files(s3))
        .as("far fewer files than commits")
        .hasSizeLessThanOrEqualTo(3 * PREFIXES);
    assertThat(s3.keys())
        .anyMatch(key -> key.startsWith("checkpoints/"))
        .doesNotContain("out/_SUCCESS");
  }

  @Test
  void eachRowAppearsOnceAfterTheStoreWasAway() throws Exception {
    home = local.toString();
    feed();
    start(
        "watch: 100ms",
        "mode: copy, export: {path: 'oss://bucket/out', prefix: '{v}', columns: id, roll: 0s}",
        2,
        null);
    awaitLoaded();
    s3.stop();
    feed();
    await().atMost(Duration.ofMinutes(1)).until(ExportStoreTest::isWaiting);
    s3.start();
    feed();
    awaitLoaded();
    await().atMost(Duration.ofMinutes(1)).until(() -> exported().size() >= expected.size());
    assertThat(exported()).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void boundedRunSpreadsAPrefixRejectsALongOneAndEndsWithTheMarker() throws Exception {
    feed();
    s3.put("in/long.jsonl", ("{\"id\":-1,\"v\":\"" + "x".repeat(300) + "\"}").getBytes(UTF_8));
    start(
        "",
        "mode: copy, export: {path: 's3://bucket/out', prefix: '{v}', columns: id, spread: 2}",
        3,
        null);
    assertThat(cluster.requestJobResult(job).get().getSerializedThrowable()).isEmpty();
    assertThat(exported()).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(Rig.files(s3)).hasSize(2 * PREFIXES);
    assertThat(s3.keys()).contains("out/_SUCCESS");
    assertThat(database.count("t")).isEqualTo(ROWS_A_FILE);
    assertThat(database.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("export.prefix");
    assertThat(database.rows("SELECT path, format FROM plumline.exports"))
        .hasSize(PREFIXES)
        .contains("s3://bucket/out/p0/|json");
  }

  @Test
  void boundedRunWhoseCommitFailsPublishesNothing() throws Exception {
    feed();
    database.execute(
        """
        CREATE FUNCTION refuse() RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS
          'BEGIN RAISE insufficient_privilege; END';
        ALTER TABLE t ADD CHECK (id < 0 OR refuse() = (id > 0)) NOT VALID""");
    start(
        "",
        "mode: copy, export: {path: 's3://bucket/out', prefix: '{v}', max-file-size: 1kb}",
        2,
        null);
    assertThat(cluster.requestJobResult(job).get().getSerializedThrowable())
        .hasValueSatisfying(
            error ->
                assertThat(error.getFullStringifiedStackTrace()).contains("The commit failed"));
    assertThat(s3.keys()).noneMatch(key -> key.startsWith("out/"));
  }

  /** Adds an input file. */
  private void feed() throws IOException {
    StringBuilder text = new StringBuilder();
    for (int row = 0; row < ROWS_A_FILE; row++) {
      int id = expected.size();
      text.append("{\"id\":%d,\"v\":\"p%d\"}\n".formatted(id, id % PREFIXES));
      expected.add("out/p%d {\"id\":%d}".formatted(id % PREFIXES, id));
    }
    String name = "in/" + expected.size() + ".jsonl";
    if (home.startsWith("s3:")) {
      s3.put(name, text.toString().getBytes(UTF_8));
    } else {
      Files.createDirectories(local.resolve("in"));
      Files.move(Files.writeString(local.resolve("next"), text), local.resolve(name));
    }
  }

  private void start(String source, String table, int parallelism, String savepoint)
      throws Exception {
    String yaml =
        """
        source: {type: file, format: json, path: '%s/in', %s}
        target:
        %s
        batch: {timeout: 300ms}
        tables: [{name: t, %s}]"""
            .formatted(home, source, database.targetYaml(), table);
    Configuration flink =
        Configuration.fromMap(
            Map.of(
                "parallelism.default",
                Integer.toString(parallelism),
                "execution.checkpointing.dir",
                home.replaceFirst("^/", "file:///") + "/checkpoints"));
    Launch launch =
        Launch.prepare(
            JobFile.parse(yaml, "/job.yaml", Map.of(), Map.of()).job(),
            flink,
            new Start(savepoint, true, false));
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(launch.configuration());
    launch.wire(env);
    JobGraph graph = env.getStreamGraph().getJobGraph();
    job = cluster.submitJob(graph).get().getJobID();
  }

  private void awaitLoaded() {
    await().atMost(Duration.ofMinutes(1)).until(() -> database.count("t") == expected.size());
  }

  private List<String> exported() throws IOException {
    return Rig.lines(Rig.files(s3));
  }
}
