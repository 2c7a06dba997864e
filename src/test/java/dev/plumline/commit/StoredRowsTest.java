package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.SetupException;
import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import java.io.IOException;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code stored-rows}: what records do to the rows that were there before them. */
class StoredRowsTest {
  private static final String BY_POSITION =
      "order-by: log-position, stored-rows: compare, fields: {at: $position}, evolve: [truncate]";

  @RegisterExtension final Job job = new Job();

  private Launch launch(String format, String settings) throws IOException {
    job.define(Job.WATCHED.replace("json", format) + "tables: [{name: t, " + settings + "}]");
    return Launch.prepare(job.spec(), new Configuration(), Job.AFRESH);
  }

  private static String change(int lsn, String op, int id, String a) {
    return "{'op':'%s','%s':{'id':%s,'a':'%s'},'source':{'connector':'postgresql','table':'t','lsn':%s}}"
        .formatted(op, op.equals("d") ? "before" : "after", id, a, lsn);
  }

  @Test
  void keepOnlyInsertsMissingKeysAndBlamesNoStoredOneForItsValues() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a int CHECK (a >= 0)); INSERT INTO t SELECT generate_series(1, 20), NULL");
    job.feed(
            IntStream.rangeClosed(3, 40)
                .mapToObj("{'id':%d,'a':-1}"::formatted)
                .toArray(String[]::new))
        .feed("{'id':1,'op':'D'}", "{'id':2,'op':'D'}", "{'id':2,'a':2}", "{'id':50,'a':5}")
        .define(Job.FILES + "tables: [{name: t, stored-rows: keep, delete-when: {op: D}}]")
        .run();

    assertThat(job.db.rows("SELECT count(*), sum(a) FROM t")).containsExactly("21|5");
    assertThat(job.db.count("plumline.rejects")).isEqualTo(20);
  }

  @Test
  void olderRowFillsNullsAndLeavesEveryOtherRowUnwritten() throws Exception {
    // On Greenplum a row that gets its b moves to another segment.
    job.db.execute(
        "CREATE TABLE t (id int, a text, b int, v int, writes int)"
            + (job.db.server().greenplum() ? " WITH (appendonly = true) DISTRIBUTED BY (b)" : "")
            + "; INSERT INTO t VALUES (1, 'new', NULL, 9), (2, 'new', 2, 9), (3, 'old', 3, NULL)");
    try (Attempt attempt =
        new Attempt(
            launch("json", "key: id, order-by: v, stored-rows: compare, set: {writes: '1'}"),
            null)) {
      for (int id = 1; id <= 3; id++) {
        attempt.feed("{'id':%d,'a':'five','b':5,'v':5}".formatted(id));
      }
      attempt.commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder("1|new|5|9|1", "2|new|2|9|null", "3|five|5|5|1");
  }

  @Test
  void versionOfSeveralColumnsComparesAsTheFoldDoesAndATieOverwrites() throws Exception {
    job.db.execute(
        """
        CREATE TYPE phase AS ENUM ('open', 'done'); CREATE DOMAIN known AS phase;
        CREATE TABLE t (id int PRIMARY KEY, a int, p known, s varchar(5));
        INSERT INTO t VALUES (1, 0, 'done', 'A'), (2, 0, 'open', 'b'), (3, 0, 'open', 'B'), (4, 0, 'open', 'a')""");
    try (Attempt attempt =
        new Attempt(
            launch("json", "order-by: [p, tag], fields: {s: tag}, stored-rows: compare"), null)) {
      for (int id = 1; id <= 4; id++) {
        attempt.feed("{'id':%d,'a':1,'p':'open','tag':'a'}".formatted(id));
      }
      attempt.commit(1);
    }

    assertThat(job.db.rows("SELECT a FROM t ORDER BY id")).containsExactly("0", "0", "1", "1");
  }

  @Test
  void versionThatItsColumnRoundsUpDoesNotOutliveTheNextRecord() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, a int, at timestamp(0), n numeric(3, 1))");
    String record = "{'id':%d,'a':%d,'at':'2026-01-01 10:00:00.%2$d','n':0.0%2$d,'op':'%s'}";
    String entry = "order-by: [at, n], stored-rows: compare, delete-when: {op: D}";
    try (Attempt attempt = new Attempt(launch("json", entry), null)) {
      attempt.feed(record.formatted(1, 6, "U"), record.formatted(2, 6, "U")).commit(1);
      attempt.feed(record.formatted(1, 8, "U"), record.formatted(2, 8, "D")).commit(2);
    }

    assertThat(job.db.rows("SELECT id, a FROM t")).containsExactly("1|8");
  }

  @Test
  void olderClearEmptiesNothingThoughANewerRecordFollowsIt() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a int, b int, v int); INSERT INTO t VALUES (1, 1, 1, 5)");
    String entry = "order-by: v, stored-rows: compare, delete-when: {op: D}, on-delete: clear";
    try (Attempt attempt = new Attempt(launch("json", entry), null)) {
      attempt.feed("{'id':1,'op':'D','v':3}", "{'id':1,'a':7,'v':7}").commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|7|1|7");
  }

  @Test
  void waitingRowYieldsToANewerOneThatWasStoredMeanwhile() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int, a text UNIQUE, v int)"
            + (job.db.server().greenplum() ? " DISTRIBUTED BY (a)" : "")
            + "; INSERT INTO t VALUES (1, 'taken', 1), (2, 'two', 1)");
    try (Attempt attempt =
        new Attempt(launch("json", "key: id, order-by: v, stored-rows: compare"), null)) {
      attempt.feed("{'id':2,'a':'taken','v':5}").commit(1);
      job.db.execute("DELETE FROM t; INSERT INTO t VALUES (2, 'newest', 9)");
      attempt.feed("{'id':3,'a':'three','v':1}").commit(2);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("2|newest|9", "3|three|1");
    assertThat(job.status().tables().get(0).waitingRows()).isZero();
  }

  @Test
  void replayWithoutStateUndoesNothingThatIsLaterInTheLog() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, a text, at text)");
    try (Attempt attempt = new Attempt(launch("debezium-json", BY_POSITION), null)) {
      attempt.feed(
          change(1000, "u", 1, "new"), change(1001, "u", 2, "new"), change(5, "c", 3, "old"));
      attempt.commit(1);
    }
    try (Attempt attempt = new Attempt(launch("debezium-json", BY_POSITION), null)) {
      attempt.feed(change(10, "t", 0, ""), change(99, "u", 1, "old"), change(999, "d", 2, ""));
      attempt.commit(1);
    }

    assertThat(job.db.rows("SELECT id, a FROM t")).containsExactlyInAnyOrder("1|new", "2|new");
  }

  @Test
  void changeOfATransactionThatWasOpenBeatsTheJobsOwnSnapshotRow() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, a text, at text)");
    try (Attempt attempt = new Attempt(launch("debezium-json", BY_POSITION), null)) {
      attempt.feed(change(500, "r", 1, "read"), change(500, "r", 2, "read")).commit(1);
      attempt.feed(change(200, "u", 1, "changed"), change(201, "d", 2, "")).commit(2);
    }

    assertThat(job.db.rows("SELECT id, a FROM t")).containsExactly("1|changed");
  }

  @Test
  void rulesThatCannotHoldAreRefusedAtTheStart() {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, a text, at int)");

    assertRefused("json", "order-by: nowhere, stored-rows: compare", "nowhere must be among");
    assertRefused("json", "order-by: at, columns: [id], stored-rows: compare", "at must be among");
    assertRefused("json", "stored-rows: keep", "keep is for a bounded run");
    assertRefused("debezium-json", BY_POSITION, "$position is text");
    assertRefused("canal-json", "fields: {a: $position}", "have no log position");
    assertRefused("json", "on-delete: mark", "needs the column deleted_at");
    assertRefused("json", "on-delete: mark, mark-column: a", "the mark column a is text");
    assertRefused("json", "mode: keyless, on-delete: mark", "applies only to mode: merge");
  }

  private void assertRefused(String format, String settings, String reason) {
    assertThatThrownBy(() -> launch(format, settings))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining(reason);
  }
}
