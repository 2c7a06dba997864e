package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.fold.FoldOperator;
import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import dev.plumline.testing.Oracle;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FoldAndCommitTest {
  @RegisterExtension final Job job = new Job();

  private Launch launch(String yaml) throws IOException {
    return Launch.prepare(
        job.define("source: {type: file, format: json, path: in, watch: 1s}\n" + yaml).spec(),
        new Configuration(),
        Job.AFRESH);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1500, 1 << 30})
  void anyBatchingRestartsAndHeapGiveTheSortedResult(long heapBytes) throws Exception {
    job.db.execute(Oracle.TABLE);
    Launch launch = launch("batch: {size: 7}\n" + Oracle.ENTRY);
    Oracle oracle = new Oracle(heapBytes);
    Random random = new Random(heapBytes);
    Attempt.Checkpoint last = null;
    for (int id = 0; id < 40; id += 10) {
      try (Attempt attempt =
          new Attempt(launch, last, new FoldOperator(launch.plan(), heapBytes))) {
        for (int checkpoint = id + 1; checkpoint < id + 5; checkpoint++) {
          last = attempt.feed(oracle.nextLines(random.nextInt(150), 30)).commit(checkpoint);
          assertThat(job.db.rows(Oracle.QUERY)).containsExactlyInAnyOrder(oracle.rows());
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "smallint, -32768, 32767",
    "bigint, -9223372036854775808, 9223372036854775807",
    "positive, 7, 9",
    "int, -9, -7"
  })
  void scanFindsTheRowsOfTheLeastAndTheGreatestKeyAndLeavesTheRest(
      String type, long least, long greatest) throws Exception {
    job.db.execute(
        """
        CREATE DOMAIN positive AS int CHECK (VALUE > 0);
        CREATE TABLE t (region text, "Id" %s, a int);
        INSERT INTO t VALUES ('n', %s, 0), ('n', %s, 0), ('s', %2$s, 0), ('s', %3$s, 0), ('w', %2$s, 0), ('w', NULL, 0)"""
            .formatted(type, least, greatest));
    try (Attempt attempt =
        new Attempt(launch("tables: [{name: t, key: [region, Id], delete-when: {op: D}}]"), null)) {
      attempt
          .feed(
              "{'region':'n','Id':" + least + ",'a':1}",
              "{'region':'n','Id':" + (least + 1) + ",'a':2}",
              "{'region':'n','Id':" + greatest + ",'a':3}")
          .commit(1);
      attempt
          .feed(
              "{'region':'s','Id':" + least + ",'op':'D'}",
              "{'region':'s','Id':" + greatest + ",'op':'D'}")
          .commit(2);
    }
    assertThat(job.db.rows("SELECT region, coalesce(\"Id\"::text, 'none'), a FROM t"))
        .containsExactlyInAnyOrder(
            "n|" + least + "|1",
            "n|" + (least + 1) + "|2",
            "n|" + greatest + "|3",
            "w|" + least + "|0",
            "w|none|0");
  }

  @Test
  void keyThatStateHasForgottenCountsAsOlderThanAnyRecord() throws Exception {
    job.db.execute(Oracle.TABLE);
    try (Attempt attempt = new Attempt(launch("state: {ttl: 1h}\n" + Oracle.ENTRY), null)) {
      attempt.feed("{'id':1,'a':1,'b':1,'v':9}", "{'id':2,'a':1,'v':9}").commit(1);
      attempt.setClock(Duration.ofMinutes(59));
      attempt.feed("{'id':2,'a':2,'v':1}").commit(2);
      attempt.setClock(Duration.ofMinutes(61));
      attempt.feed("{'id':1,'a':3,'v':1}", "{'id':2,'a':3,'v':2}").commit(3);
    }
    assertThat(job.db.rows("SELECT id, a, b FROM t"))
        .containsExactlyInAnyOrder("1|3|1", "2|1|null");
  }

  @Test
  void refusedRowLoadsOnceANewerRecordMendsIt() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, a text, n int CHECK (n <> 13))");
    try (Attempt attempt = new Attempt(launch("tables: [{name: t}]"), null)) {
      attempt.feed("{'id':1,'a':'kept'}", "{'id':1,'n':13}").commit(1);
      attempt.feed("{'id':1,'n':14}").commit(2);
    }
    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|kept|14");
    assertThat(job.db.rows("SELECT origin, record FROM plumline.rejects"))
        .containsExactly("topic-0@1|{\"id\":1,\"a\":\"kept\",\"n\":13}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"size: 2", "bytes: 1kb"})
  void fullWindowIsStagedBeforeAnyCheckpoint(String bound) throws Exception {
    job.db.execute("CREATE TABLE t (id int, a text)");
    String record = "{'id':1,'a':'" + "x".repeat(600) + "'}";
    try (Attempt attempt =
        new Attempt(launch("batch: {" + bound + "}\ntables: [{name: t, mode: copy}]"), null)) {
      attempt.feed(record, record, record);
      await().until(() -> job.status().tables().get(0).stagedRows() == 2);
      attempt.commit(1);
      assertThat(job.db.count("t")).isEqualTo(3);
      assertThat(job.status().tables().get(0).stagedRows()).isZero();
    }
  }
}
