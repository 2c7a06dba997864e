package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.commit.Attempt.Checkpoint;
import dev.plumline.job.Launch;
import dev.plumline.job.Start;
import dev.plumline.ledger.StagingName;
import dev.plumline.testing.Job;
import java.io.IOException;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Each record goes to a merged table, to an appended one and, if it is bad, to the rejects; the
 * last two would show a repeat.
 */
class ExactlyOnceTest {
  private static final String[] FIRST = {"{'id':1,'a':1}", "{'id':2,'a':2}", "broken"};
  private static final String[] SECOND = {"{'id':1,'a':3}"};

  @RegisterExtension final Job job = new Job();
  private Launch launch;

  @BeforeEach
  void prepare() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a int); CREATE TABLE history (id int, a int)");
    job.define(
        Job.WATCHED + "tables: [{name: t, from: topic}, {name: history, from: topic, mode: copy}]",
        "pre-sql: INSERT INTO history VALUES (0, 0)");
    launch = launch(false);
  }

  private Launch launch(boolean allowReplay) throws IOException {
    return Launch.prepare(job.spec(), new Configuration(), new Start(null, allowReplay, false));
  }

  @Test
  void crashBetweenStagingAndCheckpoint() throws Exception {
    try (Attempt attempt = new Attempt(launch, null)) {
      attempt.feed(FIRST).stage(1);
    }
    assertThat(job.status().tables()).allMatch(table -> table.stagedRows() == 2).hasSize(2);
    try (Attempt attempt = new Attempt(launch, null)) {
      attempt.feed(FIRST).commit(2);
      attempt.feed(SECOND).commit(3);
    }
    assertEverythingOnce();
  }

  @Test
  void crashBetweenCheckpointAndCommit() throws Exception {
    Checkpoint checkpoint;
    try (Attempt attempt = new Attempt(launch, null)) {
      checkpoint = attempt.feed(FIRST).checkpoint(1);
    }
    assertThat(job.db.count("history")).isZero();
    try (Attempt attempt = new Attempt(launch, checkpoint)) {
      attempt.feed(SECOND).commit(2);
    }
    assertEverythingOnce();
  }

  @Test
  void crashJustAfterTheCommit() throws Exception {
    Checkpoint checkpoint;
    try (Attempt attempt = new Attempt(launch, null)) {
      checkpoint = attempt.feed(FIRST).commit(1);
      attempt.feed(SECOND).stage(2);
    }
    try (Attempt attempt = new Attempt(launch, checkpoint)) {
      attempt.feed(SECOND).commit(3);
    }
    assertEverythingOnce();
  }

  @Test
  void checkpointThatNeverReachesTheCommitterIsCommittedWithTheNext() throws Exception {
    try (Attempt attempt = new Attempt(launch, null)) {
      attempt.feed(FIRST).stage(1).feed(SECOND).commit(2);
    }
    assertEverythingOnce();
  }

  @Test
  void newRunCommitsWhatItsSavepointLeftPendingAndDropsTheOldStaging() throws Exception {
    Checkpoint savepoint;
    try (Attempt attempt = new Attempt(launch, null)) {
      savepoint = attempt.feed(FIRST).checkpoint(1);
    }
    try (Attempt attempt = new Attempt(launch(false), savepoint)) {
      attempt.feed(SECOND).commit(2);
    }
    assertEverythingOnce();
    assertThat(job.db.count("pg_class WHERE relname LIKE 'stage%" + launch.run().id() + "%'"))
        .isZero();
  }

  @Test
  void missingStagedRowsFailTheCommit() throws Exception {
    try (Attempt attempt = new Attempt(launch, null)) {
      attempt.feed(FIRST).checkpoint(1);
      job.db.execute(
          "TRUNCATE plumline."
              + StagingName.of(launch.plan(), launch.run(), launch.plan().feeds().get(0), 0));

      assertThatThrownBy(() -> attempt.complete(1))
          .hasMessageContaining("no longer in the work schema");
    }
    assertThat(job.db.count("history")).isZero();
  }

  @Test
  void stateFromBeforeTheLastCommitNeedsAllowReplay() throws Exception {
    Checkpoint old;
    try (Attempt attempt = new Attempt(launch, null)) {
      old = attempt.feed(FIRST).commit(1);
      attempt.feed(SECOND).commit(2);
    }
    assertThatThrownBy(() -> new Attempt(launch(false), old).close())
        .hasMessageContaining("--allow-replay");

    try (Attempt attempt = new Attempt(launch(true), old)) {
      attempt.feed(SECOND).commit(2);
    }
    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|3", "2|2");
    assertThat(job.db.count("history WHERE a = 3")).isEqualTo(2);
  }

  @Test
  void stagingAndLedgerStayBoundedAndSpareRowsThatAreNotYetCommitted() throws Exception {
    try (Attempt attempt = new Attempt(launch, null)) {
      String[] records =
          IntStream.range(0, 1500).mapToObj(id -> "{'id':" + id + "}").toArray(String[]::new);
      attempt.feed(records).checkpoint(1);
      // The committer lags by a whole turn of the ring.
      for (int checkpoint = 2; checkpoint <= 25; checkpoint++) {
        attempt.feed(records).checkpoint(checkpoint);
        attempt.complete(checkpoint - 5);
      }
      attempt.complete(25);
    }
    assertThat(job.db.count("history")).isEqualTo(1 + 25 * 1500);
    assertThat(job.db.count("plumline.commits")).isLessThan(10);
    long staged =
        job.db.rows("SELECT relname FROM pg_class WHERE relname LIKE 'stage\\_%'").stream()
            .mapToLong(name -> job.db.count("plumline." + name))
            .sum();
    assertThat(staged).isLessThan(8 * 4096);
  }

  private void assertEverythingOnce() {
    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|3", "2|2");
    assertThat(job.db.rows("SELECT * FROM history"))
        .containsExactlyInAnyOrder("0|0", "1|1", "2|2", "1|3");
    assertThat(job.db.rows("SELECT origin FROM plumline.rejects")).containsExactly("topic-0@2");
  }
}
