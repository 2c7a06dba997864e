package dev.plumline.verify;

import static dev.plumline.verify.Pair.counts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.plumline.commit.Attempt;
import dev.plumline.job.Launch;
import dev.plumline.job.Start;
import dev.plumline.testing.Job;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code sync} against a job that is stepped by hand, also between the command's own steps. */
class SyncRaceTest {
  private static final int KEYS = 8;

  @RegisterExtension final Pair pair = new Pair();
  private final Random random = new Random(Long.getLong("plumline.test.seed", 1));
  private final Queue<String> inFlight = new ArrayDeque<>();
  private Attempt attempt;
  private long checkpoints;

  private void start(String entries) throws Exception {
    attempt =
        new Attempt(
            Launch.prepare(
                pair.tables(entries).job.spec(), new Configuration(), new Start(null, true, false)),
            null);
  }

  @AfterEach
  void stop() throws Exception {
    if (attempt != null) {
      attempt.close();
    }
  }

  private static String record(String op, String table, String fields) {
    return "{'op':'%s','source':{'schema':'public','table':'%s'},'%s':{%s}}"
        .formatted(op, table, op.equals("d") ? "before" : "after", fields);
  }

  private void commit(String... records) throws Exception {
    attempt.feed(records).commit(++checkpoints);
  }

  private void deliver(int records) throws Exception {
    for (int i = 0; i < records; i++) {
      attempt.feed(inFlight.remove());
    }
    commit();
  }

  /** Changes a row of upstream, and gives the record of that. An update has one column. */
  private String change() {
    int id = random.nextInt(KEYS);
    int value = random.nextInt(1000);
    if (pair.upstream.count("t WHERE id = " + id) == 0) {
      pair.upstream.execute("INSERT INTO t VALUES (%d, %d, %2$d)".formatted(id, value));
      return record("c", "t", "'id':%d,'a':%d,'b':%2$d".formatted(id, value));
    }
    if (random.nextInt(3) == 0) {
      pair.upstream.execute("DELETE FROM t WHERE id = " + id);
      return record("d", "t", "'id':" + id);
    }
    String column = random.nextBoolean() ? "a" : "b";
    pair.upstream.execute("UPDATE t SET %s = %d WHERE id = %d".formatted(column, value, id));
    return record("u", "t", "'id':%d,'%s':%d".formatted(id, column, value));
  }

  private void goOn() throws Exception {
    for (int left = random.nextInt(4); left > 0; left--) {
      inFlight.add(change());
    }
    if (random.nextBoolean()) {
      deliver(random.nextInt(inFlight.size() + 1));
    }
  }

  @Test
  void tableEndsEqualWhereverTheStreamIsAndWhateverStateHolds() throws Exception {
    pair.both("CREATE TABLE t (id int PRIMARY KEY, a int, b int)");
    start("{name: t}");
    pair.activity = (what, rows) -> ThrowingRunnable.unchecked(this::goOn).run();
    for (int round = 0; round < Integer.getInteger("plumline.fuzz", 1) * 8; round++) {
      // These records are lost, so state keeps the values before them.
      for (int i = 0; i < 3; i++) {
        change();
      }
      pair.target.execute(
          "DELETE FROM t WHERE id = %d; UPDATE t SET b = -1 WHERE id = %d"
              .formatted(random.nextInt(KEYS), random.nextInt(KEYS)));
      goOn();

      pair.sync(true);

      goOn();
      deliver(inFlight.size());
      pair.assertEqual("t");
    }
  }

  @Test
  void rowIsReadAgainThoughItsKeyHasLostItsTrailingSpaces() throws Exception {
    pair.upstream.execute(
        "CREATE TABLE t (id text PRIMARY KEY, a int); INSERT INTO t VALUES ('a ', 1), ('b', 2)");
    pair.target.execute(
        "CREATE TABLE t (id char(3) PRIMARY KEY, a int); INSERT INTO t VALUES ('a', -1)");
    start("{name: t}");
    pair.activity =
        (what, rows) ->
            ThrowingRunnable.unchecked(() -> commit(record("u", "t", "'id':'b','a':2"))).run();

    pair.sync();

    assertThat(pair.target.rows("SELECT id::text, a FROM t"))
        .containsExactlyInAnyOrder("a|1", "b|2");
  }

  @Test
  void rowsThatWaitDoNotLoadOverNewerOnes() throws Exception {
    assumeFalse(pair.target.server().greenplum(), "Greenplum enforces no foreign key");
    pair.both(
        "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent, v text)");
    pair.upstream.execute("INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1, 1, 'new')");
    start("{name: parent}, {name: child}");
    commit(
        record("c", "child", "'id':1,'parent':1,'v':'old'"),
        record("c", "child", "'id':2,'parent':1,'v':'deleted since'"));
    assertThat(waiting()).isEqualTo(2);
    pair.activity =
        (what, rows) ->
            ThrowingRunnable.unchecked(
                    () -> {
                      if (pair.target.count("parent") > 0) {
                        commit(record("u", "parent", "'id':1"));
                      }
                    })
                .run();

    pair.sync();
    commit(record("u", "parent", "'id':1"));

    pair.assertEqual("child");
    assertThat(waiting()).isZero();
  }

  private long waiting() throws Exception {
    return pair.job.status().tables().stream().mapToLong(table -> table.waitingRows()).sum();
  }

  @Test
  void lotThatHoldsTheJobBackForTooLongIsUndoneAndTriedInParts() throws Exception {
    assumeFalse(pair.target.server().greenplum(), "A segment's trigger cannot read a table");
    pair.both("CREATE TABLE t (id int PRIMARY KEY)");
    pair.upstream.execute("INSERT INTO t SELECT generate_series(1, 20)");
    pair.target.execute(
        """
        CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS
          $$ BEGIN IF (SELECT count(*) FROM fresh) = 20 THEN PERFORM pg_sleep(3600); END IF; RETURN NULL; END $$;
        CREATE TRIGGER hang AFTER INSERT ON t REFERENCING NEW TABLE fresh EXECUTE PROCEDURE hang()""");
    start("{name: t}");
    pair.job.awaitRows("SELECT DISTINCT state FROM plumline.heartbeats", "alive");

    assertThat(counts(pair.sync())).containsExactly("public.t mended 20 0 0");
    pair.assertEqual("t");
  }

  @Test
  void keylessTableIsLeftWhileAStoppedJobHasChangesToLoad() throws Exception {
    pair.both("CREATE TABLE t (n int)");
    pair.upstream.execute("INSERT INTO t VALUES (1), (2)");
    pair.tables("{name: t, mode: keyless}").job.feed(record("c", "t", "'n':1"));
    Job.Running running = pair.job.start();
    pair.job.awaitRows("SELECT * FROM t", "1");
    running.stop();
    pair.job.awaitRows("SELECT 1 FROM plumline.heartbeats WHERE state = 'stopped'", "1");
    assertThat(counts(pair.sync())).containsExactly("public.t mended 1 0 0");

    pair.upstream.execute("INSERT INTO t VALUES (3)");
    pair.job.feed(record("c", "t", "'n':3"));
    Finding found = pair.sync().get(0);

    assertThat(found.verdict()).isEqualTo(Finding.Verdict.DIFFERS);
    assertThat(found.notes()).singleElement().asString().contains("start the job");
    assertThat(pair.target.count("t")).isEqualTo(2);
  }

  @Test
  void keylessTableIsLeftWhileAJobThatHasNeverRunHasChangesToLoad() throws Exception {
    pair.both("CREATE TABLE t (n int)");
    pair.upstream.execute("INSERT INTO t VALUES (1)");
    pair.tables("{name: t, mode: keyless}").job.feed(record("r", "t", "'n':1"));

    assertThat(pair.sync().get(0).notes()).singleElement().asString().contains("start the job");
    assertThat(pair.target.count("t")).isZero();
  }

  @Test
  void keylessRowWhoseCountKeepsChangingIsNotTakenToBeMended() throws Exception {
    pair.both("CREATE TABLE t (n int)");
    pair.upstream.execute("INSERT INTO t VALUES (1), (1)");
    Job.Running running = pair.tables("{name: t, mode: keyless}").job.start();
    pair.job.awaitRows("SELECT DISTINCT state FROM plumline.heartbeats", "alive");
    pair.activity =
        (what, rows) -> {
          if (what.startsWith("Reading upstream") && rows <= 0) {
            pair.both("INSERT INTO t VALUES (1), (1), (1)");
          }
        };

    Finding found = pair.sync().get(0);
    running.cancel();

    assertThat(found.notes()).singleElement().asString().contains("too few or too many");
    assertThat(pair.target.count("plumline.table_writes")).isZero();
  }
}
