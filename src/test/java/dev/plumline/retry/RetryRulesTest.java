package dev.plumline.retry;

import static dev.plumline.retry.Stepped.counts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.plumline.testing.Job;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code retry} follows each entry's rules, as the job does. */
class RetryRulesTest {
  private static final String WIDER = "ALTER TABLE t ALTER code TYPE text";

  @RegisterExtension final Stepped live = new Stepped();

  @Test
  void markedRowStaysMarkedAndOneThatNeverLoadedIsNotMade() throws Exception {
    live.start(
            "CREATE TABLE t (id int PRIMARY KEY, code varchar(3), gone boolean)",
            "{name: t, delete-when: {op: D}, on-delete: mark, mark-column: gone}")
        .commit("{'id':1,'code':'a'}", "{'id':3,'code':'c'}", "{'id':3,'op':'D'}")
        .commit("{'id':1,'code':'long'}", "{'id':2,'code':'long'}", "{'id':3,'code':'long'}")
        .commit("{'id':1,'op':'D'}", "{'id':2,'op':'D'}");

    assertThat(live.sql(WIDER).retry().remaining()).isZero();
    assertThat(live.rows()).containsExactly("1|long|t", "3|long|f");
    assertThat(live.commit().rows()).containsExactly("1|long|t", "3|long|f");
  }

  @Test
  void refusedRowThatWasDeletedSinceIsNotMadeUnmarked() throws Exception {
    live.start(
            "CREATE TABLE t (id int PRIMARY KEY, n int CONSTRAINT c CHECK (n > 0), gone boolean)",
            "{name: t, delete-when: {op: D}, on-delete: mark, mark-column: gone}")
        .commit("{'id':1,'n':-1}")
        .commit("{'id':1,'op':'D'}");

    assertThat(live.sql("ALTER TABLE t DROP CONSTRAINT c").retry().remaining()).isZero();
    assertThat(live.rows()).isEmpty();
  }

  @Test
  void deleteThatHadNoMarkColumnDoesNotMarkARowThatCameBack() throws Exception {
    live.start(
            "CREATE TABLE t (id int PRIMARY KEY, code text, gone boolean)",
            "{name: t, delete-when: {op: D}, on-delete: mark, mark-column: gone}")
        .commit("{'id':1,'code':'a'}", "{'id':2,'code':'b'}")
        .sql("ALTER TABLE t DROP gone")
        .commit("{'id':1,'op':'D'}", "{'id':2,'op':'D'}")
        .commit("{'id':1,'code':'back'}")
        .sql("ALTER TABLE t ADD gone boolean");

    assertThat(counts(live.retry())).containsExactly("1|1|0");
    assertThat(live.commit().rows()).containsExactly("1|back|null", "2|b|t");
  }

  /** The row with the key 1, whose delete a foreign key has refused. */
  private void refuseDelete(String entries) throws Exception {
    assumeFalse(live.job.db.server().greenplum(), "Greenplum enforces no foreign key");
    live.job.db.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, code text, n int, gone boolean); CREATE TABLE child (id int REFERENCES t);
        INSERT INTO t VALUES (1, 'a', 1); INSERT INTO child VALUES (1)""");
    live.job.feed("{'id':1,'op':'D'}").define(Job.FILES + "tables: [" + entries + "]").run();
  }

  @Test
  void refusedDeleteStaysOnceDeletesNoLongerRemove() throws Exception {
    refuseDelete("{name: t, delete-when: {op: D}}");
    live.job.define(Job.FILES + "tables: [{name: t, on-delete: mark, mark-column: gone}]");

    assertThat(Stepped.reasons(live.retry())).contains("on-delete");
    assertThat(live.rows()).containsExactly("1|a|1|null");
  }

  @Test
  void refusedDeleteIsOfTheEntryThatRemoves() throws Exception {
    refuseDelete(
        """
        {name: t, from: before, columns: [id, n], on-delete: clear},
        {name: t, from: .*jsonl, columns: [id, code], delete-when: {op: D}},
        {name: t, from: after, columns: [id, gone], on-delete: clear}""");

    assertThat(counts(live.retry())).containsExactly("0|0|1");
    assertThat(live.rows()).containsExactly("1|a|1|null");
    assertThat(counts(live.sql("DELETE FROM child").retry())).containsExactly("1|0|0");
    assertThat(live.rows()).isEmpty();
  }

  @Test
  void compareKeepsAStoredRowThatIsNewer() throws Exception {
    live.start(
            "CREATE TABLE t (id int PRIMARY KEY, code varchar(3), ts int)",
            "{name: t, order-by: ts, stored-rows: compare}")
        .commit("{'id':1,'code':'long','ts':5}", "{'id':2,'code':'long','ts':5}")
        .commit("{'id':3,'code':'long','ts':5}", "{'id':3,'ts':6}")
        .sql("INSERT INTO t VALUES (1, 'new', 9), (2, 'old', 1)")
        .sql("UPDATE t SET code = 'new', ts = 9 WHERE id = 3");

    assertThat(live.sql(WIDER).retry().remaining()).isZero();
    assertThat(live.commit().rows()).containsExactly("1|new|9", "2|long|5", "3|new|9");
  }

  @Test
  void entriesOfOneTableKeepTheirRejectsApart() throws Exception {
    live.start(
        "CREATE TABLE t (id int PRIMARY KEY, code varchar(3), n int CONSTRAINT c CHECK (n > 0))",
        """
        {name: t, from: a, columns: [id, code], delete-when: {op: D}},
        {name: t, from: b, columns: [id, n], delete-when: {op: D}, on-delete: clear}""");
    live.attempt
        .feedTopic("a", "{'id':1,'code':'long'}", "{'id':2,'code':'long'}")
        .feedTopic("b", "{'id':1,'n':-1}", "{'id':2,'n':'x'}", "{'id':3,'n':-3}");
    live.commit().attempt.feedTopic("a", "{'id':3,'op':'D'}").feedTopic("b", "{'id':2,'op':'D'}");
    live.commit().sql("ALTER TABLE t DROP CONSTRAINT c; " + WIDER);

    assertThat(counts(live.retry())).containsExactly("3|2|0");
    assertThat(live.commit().rows()).containsExactly("1|long|-1", "2|long|null");
  }

  @Test
  void evolveThatIsAllowedNowMakesTheRejectsFit() throws Exception {
    live.start("CREATE TABLE t (id int PRIMARY KEY, code varchar(3))", "{name: t}")
        .commit("{'id':1,'code':'long','more':7}")
        .define("json", "{name: t, evolve: true}");

    assertThat(counts(live.retry())).containsExactly("1|0|0");
    assertThat(live.rows()).containsExactly("1|long|7");
  }

  @Test
  void recordsWhoseDdlWasRefusedLoadOnceItIsAccepted() throws Exception {
    String entry = "{name: 'public.*', key: id, evolve: true, create-with: '%s'}";
    String change = "{'op':'c','after':{'id':%d,'code':'%s'},'source':{'table':'T'}}";
    live.start("SELECT 1", "debezium-json", entry.formatted("WITH (nonsense = 1)"))
        .commit(change.formatted(1, "old"), change.formatted(1, "new"), change.formatted(2, "b"));

    assertThat(counts(live.retry())).containsExactly("0|0|3");
    live.define("debezium-json", entry.formatted("WITH (fillfactor = 90)"));
    assertThat(counts(live.retry())).containsExactly("3|0|0");
    assertThat(live.rows()).containsExactly("1|new", "2|b");
  }
}
