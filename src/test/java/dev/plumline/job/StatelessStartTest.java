package dev.plumline.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.plumline.change.Positions;
import dev.plumline.config.SetupException;
import dev.plumline.db.Session;
import dev.plumline.ledger.PositionLog;
import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Continuous jobs that start under a name with commits, and have no savepoint or checkpoint. */
class StatelessStartTest {
  private static final String APPENDED = "tables: [{name: t, mode: copy}]";
  private static final String ROWS = "SELECT n FROM t";
  private static final Start FROM_TARGET = new Start(null, false, true);

  @RegisterExtension final Job job = new Job();
  private final ConditionFactory soon = await().atMost(Duration.ofMinutes(1));

  @BeforeEach
  void makeTable() {
    job.db.execute("CREATE TABLE t (n int)");
  }

  @Test
  void repeatOfFilesIsRefusedAndFromTargetGoesOnWithoutPreSql() throws Exception {
    job.define(Job.WATCHED + APPENDED, "pre-sql: INSERT INTO t VALUES (0)").parallelism(2);
    Job.Running running = job.feed("{'n':1}").feed("{'n':2}").start();
    job.awaitRows(ROWS, "0", "1", "2");

    assertRefused("1.jsonl");
    assertThat(job.check(Job.AFRESH)).contains("It is refused", "--from-target");
    assertThat(job.check(FROM_TARGET)).contains("Going on from the target's commit");
    job.feed("{'n':3}").awaitRows(ROWS, "0", "1", "2", "3");
    running.cancel();

    job.feed("{'n':4}").parallelism(3).startFromTarget();
    job.awaitRows(ROWS, "0", "1", "2", "3", "4");
    job.start(null, true);
    job.awaitRows("SELECT count(*) FROM t", "10");
  }

  @Test
  void fileThatIsPartlyReadGoesOnAtItsNextRecord() throws Exception {
    job.define(Job.WATCHED.replace("100ms", "10ms") + APPENDED);
    job.feed(IntStream.range(0, 200_000).mapToObj(n -> "{'n':" + n + "}").toArray(String[]::new));
    Job.Running running = job.start();
    soon.pollInterval(Duration.ofMillis(5)).until(() -> job.db.count("t") > 0);
    running.cancel();

    job.define(Job.WATCHED + APPENDED).startFromTarget();
    soon.until(() -> job.status().records() >= 200_000);
    assertThat(job.db.rows("SELECT count(*), count(DISTINCT n) FROM t"))
        .containsExactly("200000|200000");
  }

  @Test
  void removedFilesAreForgottenSoNothingIsLeftToRepeat() throws Exception {
    Job.Running running = job.define(Job.WATCHED + APPENDED).feed("{'n':1}").start();
    job.awaitRows(ROWS, "1");
    job.feed("{'n':2}").awaitRows(ROWS, "1", "2");
    running = job.parallelism(2).start(running.stop(), false);
    Files.delete(job.folder().resolve("in/1.jsonl"));
    soon.until(() -> positions().files().size() == 1);
    assertRefused("2.jsonl");
    running.cancel();

    Files.writeString(job.folder().resolve("in/1.jsonl"), "{\"n\":3}");
    Files.delete(job.folder().resolve("in/2.jsonl"));
    job.start();
    job.awaitRows(ROWS, "1", "2", "3");
  }

  @Test
  void watchThatFollowsALoadGoesOnAfterIt() throws Exception {
    job.define(Job.FILES + APPENDED).feed("{'n':1}").run();
    assertThatThrownBy(job::startFromTarget).hasMessageContaining("for a continuous job");

    job.define(Job.WATCHED + APPENDED).feed("{'n':2}");
    assertRefused("1.jsonl");
    job.startFromTarget();
    job.awaitRows(ROWS, "1", "2");
  }

  @Test
  void fromTargetPassesOverALoadThatFollowedTheWatch() throws Exception {
    Job.Running running = job.define(Job.WATCHED + APPENDED).feed("{'n':1}").start();
    job.awaitRows(ROWS, "1");
    running.cancel();
    job.define("source: {path: in/2.jsonl}\n" + APPENDED).feed("{'n':2}").run();

    job.define(Job.WATCHED + APPENDED).feed("{'n':3}").startFromTarget();
    job.awaitRows(ROWS + " WHERE n = 3", "3");
    assertThat(job.db.rows(ROWS)).containsExactlyInAnyOrder("1", "2", "3");
  }

  @Test
  void exportSaysThatItLacksTheRowsOfUnfinishedFiles() throws Exception {
    job.define(Job.WATCHED + "tables: [{name: t, key: n, export: {path: out, roll: 1h}}]");
    Job.Running running = job.feed("{'n':1}").start();
    job.awaitRows(ROWS, "1");
    running.cancel();

    assertRefused("1.jsonl");
    assertThat(job.check(FROM_TARGET)).contains("export of public.t lacks rows");
    running = job.startFromTarget();
    job.feed("{'n':2}").awaitRows(ROWS, "1", "2");
    assertThat(warnings()).singleElement().asString().contains("lacks rows");
    running.stop();
    assertThat(job.check(FROM_TARGET)).doesNotContain("lacks rows");
  }

  @Test
  void runThatFlinkStartsAgainWithoutItsCheckpointsFails() throws Exception {
    JobGraph graph = job.define(Job.WATCHED + APPENDED).feed("{'n':1}").graph(FROM_TARGET);
    Job.Running running = job.submit(graph);
    job.awaitRows(ROWS, "1");
    running.cancel();

    graph.setJobID(new JobID());
    assertThat(job.submit(graph).end()).get().asString().contains("without its checkpoints");
    assertThat(job.db.count("t")).isOne();
  }

  @Test
  void kafkaGoesOnFromTheOffsetsThatAnEarlierRunCanNoLongerMove() throws Exception {
    Kafka kafka = Kafka.shared();
    String topic = kafka.newTopic(2);
    send(topic, 1, -1);
    Job.Running old =
        job.define(reading(topic, "" + (System.currentTimeMillis() + 1))).parallelism(2).start();
    send(topic, 0, 1);
    job.awaitRows(ROWS, "1");
    assertThat(job.define(reading(topic, "latest")).check(Job.AFRESH)).doesNotContain("refused");
    job.define(reading(topic, "earliest"));
    assertRefused(topic + "-0@0");

    JobGraph next = job.parallelism(3).graph(FROM_TARGET);
    send(topic, 0, 2);
    assertThat(old.end()).get().asString().contains("taken over");
    kafka.growTopic(topic, 3);
    send(topic, 2, 3);
    job.submit(next);
    job.awaitRows(ROWS, "1", "2", "3");
  }

  @Test
  void fromTargetNamesTheOffsetsUpToALaterBoundedRunsEnd() throws Exception {
    String topic = Kafka.shared().newTopic(1);
    send(topic, 0, 1);
    Job.Running running = job.define(reading(topic, "earliest")).start();
    job.awaitRows(ROWS, "1");
    running.cancel();
    send(topic, 0, 2);
    job.define(reading(topic, "earliest, stop: latest")).run();

    assertThat(job.define(reading(topic, "earliest")).check(FROM_TARGET))
        .contains(topic + "-0 from offset 1 to 1 are passed over");
  }

  @Test
  void fromTargetNamesWhatExpiredAndWhatWasMadeAgain() throws Exception {
    Kafka kafka = Kafka.shared();
    String expiring = kafka.newTopic(1);
    String remade = kafka.newTopic(1);
    send(expiring, 0, 1);
    send(remade, 0, 2);
    Job.Running running = job.define(reading(expiring + "," + remade, "earliest")).start();
    job.awaitRows(ROWS, "1", "2");
    String savepoint = running.stop();
    send(expiring, 0, -1);
    send(expiring, 0, 3);
    kafka.expire(expiring, 0, 2);
    assertThat(job.start(savepoint, false).end())
        .get()
        .asString()
        .contains(expiring + "-0@1", "--from-target");

    kafka.remakeTopic(remade, 1);
    send(remade, 0, 4);
    send(remade, 0, 5);
    job.startFromTarget();
    job.awaitRows(ROWS, "1", "2", "3", "4", "5");
    assertThat(warnings())
        .satisfiesExactly(
            gap -> assertThat(gap).contains(expiring + "-0 from offset 1 to 1 expired"),
            again -> assertThat(again).contains(remade + " was deleted and made again"));
  }

  private static String reading(String topics, String start) {
    return "source: {type: kafka, bootstrap-servers: '%s', topics: [%s], start: %s}\nbatch: {timeout: 100ms}\n%s"
        .formatted(Kafka.shared().bootstrapServers(), topics, start, APPENDED);
  }

  private static void send(String topic, int partition, int n) {
    Kafka.shared().sendTo(topic, partition, "{\"n\":" + n + "}");
  }

  private void assertRefused(String repeat) {
    assertThatThrownBy(job::start)
        .isInstanceOf(SetupException.class)
        .hasMessageContainingAll(
            repeat, "public.t", "savepoint", "--from-target", "--allow-replay");
  }

  private List<String> warnings() throws Exception {
    return job.status().tables().get(0).totals().warnings();
  }

  private Positions positions() throws Exception {
    try (Session session = job.db.session()) {
      return new PositionLog(job.spec()).read(session).get(0).positions();
    }
  }
}
