package dev.plumline.db;

import static dev.plumline.testing.Program.plumline;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.plumline.config.JobSpec;
import dev.plumline.testing.Job;
import dev.plumline.testing.Program;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WaitsTest {
  @RegisterExtension final Job job = new Job();
  @RegisterExtension final Job stalled = new Job();

  @Test
  void reasonIsOnlyTextAndLeavesWithItsWaitAndItsConnection() throws Exception {
    JobSpec spec = job.define(Job.WATCHED + "tables: {name: t}").spec();
    String hostile = "浙'; */ ? {x} $$ \r DROP TABLE t; --";
    try (Wait broker = Waits.of(spec).begin("the broker");
        Wait twin = Waits.of(spec).begin("the broker");
        Wait store = Waits.of(spec).begin(hostile);
        Wait unused = Waits.of(spec).begin("something short")) {
      broker.because("é".repeat(2000));
      twin.because("é".repeat(1500));
      store.because("it is away\n\tat Client.java");

      await().until(() -> waits(spec).size() == 2);
      assertThat(waits(spec))
          .satisfiesExactlyInAnyOrder(
              text -> assertThat(text).startsWith("Waiting for the broker: éé").endsWith("é..."),
              text ->
                  assertThat(text)
                      .isEqualTo("Waiting for " + hostile.replace('\r', ' ') + ": it is away"));
    }
    await().until(() -> waits(spec).isEmpty());
    await().until(() -> job.db.count("pg_stat_activity WHERE datname = current_database()") == 1);
  }

  @Test
  void locksNameTheirHolderAtTheStartInStagingAndInACommitUntilTheRunIsKilled() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int)");
    JobSpec committing = job.define(Job.WATCHED + "name: other\ntables: {name: t}").spec();
    job.start().awaitRunning();
    stalled.define(Job.WATCHED + "tables: {name: t, mode: copy}");
    stalled.db.execute("CREATE TABLE t (id int)");
    stalled.start();
    String stagingTables = "pg_tables WHERE tablename LIKE 'stage%'";
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> stalled.feed("{'id':1}").db.count(stagingTables) == 4);
    JobSpec starting = job.define(Job.WATCHED + "tables: {name: u}", "init-sql: TRUNCATE u").spec();

    try (Session holder = job.db.session();
        Session other = stalled.db.session()) {
      other.jdbc().setAutoCommit(false);
      other.execute(
          "LOCK "
              + stalled
                  .db
                  .rows("SELECT 'plumline.' || min(tablename) FROM " + stagingTables)
                  .get(0));
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () ->
                  stalled
                          .feed("{'id':1}")
                          .db
                          .count(
                              "pg_locks WHERE NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())")
                      > 0);
      holder.jdbc().setAutoCommit(false);
      holder.execute("LOCK t, u");
      String blocked = "blocked by session " + holder.backend() + " (user " + job.db.username();
      job.feed("{'id':1}");
      try (Program run = plumline(job.folder(), "run", "job.yaml")) {
        run.awaitOutput("Waiting for a lock on u: " + blocked);
        JsonNode status =
            new ObjectMapper()
                .readTree(plumline(job.folder(), "status", "job.yaml", "--json").exits(0));
        assertThat(status.at("/waits/0/for").asText()).isEqualTo("a lock on u");
        assertThat(status.at("/waits/0/reason").asText()).startsWith(blocked);
        assertThat(status.at("/waits/0/seconds").asInt()).isPositive();
        assertThat(plumline(job.folder(), "status", "job.yaml").exits(0))
            .contains("Waiting for a lock on u: " + blocked);
      }
      await().until(() -> waits(starting).isEmpty());
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () ->
                  assertThat(waits(committing))
                      .anyMatch(text -> text.startsWith("Waiting for a lock on t: " + blocked)));
      assertThat(plumline(stalled.folder(), "status", "job.yaml").exits(0))
          .contains("Waiting for a lock on plumline.stage_", "session " + other.backend());
    }
    job.awaitRows("SELECT id FROM t", "1");
    await().until(() -> waits(committing).isEmpty());
  }

  private List<String> waits(JobSpec spec) throws SQLException {
    try (Session session = job.db.session()) {
      return WaitBoard.read(session, spec).stream().map(Wait.Notice::text).toList();
    }
  }
}
