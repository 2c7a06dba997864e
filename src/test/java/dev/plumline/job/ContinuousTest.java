package dev.plumline.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.plumline.config.SetupException;
import dev.plumline.db.Session;
import dev.plumline.ledger.Status;
import dev.plumline.testing.Job;
import dev.plumline.testing.Oracle;
import java.time.Duration;
import java.util.stream.IntStream;
import org.apache.flink.configuration.StateBackendOptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Continuous runs on a real cluster: crashes, locks, savepoints and upgrades. */
class ContinuousTest {
  private static final String ORDERED = "tables: [{name: t, order-by: v}]\n";

  @RegisterExtension final Job job = new Job();

  @Test
  void crashesAndRescalingChangeNothing() throws Exception {
    job.db.execute(Oracle.TABLE);
    Oracle oracle = new Oracle(3);
    Job.Running running = job.define(Job.WATCHED + Oracle.ENTRY).parallelism(3).start();
    job.feed(oracle.nextLines(500, 50)).awaitRows(Oracle.QUERY, oracle.rows());
    job.feed(oracle.nextLines(500, 50)).crash();
    job.feed(oracle.nextLines(500, 50));
    String savepoint = running.stop();

    job.flink.set(StateBackendOptions.STATE_BACKEND, "rocksdb");
    job.feed(oracle.nextLines(100, 50))
        .define(Job.WATCHED + Oracle.ENTRY + "state: {ttl: never}")
        .parallelism(2)
        .start(savepoint, false);
    await().atMost(Duration.ofMinutes(1)).until(() -> job.status().records() >= 1600);
    assertThat(job.db.rows(Oracle.QUERY)).containsExactlyInAnyOrder(oracle.rows());
    assertThat(job.status().records()).isEqualTo(1600);
  }

  @Test
  void stateOutlivesAddedDroppedReorderedAndWidenedColumnsAndTables() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a int, b text, gone text, v int); CREATE TABLE old (LIKE t INCLUDING ALL); CREATE TABLE fresh (LIKE t INCLUDING ALL)");
    Job.Running running =
        job.define(
                Job.WATCHED
                    + "tables: [{name: old, from: .*, order-by: v}, {name: t, from: .*, order-by: v}]")
            .start();
    job.feed("{'id':1,'a':1,'b':'new','gone':'x','v':9}").awaitRows("SELECT id FROM t", "1");
    String savepoint = running.stop();

    job.db.execute(
        "DROP TABLE t; CREATE TABLE t (v bigint, added text, b text, a numeric, id bigint PRIMARY KEY)");
    job.define(
        Job.WATCHED
            + "tables: [{name: t, from: .*, order-by: v}, {name: fresh, from: .*, order-by: v}]");
    assertThat(job.check(new Start(savepoint, false, false)))
        .contains(
            "public.t: kept; drops the state of gone; adds added",
            "public.fresh: new",
            "public.old: dropped");
    running = job.start(savepoint, false);
    job.feed("{'id':1,'a':2,'b':'late','added':'y','v':5}")
        .awaitRows("SELECT * FROM t", "9|y|new|1|1");
    assertThat(job.db.rows("SELECT b FROM fresh")).containsExactly("late");

    savepoint = running.stop();
    job.define(
            Job.WATCHED
                + "tables: [{name: old, from: .*, order-by: v}, {name: t, from: .*, order-by: v}]")
        .start(savepoint, false);
    job.feed("{'id':1,'b':'no history','v':1}").awaitRows("SELECT b FROM old", "no history");
  }

  @Test
  void restoreIsRefusedIfKeyOrOrderChangedOrTheLedgerMovedOn() throws Exception {
    job.db.execute(Oracle.TABLE);
    Job.Running running = job.define(Job.WATCHED + ORDERED).start();
    String old = running.savepoint();
    job.feed("{'id':1,'v':1}").awaitRows("SELECT id FROM t", "1");
    String savepoint = running.stop();

    assertThatThrownBy(() -> job.start(old, false))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("--allow-replay");
    job.define(Job.WATCHED + "tables: [{name: t, order-by: v, key: a}]");
    assertThatThrownBy(() -> job.start(savepoint, false))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("key was");
    job.define(Job.WATCHED + "tables: [{name: t}]");
    assertThatThrownBy(() -> job.start(savepoint, false))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("order-by was");
    job.define(Job.FILES + ORDERED);
    assertThatThrownBy(() -> job.start(savepoint, false))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("bounded");

    job.db.execute("DELETE FROM t");
    job.define(Job.WATCHED + ORDERED).start(old, true);
    job.awaitRows("SELECT id FROM t", "1");
  }

  @Test
  void newRunDisplacesTheOldOneButAnUnrelatedJobMayNotTakeItsName() throws Exception {
    job.db.execute(Oracle.TABLE + "; CREATE TABLE other (id int PRIMARY KEY)");
    Job.Running old = job.define(Job.WATCHED + ORDERED).start();
    old.awaitRunning();
    job.start();
    assertThat(old.end()).get().asString().contains("taken over the name");
    job.feed("{'id':1,'v':1}").awaitRows("SELECT id FROM t", "1");

    job.define(Job.WATCHED + "tables: [{name: other}]");
    assertThatThrownBy(job::start)
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("a name of its own");
  }

  @Test
  void heldLockIsWaitedOutAndNamedWhileReadersGoOn() throws Exception {
    job.db.execute(Oracle.TABLE);
    job.flink.setString("execution.checkpointing.timeout", "300ms");
    job.define(Job.WATCHED + ORDERED).start();
    try (Session holder = job.db.session()) {
      holder.jdbc().setAutoCommit(false);
      holder.execute("LOCK t IN SHARE MODE");
      job.feed("{'id':1,'v':1}");
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () ->
                  assertThat(job.status().blockers())
                      .extracting(Status.Blocker::query)
                      .containsExactly("LOCK t IN SHARE MODE"));
      job.feed("{'id':2,'v':1}");
      await().during(Duration.ofSeconds(1)).until(() -> job.db.count("t") == 0);
    }
    job.awaitRows("SELECT id FROM t", "1", "2");
  }

  @Test
  void cancellingEndsACommitThatWaitsForALock() throws Exception {
    job.db.execute(Oracle.TABLE);
    Job.Running running = job.define(Job.WATCHED + ORDERED).start();
    try (Session holder = job.db.session()) {
      holder.jdbc().setAutoCommit(false);
      holder.execute("LOCK t IN SHARE MODE");
      job.feed("{'id':1,'v':1}");
      await().atMost(Duration.ofMinutes(1)).until(() -> !job.status().blockers().isEmpty());
      running.cancel();
      await().until(() -> job.status().blockers().isEmpty());
    }
    assertThat(job.db.count("t")).isZero();
  }

  @Test
  void twoJobsOnTheSameTablesDoNotDeadlock() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a int, b int); CREATE TABLE u (LIKE t INCLUDING ALL)");
    job.define(
            "name: a\n"
                + Job.WATCHED
                + "tables: [{name: t, from: .*, columns: [id, a]}, {name: u, from: .*, columns: [id, a]}]",
            "retry-for: 30s")
        .start();
    job.define(
            "name: b\n"
                + Job.WATCHED
                + "tables: [{name: u, from: .*, columns: [id, b]}, {name: t, from: .*, columns: [id, b]}]",
            "retry-for: 30s")
        .start();
    for (int round = 1; round <= 5; round++) {
      String values = ",'a':" + round + ",'b':" + round + "}";
      job.feed(
          IntStream.range(0, 200).mapToObj(id -> "{'id':" + id + values).toArray(String[]::new));
      job.awaitRows(
          "SELECT a, b, count(*) FROM (TABLE t UNION ALL TABLE u) s GROUP BY 1, 2",
          round + "|" + round + "|400");
    }
    assertThat(
            job.db.rows(
                "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"))
        .containsExactly("0");
  }

  @Test
  void hooksRunAtTheFirstStartAndWhenDrained() throws Exception {
    job.db.execute(Oracle.TABLE + "; CREATE TABLE steps (step text, n bigint)");
    job.define(
        Job.WATCHED + ORDERED,
        "pre-sql: INSERT INTO steps SELECT 'pre', count(*) FROM t",
        "post-sql: INSERT INTO steps SELECT 'post', count(*) FROM t");
    Job.Running running = job.feed("{'id':1,'v':1}").start();
    job.awaitRows("SELECT id FROM t", "1");
    running = job.start(running.stop(), false);
    job.feed("{'id':2,'v':1}").awaitRows("SELECT id FROM t", "1", "2");
    running.drain();

    assertThat(job.db.rows("SELECT * FROM steps")).containsExactlyInAnyOrder("pre|0", "post|2");
  }
}
