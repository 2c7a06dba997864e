package dev.plumline.cli;

import static dev.plumline.testing.Program.plumline;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Program;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A continuous job with an embedded target, stopped in each way and started again. */
class ResumeTest {
  private static final String STATE = "state dir's 100%";

  @TempDir Path here;

  private Program start(String command, String... more) {
    return plumline(
        here,
        Stream.concat(Stream.of(command, "job.yaml", "--state-dir", STATE), Stream.of(more))
            .toArray(String[]::new));
  }

  private String sql(String query) {
    return start("sql", query).exits(0);
  }

  /** Adds a file whole, and waits until the job has committed its records. */
  private void feed(Program run, int number, String lines) throws IOException {
    run.awaitOutput("Running.");
    Files.move(
        Files.writeString(here.resolve("draft"), lines), here.resolve("in/" + number + ".jsonl"));
    run.meanwhile()
        .until(
            () ->
                sql("SELECT 1 FROM seen WHERE origin LIKE '%" + number + ".jsonl:1'")
                    .contains("(1 row)"));
  }

  @AfterEach
  void stopAServerThatWasLeftRunning() {
    start("status").exits(0);
  }

  @Test
  void sameCommandResumesAfterInterruptKillAndTerminate() throws IOException {
    Files.createDirectory(here.resolve("in"));
    Files.writeString(
        here.resolve("job.yaml"),
        """
        source: {type: file, format: json, path: in, watch: 200ms}
        batch: {timeout: 500ms}
        target:
          url: embedded
          init-sql:
            - CREATE TABLE IF NOT EXISTS t (id int PRIMARY KEY, at int, v text)
            - CREATE TABLE IF NOT EXISTS seen (id int, origin text)
        tables:
          - {name: t, from: '.*', order-by: at}
          - {name: seen, from: '.*', mode: copy, fields: {origin: $origin}, unknown-fields: ignore}
        """);

    try (Program run = start("run", "--metrics", "0")) {
      feed(run, 1, "{\"id\": 1, \"at\": 9, \"v\": \"newest\"}\n{broken\n");
      run.awaitOutput("1.jsonl:2: ");
      String endpoint = run.output().replaceFirst("(?s).*(http://127.0.0.1:\\d+/metrics).*", "$1");
      try (InputStream metrics = URI.create(endpoint).toURL().openStream()) {
        assertThat(new String(metrics.readAllBytes(), UTF_8))
            .containsPattern(
                "flink_taskmanager_job_task_operator_plumline_records\\{.*job_name=\"job\".*} 2\n")
            .contains(
                "plumline_lagMillis{", "flink_jobmanager_job_numRestarts{", "table=\"public_t\"");
      }
      assertThat(start("run").exits(2)).contains("Another run");
      run.interrupt();
      assertThat(run.exits(0)).contains("Read 2 records", "Stopped with the savepoint", "newest");
    }
    Path pidFile = here.resolve(STATE).resolve("postgres/data/postmaster.pid");
    assertThat(pidFile).doesNotExist();

    try (Program killed = start("run", "-Dparallelism.default=2")) {
      feed(killed, 2, "{\"id\": 2, \"at\": 9, \"v\": \"newest\"}\n");
      assertThat(killed.output()).contains("run-1/savepoints/");
    }
    assertThat(pidFile).exists();

    try (Program run = start("run")) {
      feed(
          run,
          3,
          "{\"id\": 1, \"at\": 1, \"v\": \"late\"}\n{\"id\": 2, \"at\": 1, \"v\": \"late\"}\n");
      run.terminate();
      assertThat(run.exits(0)).contains("run-2/checkpoints/", "run-3/savepoints/");
    }
    assertThat(pidFile).doesNotExist();
    assertThat(here.resolve(STATE).resolve("run-1")).doesNotExist();
    assertThat(
            sql(
                "SELECT string_agg(v, ',') || ':' || (SELECT count(*) FROM seen) || ':' || (SELECT count(*) FROM plumline.rejects) FROM t"))
        .contains("newest,newest:4:1\n");
  }
}
