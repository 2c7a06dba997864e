package dev.plumline.cli;

import static dev.plumline.testing.Program.plumline;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.plumline.testing.Postgres;
import dev.plumline.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Bounded runs and the other commands, through {@code bin/plumline}. */
class CommandsTest {
  @RegisterExtension final Postgres database = new Postgres();
  @TempDir Path here;

  @BeforeEach
  void makeJob() throws IOException {
    database.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
    Files.writeString(here.resolve("in.jsonl"), "{\"id\": 1, \"v\": \"a\"}\n");
    job("");
  }

  private void job(String moreOfTarget) throws IOException {
    Files.writeString(
        here.resolve("job.yaml"),
        "source: {type: file, format: json, path: in.jsonl}\ntables: {name: t}\ntarget:\n"
            + database.targetYaml()
            + moreOfTarget);
  }

  @Test
  void rejectsExitThreeAndShowInTheSummaryAndTheStatus() throws IOException {
    Files.writeString(
        here.resolve("in.jsonl"),
        """
        {"id": 1, "v": "a", "colour": "red"}
        {"id": "many", "v": "b"}
        {broken
        """);

    assertThat(plumline(here, "run", "job.yaml", "-Dparallelism.default=9").exits(3))
        .contains("Read 3 records", "1 inserted, 0 updated, 0 deleted, 2 rejected")
        .contains("in.jsonl:2: ", "in.jsonl:3: ", "colour");

    JsonNode status =
        new ObjectMapper().readTree(plumline(here, "status", "job.yaml", "--json").exits(0));
    assertThat(status.at("/format").asInt()).isEqualTo(1);
    assertThat(status.at("/tables/0/table").asText()).isEqualTo("public.t");
    assertThat(status.at("/tables/0/inserted").asInt()).isEqualTo(1);
    assertThat(status.at("/state").asText()).isEqualTo("finished");
    assertThat(plumline(here, "status", "job.yaml", "--max-lag", "1h").exits(0))
        .contains("1 commit,", "public.t");
  }

  @Test
  void failedJobExitsOneWithPlainWordsAndKeepsTheTraceForTheLog() throws IOException {
    job("  post-sql: SELECT '${PHRASE}'::int\nflink: {s3.secret-key: '${PHRASE}'}\n");

    String output = plumline(here, Map.of("PHRASE", "open-sesame"), "run", "job.yaml").exits(1);

    assertThat(output).contains("post-sql", "invalid input").doesNotContain("\tat ", "open-sesame");
    assertThat(here.resolve(".plumline/job/log/plumline.0.log"))
        .content(UTF_8)
        .contains("\tat ")
        .doesNotContain("open-sesame");
    assertThat(database.count("t")).isZero();
    assertThat(database.count("plumline.failures WHERE message LIKE '%open-sesame%'")).isZero();
    assertThat(
            plumline(here, Map.of("PHRASE", "open-sesame"), "status", "job.yaml", "--max-lag", "1h")
                .exits(4))
        .contains("It failed at", "target.post-sql failed");
  }

  @Test
  void ddlShowsInTheConsoleAndTheStatus() throws IOException {
    Path file = here.resolve("job.yaml");
    Files.writeString(file, Files.readString(file).replace("name: t", "name: t, evolve: true"));
    Files.writeString(here.resolve("in.jsonl"), "{\"id\": 1, \"n\": 2}\n");
    String statement = "ALTER TABLE \"public\".\"t\" ADD COLUMN \"n\" bigint";

    assertThat(plumline(here, "run", "job.yaml").exits(0)).contains("Changed: " + statement);
    assertThat(plumline(here, "status", "job.yaml").exits(0))
        .contains("Changed by 1 statement:", statement);
    JsonNode status =
        new ObjectMapper().readTree(plumline(here, "status", "job.yaml", "--json").exits(0));
    assertThat(status.at("/ddl/0/statement").asText()).isEqualTo(statement);
    assertThat(status.at("/ddl/0/origin").asText()).endsWith("in.jsonl:1");
  }

  @Test
  void sourceThatNoEntryTakesIsNamedWithTheRunsCountAndTheJobs() throws IOException {
    Path file = here.resolve("job.yaml");
    Files.writeString(file, Files.readString(file).replace("name: t", "name: t, from: other"));
    plumline(here, "run", "job.yaml").exits(0);

    assertThat(plumline(here, "run", "job.yaml").exits(0)).contains("in.jsonl: 1 record skipped");
    assertThat(plumline(here, "status", "job.yaml").exits(0))
        .contains("in.jsonl: 2 records skipped");
    assertThat(
            new ObjectMapper()
                .readTree(plumline(here, "status", "job.yaml", "--json").exits(0))
                .at("/untaken"))
        .hasToString("[{\"source\":\"in.jsonl\",\"records\":2}]");
  }

  @Test
  void wrongArgumentsExitTwo() {
    assertThat(plumline(here, "run", "job.yaml", "--password=open-sesame").exits(2))
        .contains("--password")
        .doesNotContain("open-sesame");
    assertThat(plumline(here, "run", "job.yaml", "--password", "open-sesame").exits(2))
        .contains("--password")
        .doesNotContain("open-sesame");
    assertThat(plumline(here, "run", "absent.yaml").exits(2)).contains("absent.yaml");
    assertThat(plumline(here, "run", "job.yaml", "-Dparallelism.default=many").exits(2))
        .contains("parallelism.default");
  }

  @Test
  void signalCancelsBoundedRunAndLoadsNothing() throws IOException {
    job("  post-sql: SELECT pg_sleep(600)\n");
    try (Program run = plumline(here, "run", "job.yaml")) {
      run.meanwhile()
          .until(
              () ->
                  database.count(
                          "pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT pg_sleep%'")
                      == 1);
      run.interrupt();
      assertThat(run.exits(1)).contains("Nothing was loaded");
    }
    assertThat(database.count("t")).isZero();
  }

  @Test
  void commandsThatOnlyLookLeaveNothingBehind() {
    assertThat(plumline(here, "check", "job.yaml").exits(0)).contains("public.t");
    assertThat(plumline(here, "status", "job.yaml").exits(0)).contains("has not committed");
    assertThat(
            plumline(
                    here,
                    Map.of("LC_ALL", "C"),
                    "sql",
                    "job.yaml",
                    "SELECT U&'\\00e9' AS a, 10 AS n; -- done")
                .exits(0))
        .isEqualTo("a   n\n-  --\né  10\n(1 row)\n");

    assertThat(here.toFile().list()).containsExactlyInAnyOrder("job.yaml", "in.jsonl");
    assertThat(database.count("pg_namespace WHERE nspname = 'plumline'")).isZero();
  }

  @Test
  void argumentsAreUtf8InAnyLocaleAndTheLauncherMayBeALink() throws IOException {
    Files.createSymbolicLink(here.resolve("first"), Program.LAUNCHER);
    Files.createSymbolicLink(here.resolve("second"), Path.of("first"));
    Files.writeString(here.resolve("query"), "SELECT length('日本é')");
    List<String> command = List.of("bash", "-c", "./second sql job.yaml \"$(<query)\"");

    assertThat(new Program(here, Map.of("LC_ALL", "C"), command).exits(0)).contains(" 3\n");
  }

  @Test
  void sqlChangesNothing() {
    assertThat(plumline(here, "sql", "job.yaml", "INSERT INTO t VALUES (1)").exits(2))
        .contains("read-only");
    assertThat(plumline(here, "sql", "job.yaml", "COMMIT; INSERT INTO t VALUES (1)").exits(2))
        .contains("one statement");
    assertThat(database.count("t")).isZero();
  }
}
