package dev.plumline.cli;

import static dev.plumline.testing.Program.plumline;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import dev.plumline.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.apache.flink.metrics.Counter;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A job that its rejects stopped judges those records afresh. */
class RejectLimitTest {
  private static final String READERS_REJECT = "{'id':2,'code':'too long'}";
  private static final String DATABASE_REFUSES = "{'id':-3}";
  private static final String RARE_COMMITS = Job.WATCHED.replace("100ms", "1000h");

  @RegisterExtension final Job job = new Job();

  @BeforeEach
  void createTable() {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY CHECK (id > 0), code varchar(3))");
  }

  @Test
  void noSnapshotKeepsTooManyOfTheReadersRejects() throws Exception {
    job.feed("{'id':1}", READERS_REJECT)
        .define(RARE_COMMITS + "errors: {fraction: 0.1}\ntables: {name: t}");
    Job.Running running = job.start();
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                running.metrics().get("flink_taskmanager_job_task_operator_plumline_records")
                        instanceof Counter records
                    && records.getCount() == 2);

    assertThatThrownBy(running::stop).isInstanceOf(Exception.class);

    assertThat(running.end()).get().asString().contains("errors.fraction", "1.jsonl:2");
    try (Stream<Path> files = Files.walk(job.folder())) {
      assertThat(files).noneMatch(file -> file.endsWith("_metadata"));
    }
  }

  @Test
  void sameCommandGoesOnOnceOnlyTheReadersCauseIsMended() throws Exception {
    job.feed("{'id':1}").define(Job.WATCHED + "errors: {limit: 1}\ntables: {name: t}").spec();
    try (Program run = run()) {
      run.meanwhile().until(() -> job.db.count("t") == 1);
      job.feed(READERS_REJECT, DATABASE_REFUSES);
      assertThat(run.exits(1)).contains("errors.limit", "reads these records again");
    }
    goOnWithLongerCodes("1", "2");
  }

  @Test
  void savepointWhoseCommitHasTooManyRejectsIsPassedOver() throws Exception {
    job.feed(READERS_REJECT, DATABASE_REFUSES)
        .define(
            RARE_COMMITS.replace("timeout", "size: 1, timeout")
                + "errors: {limit: 1}\ntables: {name: t, mode: copy}")
        .spec();
    try (Program run = run()) {
      run.meanwhile().until(() -> job.status().stagedRejects() == 1);
      run.meanwhile()
          .until(() -> job.status().tables().stream().anyMatch(t -> t.stagedRows() == 1));
      run.interrupt();
      assertThat(run.exits(1)).contains("errors.limit", "reads these records again");
    }
    job.define(Job.WATCHED + "errors: {limit: 1}\ntables: {name: t, mode: copy}").spec();
    goOnWithLongerCodes("2");
  }

  @Test
  void firstCommitIsKeptIfTheSourceWouldStartPastItsRecords() throws Exception {
    job.db.execute("ALTER TABLE t DROP CONSTRAINT t_id_check, ADD CHECK (id < 2)");
    Kafka kafka = Kafka.shared();
    String topic = kafka.newTopic(1);
    kafka.sendTo(topic, 0, "{\"id\":1}", "{\"id\":2}");
    String settings =
        """
    source: {type: kafka, bootstrap-servers: '%s', topics: %s, start: group, properties: {group.id: %2$s}}
    batch: {timeout: 5s}
    flink: {execution.checkpointing.min-pause: 5s}
    tables: {name: t}
    """
            .formatted(kafka.bootstrapServers(), topic);
    job.define(settings + "errors: {limit: 0}").spec();
    try (Program run = run()) {
      assertThat(run.exits(1)).contains("errors.limit").doesNotContain("starts as this one did");
    }

    job.define(settings).spec();
    try (Program run = run()) {
      run.meanwhile().until(() -> job.db.count("t") == 1);
    }
    assertThat(job.db.rows("SELECT record FROM plumline.rejects")).hasSize(1);
  }

  private void goOnWithLongerCodes(String... ids) throws IOException {
    job.db.execute("ALTER TABLE t ALTER code TYPE text");
    try (Program run = run()) {
      run.meanwhile().until(() -> job.db.count("t") == ids.length);
    }
    assertThat(job.db.rows("SELECT id FROM t")).containsExactlyInAnyOrder(ids);
    assertThat(job.db.rows("SELECT record FROM plumline.rejects")).containsExactly("{\"id\":-3}");
  }

  private Program run() throws IOException {
    return plumline(job.folder(), "run", "job.yaml");
  }
}
