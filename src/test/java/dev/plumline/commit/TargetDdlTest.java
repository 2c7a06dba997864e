package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.fold.FoldOperator;
import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import java.io.IOException;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** DDL in the target, at each point on a row's way to it. */
class TargetDdlTest {
  private static final String ENTRY = "tables: [{name: t, key: id, delete-when: {op: D}}]";

  @RegisterExtension final Job job = new Job();

  private Launch launch(String yaml) throws IOException {
    return Launch.prepare(job.define(Job.WATCHED + yaml).spec(), new Configuration(), Job.AFRESH);
  }

  private void create(String columns) {
    job.db.execute(
        "CREATE TABLE t ("
            + columns
            + ")"
            + (job.db.server().greenplum() ? " DISTRIBUTED RANDOMLY" : ""));
  }

  private long dropped() {
    return Long.parseLong(
        job.db.rows("SELECT sum(dropped_fields) FROM plumline.table_commits").get(0));
  }

  @Test
  void columnThatIsThereBeforeItsFirstValueLosesNone() throws Exception {
    create("id int, code varchar(2)");
    try (Attempt attempt = new Attempt(launch(ENTRY), null)) {
      attempt.feed("{'id':1,'code':'a'}");
      job.db.execute("ALTER TABLE t ADD grade int");
      attempt.feed("{'id':1,'grade':7}");
      job.db.execute("ALTER TABLE t ALTER code TYPE varchar(9)");
      attempt.feed("{'id':2,'code':'abcdefghi'}").commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder("1|a|7", "2|abcdefghi|null");
  }

  @Test
  void columnThatComesLaterIsUsedFromTheNextCommitOn() throws Exception {
    create("id int");
    try (Attempt attempt = new Attempt(launch(ENTRY), null)) {
      attempt.feed("{'id':1,'grade':6}");
      job.db.execute("ALTER TABLE t ADD grade int");
      attempt.commit(1);
      attempt.feed("{'id':2,'grade':7}").commit(2);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|null", "2|7");
  }

  @Test
  void stagedValuesAreConvertedRejectedOrCountedAsDropped() throws Exception {
    create("id int, gone text, n numeric, flag boolean");
    try (Attempt attempt = new Attempt(launch(ENTRY), null)) {
      attempt.feed("{'id':1,'gone':'x','n':5,'flag':true}", "{'id':2,'n':1.5}").checkpoint(1);
      job.db.execute("ALTER TABLE t DROP gone, ALTER n TYPE int, ALTER flag TYPE text");
      attempt.complete(1);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|5|true");
    assertThat(job.db.rows("SELECT origin FROM plumline.rejects")).containsExactly("topic-0@1");
    assertThat(dropped()).isOne();
  }

  @Test
  void rowsInTheFoldFollowTheirColumnsWhetherHeldOrSpilled() throws Exception {
    for (long heap : new long[] {1 << 20, 0}) {
      job.db.execute("DROP TABLE IF EXISTS t; DROP SCHEMA IF EXISTS plumline CASCADE");
      create("id int, gone text, ratio real, flag boolean, note text");
      Launch launch = launch(ENTRY);
      try (Attempt attempt = new Attempt(launch, null, new FoldOperator(launch.plan(), heap))) {
        attempt.feed("{'id':1,'gone':'x','note':'old'}").commit(1);
        attempt.feed("{'id':1,'gone':'y','ratio':0.1}").reader(1).feed("{'id':2,'flag':true}");
        job.db.execute(
            "ALTER TABLE t DROP gone, ALTER ratio TYPE float8, ALTER flag TYPE text, ADD more int; UPDATE t SET note = 'mended'");
        attempt.reader(0).feed("{'id':2,'more':1}");
        attempt.reader(1).feed("{'id':3,'gone':'z','note':'late'}").commit(2);
      }

      assertThat(job.db.rows("SELECT id, ratio = 0.1::real, flag, note, more FROM t"))
          .containsExactlyInAnyOrder(
              "1|t|null|mended|null", "2|null|true|null|1", "3|null|null|late|null");
      assertThat(dropped()).isEqualTo(2);
    }
  }

  @Test
  void keyThatBecomesTextKeepsTheOrderOfItsChanges() throws Exception {
    create("id int, v text");
    try (Attempt attempt = new Attempt(launch(ENTRY), null)) {
      attempt.feed("{'id':1,'v':'a'}", "{'id':2,'v':'a'}", "{'id':3,'v':'a'}");
      job.db.execute("ALTER TABLE t ALTER id TYPE text");
      attempt.feed("{'id':'x','v':'b'}", "{'id':1,'op':'D'}", "{'id':2,'v':'b'}").commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("2|b", "3|a", "x|b");
  }

  @Test
  void restartUnderTheOldPlanKeepsTheStateOfANewColumn() throws Exception {
    create("id int, a text");
    Launch launch = launch(ENTRY);
    Attempt.Checkpoint pending;
    try (Attempt attempt = new Attempt(launch, null)) {
      job.db.execute("ALTER TABLE t DROP a, ADD b text, ADD c text");
      pending = attempt.feed("{'id':1,'b':'kept'}").checkpoint(1);
    }
    try (Attempt attempt = new Attempt(launch, pending)) {
      assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|kept|null");
      job.db.execute("DELETE FROM t");
      attempt.feed("{'id':1,'c':'new'}").commit(2);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|kept|new");
  }

  @Test
  void appendedRowsOfTwoShapesShareACommit() throws Exception {
    create("a int");
    try (Attempt attempt = new Attempt(launch("tables: [{name: t, mode: copy}]"), null)) {
      attempt.feed("{'a':1}");
      job.db.execute("ALTER TABLE t ADD b int");
      attempt.feed("{'a':2,'b':2}").commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|null", "2|2");
  }

  @Test
  void wildcardTakesUpANewTableAndLetsGoOfADroppedOne() throws Exception {
    job.db.execute("CREATE SCHEMA ods; CREATE TABLE ods.a (id int PRIMARY KEY)");
    try (Attempt attempt = new Attempt(launch("tables: [{name: ods.*}]"), null)) {
      attempt.feedTopic("late", "{'id':1}").feedTopic("a", "{'id':1}");
      job.db.execute(
          "CREATE TABLE ods.late (id int PRIMARY KEY); CREATE TABLE ods.b (id int PRIMARY KEY); DROP TABLE ods.a");
      attempt.feedTopic("B", "{'id':2}").commit(1);
      attempt.feedTopic("late", "{'id':3}").feedTopic("a", "{'id':4}").commit(2);
    }

    assertThat(job.db.rows("TABLE ods.b UNION ALL TABLE ods.late"))
        .containsExactlyInAnyOrder("2", "3");
    assertThat(job.db.rows("SELECT table_name, reason, record FROM plumline.rejects"))
        .containsExactly("ods.a|the table is gone|{\"id\":1}");
  }

  @Test
  void tableThatNoLongerFitsRejectsItsRecordsUntilItIsMended() throws Exception {
    create("id int, v text");
    try (Attempt attempt = new Attempt(launch(ENTRY), null)) {
      attempt.feed("{'id':1}").commit(1);
      job.db.execute("ALTER TABLE t RENAME id TO nr");
      attempt.feed("{'id':2}").commit(2);
      job.db.execute("ALTER TABLE t RENAME nr TO id");
      attempt.feed("{'id':3}").commit(3);
    }

    assertThat(job.db.rows("SELECT id FROM t")).containsExactlyInAnyOrder("1", "3");
    assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("no column id");
  }

  @Test
  void templateFindsTablesByTheirNamesAndALaterStartKnowsThem() throws Exception {
    job.db.execute("CREATE TABLE in_orders (id int PRIMARY KEY)");
    String entry = "tables: [{name: 'in_{topic}'}]";
    try (Attempt attempt = new Attempt(launch(entry), null)) {
      attempt
          .feedTopic("ORDERS", "{'id':1}")
          .feedTopic("x\"; DROP TABLE in_orders; --", "{'id':2}")
          .commit(1);
    }

    assertThat(job.db.rows("TABLE in_orders")).containsExactly("1");
    assertThat(launch(entry).plan().feeds())
        .singleElement()
        .matches(feed -> feed.id().equals("public.in_orders"));
  }

  @Test
  void wildcardWithFromKeepsARecordFromOtherTablesThanItsOwn() throws Exception {
    job.db.execute(
        "CREATE TABLE first (id int PRIMARY KEY); CREATE TABLE own (id int PRIMARY KEY)");
    job.define(
        Job.WATCHED.replace("format: json", "format: debezium-json")
            + "tables: [{name: 'public.*', from: 'shop[.].*'}, {name: own}]");
    String insert = "{'op':'c','source':{'db':'shop','table':'%s'},'after':{'id':%d}}";
    try (Attempt attempt =
        new Attempt(Launch.prepare(job.spec(), new Configuration(), Job.AFRESH), null)) {
      job.db.execute("CREATE TABLE later (id int PRIMARY KEY)");
      attempt
          .feed(
              insert.formatted("first", 1),
              insert.formatted("later", 2),
              insert.formatted("own", 3))
          .commit(1);
    }

    assertThat(job.db.rows("SELECT * FROM first, later, own")).containsExactly("1|2|3");
  }

  @Test
  void wildcardLeavesAViewAlone() throws Exception {
    job.db.execute("CREATE TABLE t (id int); CREATE TABLE u (id int); CREATE VIEW v AS TABLE t");
    try (Attempt attempt = new Attempt(launch("tables: [{name: 'public.*', mode: copy}]"), null)) {
      attempt.feedTopic("t", "{'id':1}").feedTopic("v", "{'id':2}").commit(1);
    }

    assertThat(job.db.rows("TABLE t")).containsExactly("1");
  }
}
