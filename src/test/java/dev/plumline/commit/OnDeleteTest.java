package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Deletes that are marked, cleared or ignored, among the job's other rules. */
class OnDeleteTest {
  private static final String MARK = "key: id, delete-when: {op: D}, on-delete: mark";
  private static final String MARKED = "SELECT id, a, deleted_at IS NOT NULL FROM t";

  @RegisterExtension final Job job = new Job();

  private Launch launch(String format, String settings) throws IOException {
    job.define(Job.WATCHED.replace("json", format) + "tables: [{name: t, " + settings + "}]");
    return Launch.prepare(job.spec(), new Configuration(), Job.AFRESH);
  }

  @Test
  void markIsTheCommitsTimeIfTheSourceHasNoneAndALateRecordLeavesIt() throws Exception {
    job.db.execute("CREATE TABLE t (id int, a int, v int, deleted_at timestamp, wrote timestamp)");
    try (Attempt attempt =
        new Attempt(launch("json", MARK + ", order-by: v, set: {wrote: now()}"), null)) {
      attempt.feed("{'id':1,'v':1}", "{'id':1,'v':5,'op':'D'}").commit(1);
      assertThat(job.db.rows("SELECT v, deleted_at = wrote FROM t")).containsExactly("1|t");
      attempt.feed("{'id':1,'v':3,'a':3}").commit(2);
    }

    assertThat(job.db.rows("SELECT a, deleted_at < wrote FROM t")).containsExactly("3|t");
  }

  @Test
  void deleteAloneMakesNoRowAndNoRejectNorRevivesOneThatWasPurged() throws Exception {
    job.db.execute("CREATE TABLE t (id int, a int NOT NULL, deleted_at timestamptz)");
    try (Attempt attempt = new Attempt(launch("json", MARK), null)) {
      attempt.feed("{'id':0,'a':1}", "{'id':0,'op':'D'}").commit(1);
      job.db.execute("DELETE FROM t WHERE deleted_at IS NOT NULL");
      for (int id = 1; id <= 20; id++) {
        attempt.feed("{'id':%d}".formatted(100 + id));
      }
      for (int id = 0; id < 20; id++) {
        attempt.feed("{'id':%d,'op':'D'}".formatted(id));
      }
      attempt.commit(2);
    }

    assertThat(job.db.count("t")).isZero();
    assertThat(job.db.count("plumline.rejects")).isEqualTo(20);
  }

  @Test
  void rowWhoseUpdateWasRefusedIsStillMarkedAndStillMended() throws Exception {
    job.db.execute("CREATE TABLE t (id int, a int CHECK (a > 0), b int, deleted_at timestamptz)");
    try (Attempt attempt = new Attempt(launch("json", MARK), null)) {
      attempt.feed("{'id':1,'a':1,'b':1}").commit(1);
      attempt.feed("{'id':1,'a':-1,'b':2}").commit(2);
      attempt.feed("{'id':1,'op':'D'}").commit(3);
      assertThat(job.db.rows(MARKED)).containsExactly("1|1|t");
      attempt.feed("{'id':1,'a':3}").commit(4);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|3|2|null");
  }

  @Test
  void waitingRowThatIsDeletedLoadsAsMarked() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int, a int UNIQUE, deleted_at timestamptz)"
            + (job.db.server().greenplum() ? " DISTRIBUTED BY (a)" : ""));
    try (Attempt attempt = new Attempt(launch("json", MARK), null)) {
      attempt.feed("{'id':1,'a':1}").commit(1);
      attempt.feed("{'id':2,'a':1}").commit(2);
      attempt.feed("{'id':2,'op':'D'}").commit(3);
      attempt.feed("{'id':1,'a':7}").commit(4);
    }

    assertThat(job.db.rows(MARKED + " WHERE deleted_at IS NULL OR deleted_at > '2000-01-01'"))
        .containsExactlyInAnyOrder("1|7|f", "2|1|t");
  }

  @Test
  void keyChangeMarksTheOldKeyAndATruncateStillRemoves() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, a int)");
    try (Attempt attempt =
        new Attempt(launch("debezium-json", "on-delete: mark, evolve: true"), null)) {
      attempt.feed("{'op':'c','after':{'id':1,'a':1}}").commit(1);
      attempt.feed("{'op':'u','before':{'id':1},'after':{'id':2,'a':2}}").commit(2);
      assertThat(job.db.rows(MARKED)).containsExactlyInAnyOrder("1|1|t", "2|2|f");
    }
    job.feed("{'op':'t'}", "{'op':'d','before':{'id':2}}", "{'op':'c','after':{'id':3,'a':3}}")
        .define(
            Job.FILES.replace("json", "debezium-json")
                + "tables: [{name: t, on-delete: mark, evolve: true}]")
        .run();

    assertThat(job.db.rows(MARKED)).containsExactly("3|3|f");
  }

  @Test
  void evolveAddsTheMarkColumnForAFirstRecordThatIsADelete() throws Exception {
    job.db.execute("CREATE TABLE t (id int, a int); INSERT INTO t VALUES (1, 1)");
    try (Attempt attempt =
        new Attempt(launch("json", MARK + ", columns: [id, a], evolve: [add]"), null)) {
      attempt.feed("{'id':1,'op':'D'}").commit(1);
    }

    assertThat(job.db.rows("SELECT id, pg_typeof(deleted_at), deleted_at IS NULL FROM t"))
        .containsExactly("1|timestamp with time zone|f");
  }

  @Test
  void deleteIsARejectWhileTheMarkColumnIsGoneAndTheRestLoads() throws Exception {
    job.db.execute("CREATE TABLE t (id int, a int, deleted_at boolean)");
    try (Attempt attempt = new Attempt(launch("json", MARK), null)) {
      attempt.feed("{'id':1,'a':1}").commit(1);
      job.db.execute("ALTER TABLE t DROP deleted_at");
      attempt.feed("{'id':1,'op':'D'}", "{'id':2,'a':2}").commit(2);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|1", "2|2");
    assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("cannot be marked");
  }

  @Test
  void ruleMayChangeThroughASavepointThatHoldsACommit() throws Exception {
    job.db.execute("CREATE TABLE t (id int, a int, deleted_at timestamptz)");
    Attempt.Checkpoint saved;
    try (Attempt attempt = new Attempt(launch("json", "key: id, delete-when: {op: D}"), null)) {
      attempt.feed("{'id':1,'a':1}", "{'id':2,'a':2}").commit(1);
      saved = attempt.feed("{'id':1,'op':'D'}", "{'id':3,'a':3}").checkpoint(2);
    }
    try (Attempt attempt = new Attempt(launch("json", MARK), saved)) {
      saved = attempt.feed("{'id':2,'op':'D'}", "{'id':4,'op':'D'}").checkpoint(3);
    }
    new Attempt(launch("json", "key: id, delete-when: {op: D}"), saved).close();

    assertThat(job.db.rows(MARKED + " WHERE deleted_at IS NULL OR deleted_at > '2000-01-01'"))
        .containsExactlyInAnyOrder("2|2|t", "3|3|f");
  }

  @Test
  void ignoredDeleteIsCountedAsSkippedEvenWithoutAKey() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, a int)");
    job.feed("{'id':1,'a':1}", "{'id':1,'op':'D'}", "{'op':'D'}")
        .define(Job.FILES + "tables: [{name: t, delete-when: {op: D}, on-delete: ignore}]")
        .run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|1");
    assertThat(job.status().skipped()).isEqualTo(2);
  }

  @Test
  void exportHasAMarkAsAnUpdateAndNoHiddenColumn() throws Exception {
    job.db.execute("CREATE TABLE t (id int, a int, v int, deleted_at boolean)");
    job.feed("{'id':1,'a':1,'v':1}", "{'id':1,'v':2,'op':'D'}")
        .define(
            Job.FILES
                + "tables: [{name: t, %s, order-by: v, stored-rows: compare, export: {path: out}}]"
                    .formatted(MARK))
        .run();

    try (Stream<Path> files = Files.walk(job.folder().resolve("out"))) {
      List<String> lines =
          Files.readAllLines(
              files.filter(file -> file.toString().endsWith(".jsonl")).findAny().orElseThrow());
      assertThat(lines)
          .singleElement()
          .asString()
          .startsWith("{\"id\":1,\"a\":1,\"v\":1,\"deleted_at\":true,\"_op\":\"upsert\"");
    }
  }
}
