package dev.plumline.retry;

import static dev.plumline.retry.Stepped.counts;
import static dev.plumline.retry.Stepped.reasons;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code retry} beside a continuous job, which has gone on since its rejects. */
class RetryOrderTest {
  /** The reader rejects a long {@code code}, and the database a negative {@code n}. */
  private static final String TABLE =
      "CREATE TABLE t (id int PRIMARY KEY, code varchar(3), n int CONSTRAINT plus CHECK (n > 0))";

  private static final String MENDED =
      "ALTER TABLE t ALTER code TYPE text; ALTER TABLE t DROP CONSTRAINT plus";
  private static final String ENTRY = "{name: t, delete-when: {op: D}, unknown-fields: ignore}";
  private static final String BY_TIME = ENTRY.replace("t,", "t, order-by: ts,");

  @RegisterExtension final Stepped live = new Stepped();

  @Test
  void loadsOnlyTheColumnsThatNoNewerRecordHasGiven() throws Exception {
    live.start(TABLE, ENTRY)
        .commit("{'id':1,'code':'long','n':1}", "{'id':2,'code':'a','n':-1}")
        .commit("{'id':3,'code':'long'}", "{'id':4,'n':-1}", "{'id':5,'code':'long'}")
        .commit("{'id':1,'n':2}", "{'id':2,'n':2}", "{'id':3,'op':'D'}", "{'id':4,'op':'D'}")
        .commit("{'id':5,'code':'new'}");

    assertThat(counts(live.sql(MENDED).retry())).containsExactly("2|3|0");
    assertThat(live.commit().rows()).containsExactly("1|long|2", "2|a|2", "5|new|null");
  }

  @Test
  void rejectThatStillDoesNotFitStaysWithItsNewReason() throws Exception {
    live.start(TABLE, ENTRY).commit("{'id':1,'code':'long','n':-1}", "{'id':2,'code':'long'}");

    assertThat(counts(live.sql("ALTER TABLE t ALTER code TYPE text").retry()))
        .containsExactly("1|0|1");
    assertThat(live.job.db.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("plus");
    assertThat(counts(live.sql(MENDED).retry())).containsExactly("1|0|0");
    assertThat(live.rows()).containsExactly("1|long|-1", "2|long|null");
  }

  @Test
  void rejectThatLoadsLaterDoesNotOverwriteANewerOneThatLoadedFirst() throws Exception {
    live.start(TABLE, ENTRY).commit("{'id':1,'code':'longest','n':1}", "{'id':1,'code':'long'}");
    live.sql("ALTER TABLE t ALTER code TYPE varchar(4)").retry();

    assertThat(counts(live.sql(MENDED).retry())).containsExactly("1|0|0");
    assertThat(live.commit().rows()).containsExactly("1|long|1");
  }

  @Test
  void newerRowThatIsStagedButNotCommittedStillWins() throws Exception {
    live.start(TABLE, ENTRY).commit("{'id':1,'code':'long'}", "{'id':2,'code':'long'}");
    live.attempt.feed("{'id':1,'code':'new'}", "{'id':2,'op':'D'}");
    long pending = live.stage();
    live.sql(MENDED).retry();
    live.attempt.complete(pending);

    assertThat(live.commit().rows()).containsExactly("1|new|null");
  }

  @Test
  void jobLearnsWhatWasLoadedSoThatALateRecordLoses() throws Exception {
    live.start(TABLE, BY_TIME).commit("{'id':1,'ts':1,'n':1}", "{'id':1,'ts':5,'n':5000000000}");
    live.sql("ALTER TABLE t ALTER n TYPE bigint").retry();
    live.commit().commit("{'id':1,'ts':3,'n':3,'code':'c'}");

    assertThat(live.rows()).containsExactly("1|c|5000000000");
    assertThat(live.job.db.count("plumline.rejects")).isZero();
  }

  @Test
  void truncateOfATopicReplacesOnlyTheRejectsBeforeIt() throws Exception {
    String insert = "{'op':'c','after':{'id':%d,'code':'long'},'source':{'table':'t'}}";
    live.start(TABLE, "debezium-json", "{name: t, evolve: [truncate]}")
        .commit(insert.formatted(1), "{'op':'t','source':{'table':'t'}}", insert.formatted(2));

    assertThat(counts(live.sql(MENDED).retry())).containsExactly("1|1|0");
    assertThat(live.commit().rows()).containsExactly("2|long|null");
  }

  @Test
  void editedRowIsNotUndoneByWhatStateRemembers() throws Exception {
    live.start(TABLE, ENTRY).commit("{'id':1,'n':-7}").edit("-7", "7").retry();

    assertThat(live.commit("{'id':1,'code':'a'}").rows()).containsExactly("1|a|7");
  }

  @Test
  void afterStateIsLostEveryLaterRowCountsAsNewer() throws Exception {
    live.start(TABLE, ENTRY)
        .commit("{'id':1,'code':'long','n':1}", "{'id':2,'code':'long'}", "{'id':3,'n':-1}")
        .restart(false)
        .commit("{'id':1,'code':'new'}", "{'id':2,'op':'D'}", "{'id':3,'n':3}");

    assertThat(counts(live.sql(MENDED).retry())).containsExactly("1|2|0");
    assertThat(live.commit().rows()).containsExactly("1|new|1", "3|null|3");
  }

  @Test
  void floatKeyIsTheSameHoweverItIsSpelled() throws Exception {
    live.start(TABLE.replace("id int", "id float8"), ENTRY)
        .commit("{'id':1.50,'code':'long'}", "{'id':2.50,'n':-1}")
        .restart(false)
        .commit("{'id':1.5,'code':'new'}", "{'id':2.500,'n':2}");

    assertThat(counts(live.sql(MENDED).retry())).containsExactly("0|2|0");
    assertThat(live.commit().rows()).containsExactly("1.5|new|null", "2.5|null|2");
  }

  @Test
  void recordWhoseKeyWasUnreadableLoadsOnlyWhereNothingCanBeNewer() throws Exception {
    live.start(TABLE, ENTRY).commit("{'id':'x1','n':1}", "{'id':'x2','n':1}", "{'id':'y3','n':1}");
    RetryReport first = live.commit("{'id':1,'n':2}").edit("'x", "'").retry();
    RetryReport second = live.commit("{'id':3,'op':'D'}").edit("'y", "'").retry();

    assertThat(reasons(first)).contains("a newer record may have written its row");
    assertThat(reasons(second)).contains("a newer record may have deleted its row");
    assertThat(live.commit().rows()).containsExactly("1|null|2", "2|null|1");
  }

  @Test
  void deleteThatCameFirstButIsNewerKeepsAnUnreadableRecordOut() throws Exception {
    live.start(TABLE, BY_TIME).commit("{'id':1,'ts':9,'op':'D'}").commit("{'id':1,'ts':5,'n':1,}");

    assertThat(reasons(live.edit(",}", "}").retry())).contains("may have deleted its row");
    assertThat(live.rows()).isEmpty();
  }

  @Test
  void recordWhoseOrderWasUnreadableLoadsIfItIsTheLatest() throws Exception {
    live.start(TABLE, BY_TIME)
        .commit("{'id':1,'ts':5,'n':5}", "{'id':2,'ts':5,'n':5}")
        .commit("{'id':1,'tx':3,'n':3}", "{'id':2,'tx':7,'n':7}");

    assertThat(reasons(live.edit("tx", "ts").retry())).contains("its order was not known");
    assertThat(live.commit().rows()).containsExactly("1|null|5", "2|null|7");
  }

  @Test
  void rowThatAnotherJobMayHaveWrittenSinceIsLeftAlone() throws Exception {
    live.start(TABLE, ENTRY).commit("{'id':1,'code':'long'}", "{'id':2,'code':'long'}");
    var own = live.job.spec();
    live.job
        .feed("{'id':1,'code':'new'}")
        .define("name: other\n" + Job.FILES + "tables: [{name: t}]")
        .run();
    live.sql(MENDED);

    assertThat(reasons(Retry.run(own, Set::copyOf, (what, rows) -> {})))
        .contains("another job may have written its row");
    assertThat(live.rows()).containsExactly("1|new|null", "2|long|null");
  }

  @Test
  void rowThatWaitedTooLongLoadsOnceItsUniqueValueIsFree() throws Exception {
    Job job = live.job;
    job.db.execute(
        "CREATE TABLE t (id int, mail text UNIQUE)"
            + (job.db.server().greenplum() ? " DISTRIBUTED BY (mail)" : "")
            + "; INSERT INTO t VALUES (1, 'a')");
    job.define(Job.WATCHED + "errors: {wait: 1ms}\ntables: [{name: t, key: id}]");
    live.restart(false).commit("{'id':2,'mail':'a'}").commit("{'id':3,'mail':'c'}");

    assertThat(counts(live.retry())).containsExactly("0|0|1");
    assertThat(counts(live.commit("{'id':1,'mail':'b'}").retry())).containsExactly("1|0|0");
    assertThat(live.rows()).containsExactly("1|b", "2|a", "3|c");
  }
}
