package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.plumline.job.Launch;
import dev.plumline.ledger.Status;
import dev.plumline.testing.Job;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Rows of a continuous job that clash with another, and so wait for a later commit. */
class WaitingRowsTest {
  private static final String ENTRY =
      "tables: [{name: t, key: id, nulls: overwrite, delete-when: {op: D}}]";

  @RegisterExtension final Job job = new Job();

  private Launch launch(String yaml) throws IOException {
    return Launch.prepare(job.define(Job.WATCHED + yaml).spec(), new Configuration(), Job.AFRESH);
  }

  private void createTree(String columns) {
    assumeFalse(job.db.server().greenplum(), "It enforces no foreign key");
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t, " + columns + ")");
  }

  private void createWithUniqueMail() {
    job.db.execute(
        "CREATE TABLE t (id int, mail text UNIQUE, note text DEFAULT 'none')"
            + (job.db.server().greenplum() ? " DISTRIBUTED BY (mail)" : ""));
  }

  private long waiting() throws Exception {
    return job.status().tables().stream().mapToLong(Status.TableStatus::waitingRows).sum();
  }

  @Test
  void rowWaitsUntilItsUniqueValueIsFree() throws Exception {
    createWithUniqueMail();
    try (Attempt attempt = new Attempt(launch(ENTRY), null)) {
      attempt.feed("{'id':1,'mail':'a'}").commit(1);
      attempt.feed("{'id':2,'mail':'a','note':null}").commit(2);
      attempt.feed("{'id':3,'mail':'c'}").commit(3);
      assertThat(waiting()).isOne();
      attempt.feed("{'id':1,'mail':'b'}").commit(4);
    }

    assertThat(job.db.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder("1|b|none", "2|a|null", "3|c|none");
    assertThat(waiting() + job.db.count("plumline.rejects")).isZero();
  }

  @Test
  void floatsKeepEveryDigitThroughTheWait() throws Exception {
    createWithUniqueMail();
    job.db.execute("ALTER TABLE t ADD f float8, ADD fs float4[]");
    try (Attempt attempt = new Attempt(launch(ENTRY), null)) {
      attempt.feed("{'id':1,'mail':'a'}").commit(1);
      attempt.feed("{'id':2,'mail':'a','f':0.30000000000000004,'fs':[1.0000001]}").commit(2);
      attempt.feed("{'id':1,'mail':'b'}").commit(3);
    }

    assertThat(
            job.db.rows("SELECT id FROM t WHERE f = '0.30000000000000004' AND fs = '{1.0000001}'"))
        .containsExactly("2");
  }

  @Test
  void newerRecordReplacesAWaitingRowAndKeepsWhatStateHasForgotten() throws Exception {
    createWithUniqueMail();
    try (Attempt attempt = new Attempt(launch("state: {ttl: 1m}\n" + ENTRY), null)) {
      attempt.feed("{'id':1,'mail':'a'}").commit(1);
      attempt.feed("{'id':2,'mail':'a','note':'kept'}", "{'id':3,'mail':'a'}").commit(2);
      attempt.setClock(Duration.ofMinutes(2));
      attempt.feed("{'id':2,'mail':'b'}", "{'id':3,'op':'D'}").commit(3);
      attempt.feed("{'id':1,'op':'D'}").commit(4);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("2|b|kept");
    assertThat(waiting()).isZero();
  }

  @Test
  void idleJobRejectsARowThatHasWaitedTooLongAndANewerRecordStillMendsIt() throws Exception {
    createWithUniqueMail();
    job.db.execute("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
    job.feed("{'id':2,'mail':'a','note':'new'}")
        .define(Job.WATCHED + "errors: {wait: 1ms}\n" + ENTRY)
        .start();

    job.awaitRows(
        "SELECT origin, record FROM plumline.rejects",
        "1.jsonl:1|{\"id\":2,\"mail\":\"a\",\"note\":\"new\"}");
    assertThat(waiting()).isZero();
    assertThat(job.status().tables().get(0).totals().rejected()).isOne();

    job.feed("{'id':2,'mail':'c'}").awaitRows("SELECT * FROM t WHERE id = 2", "2|c|new");
  }

  @Test
  void fractionJudgesAnOverdueRowAmongTheRecordsThatItCameWith() throws Exception {
    createWithUniqueMail();
    job.db.execute("INSERT INTO t VALUES (0, 'm1')");
    job.feed(
            IntStream.rangeClosed(1, 20)
                .mapToObj(i -> "{'id':%d,'mail':'m%1$d'}".formatted(i))
                .toArray(String[]::new))
        .define(Job.WATCHED + "errors: {wait: 1ms, fraction: 0.5}\n" + ENTRY)
        .start();

    job.awaitRows("SELECT origin FROM plumline.rejects", "1.jsonl:1");
  }

  @Test
  void rowThatIsOverdueAtAStartWaitsAfreshForWhatIsStillToBeRead() throws Exception {
    createWithUniqueMail();
    String yaml = "errors: {limit: 0}\n" + ENTRY;
    Attempt.Checkpoint saved;
    try (Attempt attempt = new Attempt(launch(yaml), null)) {
      attempt.feed("{'id':1,'mail':'a'}").commit(1);
      attempt.feed("{'id':2,'mail':'a'}").commit(2);
      String parked =
          job.db.rows("SELECT relname FROM pg_class WHERE relname LIKE 'parked%'").get(0);
      job.db.execute("UPDATE plumline." + parked + " SET since = since - interval '1 day'");
      saved = attempt.feed("{'id':3,'mail':'c'}").checkpoint(3);
      assertThatThrownBy(() -> attempt.complete(3)).hasMessageContaining("errors.limit");
    }
    try (Attempt attempt = new Attempt(launch(yaml), saved)) {
      attempt.feed("{'id':1,'mail':'b'}").commit(4);
    }

    assertThat(job.db.rows("SELECT id, mail FROM t ORDER BY id"))
        .containsExactly("1|b", "2|a", "3|c");
  }

  @Test
  void jobStoppedByAThousandRejectsGoesOnOnceTheTableIsMended() throws Exception {
    job.db.execute("CREATE TABLE t (id int CONSTRAINT never CHECK (id < 0))");
    Attempt.Checkpoint saved;
    try (Attempt attempt = new Attempt(launch(ENTRY), null)) {
      attempt.feed(
          IntStream.range(0, 1200).mapToObj("{'id':%d}"::formatted).toArray(String[]::new));
      saved = attempt.checkpoint(1);
      assertThatThrownBy(() -> attempt.complete(1)).hasMessageContaining("1,000 records");
    }
    job.db.execute("ALTER TABLE t DROP CONSTRAINT never");
    new Attempt(launch(ENTRY), saved).close();

    assertThat(job.db.count("t")).isEqualTo(1200);
    assertThat(job.db.count("plumline.rejects")).isZero();
  }

  @Test
  void idleJobLoadsAppendedRowsWhoseParentSomeoneElseAdds() throws Exception {
    assumeFalse(job.db.server().greenplum(), "It enforces no foreign key");
    job.db.execute(
        "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE t (up int REFERENCES parent)");
    job.feed(IntStream.range(0, 1500).mapToObj(i -> "{'up':1}").toArray(String[]::new))
        .define(Job.WATCHED + "errors: {limit: 0}\ntables: [{name: t, mode: copy}]")
        .start();
    await().atMost(Duration.ofMinutes(1)).until(() -> waiting() == 1500);

    job.db.execute("INSERT INTO parent VALUES (1)");

    job.awaitRows("SELECT count(*) FROM t", "1500");
  }

  @Test
  void valuesOfEveryKindOutlastTheWaitARestartAndANewColumn() throws Exception {
    createTree(
        "\"o'dd \\\" text, j jsonb, a int[], b bytea, m money, f float8, c char(3), bits bit(3), at timestamptz");
    String values =
        "'o\\u0027dd \\\\':'a\\t\\'\\\\','j':'null','a':[1,null],'b':'AP8=','m':1.5,'f':0.1234567890123456,'c':'x','bits':'101','at':'2020-01-02T03:04:05.678+01:00'}";
    Attempt.Checkpoint saved;
    try (Attempt attempt = new Attempt(launch(ENTRY), null)) {
      saved = attempt.feed("{'id':1," + values, "{'id':2,'up':3," + values).commit(1);
    }
    assertThat(waiting()).isOne();
    job.db.execute("ALTER TABLE t ADD added int DEFAULT 7");
    try (Attempt attempt = new Attempt(launch(ENTRY), saved)) {
      attempt.feed("{'id':3}").commit(2);
    }

    assertThat(
            job.db.rows(
                "SELECT count(*), count(DISTINCT to_jsonb(t) - 'id' - 'up') FROM t WHERE id < 3"))
        .containsExactly("2|1");
  }

  @Test
  void oddNamesAndARetypedColumnCostOnlyTheRowsThatNoLongerFit() throws Exception {
    String table = "\"a%s?'{b}\"";
    job.db.execute(
        "CREATE TABLE "
            + table
            + " (id int, \"m%d?\" text UNIQUE CHECK (\"m%d?\" NOT LIKE '%?'), n text)"
            + (job.db.server().greenplum() ? " DISTRIBUTED BY (\"m%d?\")" : ""));
    job.db.execute("INSERT INTO " + table + " SELECT -i, 'm' || i FROM generate_series(1, 20) i");
    String yaml = "tables: [{name: '" + table.replace("'", "''") + "', key: id}]";
    Attempt.Checkpoint saved;
    try (Attempt attempt = new Attempt(launch(yaml), null)) {
      for (int id = 1; id <= 40; id++) {
        String mail = "m" + id + (id > 30 ? "?" : "");
        attempt.feed("{'id':%d,'m%%d?':'%s','n':'%s'}".formatted(id, mail, id == 1 ? "x" : "7"));
      }
      saved = attempt.commit(1);
    }
    assertThat(waiting()).isEqualTo(20);
    job.db.execute(
        "DELETE FROM "
            + table
            + " WHERE id < 0; ALTER TABLE "
            + table
            + " ALTER n TYPE int USING n::int");
    try (Attempt attempt = new Attempt(launch(yaml), saved)) {
      attempt.feed("{'id':41,'m%d?':'z','n':7}").commit(2);
    }

    assertThat(job.db.rows("SELECT count(*), sum(n) FROM " + table)).containsExactly("30|210");
    assertThat(job.db.count("plumline.rejects")).isEqualTo(11);
    assertThat(waiting()).isZero();
  }

  @Test
  void parentThatComesBackWhileItsDeleteWaitsStartsFromDefaults() throws Exception {
    createTree("a text DEFAULT 'default', b text");
    try (Attempt attempt = new Attempt(launch(ENTRY), null)) {
      attempt.feed("{'id':1,'a':'old','b':'old'}", "{'id':2,'up':1}").commit(1);
      attempt.feed("{'id':1,'op':'D'}").commit(2);
      assertThat(waiting()).isOne();
      attempt.feed("{'id':1,'b':'new'}").commit(3);
    }

    assertThat(job.db.rows("SELECT * FROM t WHERE id = 1")).containsExactly("1|null|default|new");
    assertThat(waiting()).isZero();
  }

  @Test
  void rowsThatWaitForATableWhichLeavesTheJobBecomeRejects() throws Exception {
    createWithUniqueMail();
    job.db.execute("CREATE TABLE other (id int PRIMARY KEY); INSERT INTO t VALUES (1, 'a')");
    Attempt.Checkpoint saved;
    try (Attempt attempt =
        new Attempt(launch("tables: [{name: t, key: id, from: topic}, {name: other}]"), null)) {
      saved = attempt.feed("{'id':2,'mail':'a'}").commit(1);
    }
    new Attempt(launch("tables: [{name: other}]"), saved).close();

    assertThat(job.db.rows("SELECT table_name, record FROM plumline.rejects"))
        .containsExactly("public.t|{\"id\":2,\"mail\":\"a\"}");
  }
}
