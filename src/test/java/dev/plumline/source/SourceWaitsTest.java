package dev.plumline.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.db.Session;
import dev.plumline.db.Wait;
import dev.plumline.db.WaitBoard;
import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import dev.plumline.testing.S3;
import java.time.Duration;
import java.util.List;
import org.apache.flink.metrics.Counter;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Jobs that may not restart, whose source goes away for longer than its client's timeouts. */
class SourceWaitsTest {
  private static final String REST = "batch: {timeout: 100ms}\ntables: [{name: t, mode: copy}]";
  private static final String RECORDS = "flink_taskmanager_job_task_operator_plumline_records";

  @RegisterExtension final S3 s3 = new S3();
  @RegisterExtension final Job job = new Job();

  @BeforeEach
  void forbidRestarts() {
    job.db.execute("CREATE TABLE t (n int)");
    job.flink.setString("restart-strategy.type", "none");
  }

  @Test
  void brokerIsWaitedForAndNamed() throws Exception {
    try (Kafka kafka = new Kafka()) {
      kafka.createTopic("t", 1);
      kafka.sendTo("t", 0, "{\"n\":1}");
      job.define(
              """
              source:
                type: kafka
                bootstrap-servers: '%s'
                topics: t
                properties: {default.api.timeout.ms: 2000, request.timeout.ms: 2000, partition.discovery.interval.ms: 200}
              """
                      .formatted(kafka.bootstrapServers())
                  + REST)
          .start();
      job.awaitRows("SELECT n FROM t", "1");

      kafka.stop();
      awaitWait("Waiting for Kafka at " + kafka.bootstrapServers() + ": ");
      kafka.start();
      kafka.sendTo("t", 0, "{\"n\":2}");
      job.awaitRows("SELECT n FROM t", "1", "2");
      await().atMost(Duration.ofMinutes(1)).until(() -> waits().isEmpty());
    }
  }

  @Test
  void storeIsWaitedForAndItsFileIsReadOnFromTheSameRecord() throws Exception {
    s3.put("in/1.jsonl", "{\"n\":1}\n".getBytes(UTF_8));
    Job.Running running =
        job.define("source: {type: file, path: 's3://bucket/in', watch: 100ms}\n" + REST).start();
    job.awaitRows("SELECT n FROM t", "1");
    s3.stop();
    awaitWait("Waiting for the files in s3://bucket/in");
    s3.start();

    // Larger than what the sockets hold, so that the store goes away in the middle of it.
    String line = "{\"n\":2" + " ".repeat(400) + "}\n";
    s3.put("in/2.jsonl", line.repeat(100_000).getBytes(UTF_8));
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(5))
        .until(() -> ((Counter) running.metrics().get(RECORDS)).getCount() > 1);
    s3.stop();
    awaitWait("Waiting for the files in s3://bucket/in");
    s3.start();
    job.awaitRows("SELECT n, count(*) FROM t GROUP BY 1", "1|1", "2|100000");
    await().atMost(Duration.ofMinutes(1)).until(() -> waits().isEmpty());
  }

  private void awaitWait(String text) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(waits()).anyMatch(wait -> wait.startsWith(text)));
  }

  private List<String> waits() throws Exception {
    try (Session session = job.db.session()) {
      return WaitBoard.read(session, job.spec()).stream().map(Wait.Notice::text).toList();
    }
  }
}
