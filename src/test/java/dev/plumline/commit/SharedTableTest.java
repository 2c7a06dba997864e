package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.SetupException;
import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import java.io.IOException;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Several entries fill one table. */
class SharedTableTest {
  private static final String NAMES =
      "{name: t, from: names, key: id, columns: [id, name, v], order-by: v, delete-when: {op: D}}";
  private static final String SCORES =
      "{name: public.t, from: scores, key: id, columns: [id, score, w], order-by: w}";
  private static final String TABLE = "CREATE TABLE t (id int, name text, v int, score int, w int)";
  private static final String ROWS = "SELECT id, name, score FROM t";

  @RegisterExtension final Job job = new Job();

  private Launch launch(String... entries) throws IOException {
    job.define(Job.WATCHED + "tables: " + List.of(entries));
    return Launch.prepare(job.spec(), new Configuration(), Job.AFRESH);
  }

  @Test
  void entryKeepsItsHistoryWhenAnotherIsPutInFrontOfItOrRemoved() throws Exception {
    job.db.execute(TABLE);
    Attempt.Checkpoint saved;
    try (Attempt attempt = new Attempt(launch(NAMES), null)) {
      saved = attempt.feedTopic("names", "{'id':1,'name':'new','v':5}").checkpoint(1);
    }
    try (Attempt attempt = new Attempt(launch(SCORES, NAMES), saved)) {
      attempt.feedTopic("names", "{'id':1,'name':'late','v':1}");
      saved = attempt.feedTopic("scores", "{'id':1,'score':50,'w':5}").checkpoint(2);
    }
    try (Attempt attempt = new Attempt(launch(SCORES), saved)) {
      saved = attempt.feedTopic("scores", "{'id':1,'score':10,'w':1}").commit(3);
    }
    // The entry that was removed left a row in the pending commit, and no state.
    assertThat(job.db.rows(ROWS)).containsExactly("1|new|50");
    try (Attempt attempt = new Attempt(launch(NAMES, SCORES), saved)) {
      attempt.feedTopic("names", "{'id':1,'name':'afresh','v':1}");
      attempt.feedTopic("scores", "{'id':1,'score':10,'w':1}").commit(4);
    }

    assertThat(job.db.rows(ROWS)).containsExactly("1|afresh|50");
  }

  @Test
  void statusCountsTheStagedRowsOfEveryEntry() throws Exception {
    job.db.execute(TABLE);
    try (Attempt attempt = new Attempt(launch(SCORES, NAMES), null)) {
      attempt.feedTopic("scores", "{'id':1,'score':1,'w':1}");
      attempt.feedTopic("names", "{'id':1,'name':'one','v':1}", "{'id':2,'v':1}").checkpoint(1);

      assertThat(job.status().tables()).singleElement().returns(3L, table -> table.stagedRows());
    }
  }

  @Test
  void rowWaitsForTheEntryThatGivesItsRequiredColumn() throws Exception {
    job.db.execute(TABLE.replace("name text", "name text NOT NULL"));
    try (Attempt attempt = new Attempt(launch(SCORES, NAMES), null)) {
      attempt.feedTopic("scores", "{'id':1,'score':1,'w':1}", "{'id':2,'score':2,'w':1}");
      attempt.feedTopic("names", "{'id':1,'name':'one','v':1}", "{'id':3,'v':1}").commit(1);
      assertThat(job.db.rows(ROWS)).containsExactly("1|one|1");
      assertThat(job.status().tables()).singleElement().returns(1L, table -> table.waitingRows());
      attempt.feedTopic("names", "{'id':2,'name':'two','v':1}").commit(2);
    }

    assertThat(job.db.rows(ROWS)).containsExactlyInAnyOrder("1|one|1", "2|two|2");
    assertThat(job.db.rows("SELECT table_name, record FROM plumline.rejects"))
        .containsExactly("public.t|{\"id\":3,\"v\":1}");
  }

  @Test
  void rowWaitsForARequiredColumnThatTheOtherEntrySets() throws Exception {
    job.db.execute(TABLE + "; ALTER TABLE t ADD named boolean NOT NULL");
    String names = NAMES.replace("key:", "set: {named: 'true'}, key:");
    try (Attempt attempt = new Attempt(launch(SCORES, names), null)) {
      attempt.feedTopic("scores", "{'id':1,'score':1,'w':1}").commit(1);
      attempt.feedTopic("names", "{'id':1,'name':'one','v':1}").commit(2);
    }

    assertThat(job.db.rows(ROWS)).containsExactly("1|one|1");
  }

  @Test
  void refusalOfOneEntryCostsTheOtherNothingAndBothFollowDdl() throws Exception {
    job.db.execute(TABLE.replace("score int", "score int CHECK (score > 0)"));
    try (Attempt attempt = new Attempt(launch(NAMES, SCORES), null)) {
      attempt.feedTopic("scores", "{'id':1,'score':-1,'w':1}", "{'id':2,'score':'x','w':1}");
      attempt.feedTopic("names", "{'id':1,'name':'one','v':1}").commit(1);
      assertThat(job.db.rows(ROWS)).containsExactly("1|one|null");
      attempt.feedTopic("names", "{'id':1,'name':'two','v':2}");
      attempt.feedTopic("scores", "{'id':1,'score':7,'w':2}");
      job.db.execute("ALTER TABLE t ALTER score TYPE bigint, ALTER name TYPE varchar(9)");
      attempt.commit(2);
      attempt.feedTopic("scores", "{'id':2,'score':5000000000,'w':2}").commit(3);
    }

    assertThat(job.db.rows(ROWS)).containsExactlyInAnyOrder("1|two|7", "2|null|5000000000");
    assertThat(job.db.rows("SELECT table_name FROM plumline.rejects"))
        .containsExactly("public.t", "public.t");
  }

  @Test
  void evolveMakesTheTableForOneEntryAndAddsTheOthersColumns() throws Exception {
    String evolving = "evolve: true, key:";
    try (Attempt attempt =
        new Attempt(
            launch(NAMES.replace("key:", evolving), SCORES.replace("key:", evolving)), null)) {
      attempt.feedTopic("scores", "{'id':1,'score':1,'w':1}");
      attempt.reader(1).feedTopic("names", "{'id':1,'name':'one','v':1}").commit(1);
    }

    assertThat(job.db.rows(ROWS)).containsExactly("1|one|1");
  }

  @Test
  void keepTakesNoRowOfAnotherEntryForStored() throws Exception {
    job.db.execute(TABLE + "; INSERT INTO t (id) VALUES (1)");
    String entry = "{name: t, from: .*, key: id, columns: [id, %s], stored-rows: keep}";
    job.feed("{'id':1,'name':'one','score':1}", "{'id':2,'name':'two','score':2}")
        .define(Job.FILES + "tables: " + List.of(entry.formatted("name"), entry.formatted("score")))
        .run();

    assertThat(job.db.rows(ROWS)).containsExactlyInAnyOrder("1|null|null", "2|two|2");
  }

  @Test
  void truncateOfOneStreamIsARejectAndCheckShowsEachEntry() throws Exception {
    job.db.execute(TABLE + "; INSERT INTO t (id) VALUES (1)");
    job.feed("{'op':'t','source':{'table':'a'}}")
        .define(
            Job.FILES.replace("json", "debezium-json")
                + """
                tables:
                  - {name: t, from: a, key: id, columns: [id, name], evolve: [truncate]}
                  - {name: t, from: b, key: id, columns: [id, score], on-delete: clear}""")
        .run();

    assertThat(job.db.count("t")).isOne();
    assertThat(job.db.rows("SELECT reason FROM plumline.rejects").get(0)).contains("other entries");
    assertThat(job.check(Job.AFRESH))
        .contains("public.t#2", "from: b. on-delete: clear.", "1 table.");
  }

  @Test
  void entriesThatDoNotFitEachOtherAreRefused() {
    job.db.execute(TABLE + "; ALTER TABLE t ADD deleted_at boolean");
    String marks = "on-delete: mark, key:";

    assertRefused("overlap in name", NAMES, SCORES.replace("score,", "NAME,"));
    assertRefused("overlap in v", NAMES, SCORES.replace("key:", "set: {v: '1'}, key:"));
    assertRefused(
        "overlap in deleted_at", NAMES.replace("key:", marks), SCORES.replace("key:", marks));
    assertRefused("the same key", NAMES, SCORES.replace("key: id", "key: [id, w]"));
    assertRefused("named twice", NAMES, "{name: public.t, key: id}");
    assertRefused("named twice", NAMES, "{name: t, mode: copy, columns: [score]}");
  }

  private void assertRefused(String reason, String... entries) {
    assertThatThrownBy(() -> launch(entries))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining(reason);
  }
}
