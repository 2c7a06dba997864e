package dev.plumline.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.db.Session;
import dev.plumline.ledger.Liveness.State;
import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LivenessTest {
  private static final Duration HOUR = Duration.ofHours(1);

  @RegisterExtension final Job job = new Job();

  @Test
  void jobIsLevelWhileIdleBehindWhileBlockedAndKeepsTheFailureThatEndsIt() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    Kafka kafka = Kafka.shared();
    String topic = kafka.newTopic(2);
    kafka.sendTo(topic, 0, "{\"id\": 1}");
    job.define(
        """
        source: {type: kafka, format: json, bootstrap-servers: '%s', topics: %s}
        batch: {timeout: 100ms}
        tables: [{name: t, unknown-fields: fail}]"""
            .formatted(kafka.bootstrapServers(), topic));
    assertThat(read().state()).isEqualTo(State.NONE);
    Job.Running running = job.start();
    assertThat(awaitRun(run -> Duration.ZERO.equals(run.lag())).isWithin(Duration.ZERO)).isTrue();
    assertThat(job.db.rows("SELECT id FROM t")).containsExactly("1");

    Instant sent;
    try (Session blocker = job.db.session()) {
      blocker.execute("BEGIN; LOCK t");
      kafka.sendTo(topic, 0, "{\"id\": 2}", "{\"id\": 3}");
      sent = Liveness.clock(blocker);
      Liveness blocked = awaitRun(run -> run.backlog() == 2);
      assertThat(blocked.alive()).isTrue();
      assertThat(blocked.hasCommitted(sent)).isFalse();
      assertThat(blocked.isWithin(Duration.ZERO)).isFalse();
      assertThat(blocked.isWithin(HOUR)).isTrue();
    }
    awaitRun(run -> run.hasCommitted(sent));
    assertThat(job.db.count("t")).isEqualTo(3);

    kafka.sendTo(topic, 1, "{\"id\": 4, \"colour\": 1}");
    assertThat(running.end()).isPresent();
    Liveness failed = awaitRun(run -> run.state() == State.FAILED);
    assertThat(failed.failure().message()).contains(topic + "-1@0", "colour");
    assertThat(failed.isWithin(HOUR)).isFalse();
  }

  @Test
  void idleJobIsLevelAfterARestartBeforeItsFirstCheckpoint() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    String yaml = Job.WATCHED + "tables: [{name: t}]";
    Job.Running running = job.define(yaml).feed("{'id':1}").start();
    job.awaitRows("SELECT id FROM t", "1");
    String savepoint = running.stop();
    Instant stopped = awaitRun(run -> run.state() == State.STOPPED).now();

    job.define(yaml.replace("100ms", "1000h")).start(savepoint, false);

    assertThat(awaitRun(run -> run.alive() && run.hasCommitted(stopped)).backlog()).isZero();
  }

  @Test
  void runIsHungWithoutHeartbeatsDeadWithoutConnectionsAndKeepsFewRows() throws Exception {
    job.define(Job.WATCHED + "tables: [{name: t}]");
    WorkSchema work = new WorkSchema(job.spec());
    RunLog log;
    Instant now = Instant.now();
    try (Session session = job.db.session()) {
      work.create(session, job.db.server());
      log = new RunLog(job.spec(), Run.submit(session, false));
      session.execute("SELECT pg_advisory_lock_shared(" + work.runLock(log.run().id()) + ")");
      log.failed(session, now.minus(HOUR), "a restart cured it");
      while (!log.beat(session, new RunLog.Beat(State.ALIVE, now, now, false, 0))) {
        assertThat(job.db.count("plumline.heartbeats")).isLessThan(100);
      }
      assertThat(job.db.count("plumline.heartbeats")).isOne();
      assertThat(read().alive()).isTrue();

      session.execute("UPDATE plumline.heartbeats SET heard_at = heard_at - interval '1 minute'");
      assertThat(read().state()).isEqualTo(State.HUNG);
      assertThat(read().isWithin(HOUR)).isFalse();
    }
    assertThat(awaitRun(run -> run.state() == State.DEAD).isWithin(HOUR)).isFalse();

    try (Session session = job.db.session()) {
      log.beat(session, new RunLog.Beat(State.STOPPED, now, now, false, 0));
    }
    assertThat(read().state()).isEqualTo(State.STOPPED);
    assertThat(read().failure()).isNull();
  }

  private Liveness read() throws Exception {
    try (Session session = job.db.session()) {
      return Liveness.read(session, job.spec());
    }
  }

  private Liveness awaitRun(Predicate<Liveness> condition) {
    return await().atMost(Duration.ofMinutes(1)).until(this::read, condition);
  }
}
