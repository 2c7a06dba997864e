package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.plumline.fold.FoldOperator;
import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A truncate removes what is older than itself, and nothing newer. */
class TruncateTest {
  @RegisterExtension final Job job = new Job();

  private Launch launch(String entries) throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a int, b int); INSERT INTO t VALUES (99, 0, 0)");
    job.define(
        Job.WATCHED.replace("format: json", "format: debezium-json") + "tables: [" + entries + "]");
    return Launch.prepare(job.spec(), new Configuration(), Job.AFRESH);
  }

  private static String record(String table, int lsn, String op, String row) {
    return "{'op':'%s','%s':%s,'source':{'connector':'postgresql','table':'%s','lsn':%s}}"
        .formatted(op, op.equals("d") ? "before" : "after", row, table, lsn);
  }

  @ParameterizedTest
  @CsvSource({"1, true, 1000000", "2, true, 0", "3, false, 1000000", "4, false, 0"})
  void resultIsTheSourcesAtAnyBatchingThroughRestarts(int seed, boolean logged, long heap)
      throws Exception {
    Random random = new Random(seed + Long.getLong("plumline.test.seed", 0));
    Map<Integer, String[]> source = new TreeMap<>();
    List<String> records = new ArrayList<>();
    for (int lsn = 1; lsn <= 60; lsn++) {
      int id = random.nextInt(12);
      int column = random.nextInt(2);
      if (lsn == 15 || lsn == 30 || lsn == 45) {
        source.clear();
        records.add(record("t", lsn, "t", null));
      } else if (random.nextInt(6) == 0) {
        source.remove(id);
        records.add(record("t", lsn, "d", "{'id':%s}".formatted(id)));
      } else {
        source.computeIfAbsent(id, key -> new String[] {key.toString(), null, null})[column + 1] =
            "" + lsn;
        records.add(
            record("t", lsn, "u", "{'id':%s,'%s':%s}".formatted(id, "ab".charAt(column), lsn)));
      }
    }
    if (logged) {
      records.addAll(List.copyOf(records.subList(25, 50)));
      Collections.shuffle(records, random);
    }
    Launch launch =
        launch("{name: t, evolve: [truncate]" + (logged ? ", order-by: log-position}" : "}"));

    Attempt attempt = new Attempt(launch, null, new FoldOperator(launch.plan(), heap));
    for (int i = 1; i <= records.size(); i++) {
      attempt.feed(records.get(i - 1));
      int dice = random.nextInt(20);
      if (dice == 0) {
        Attempt.Checkpoint saved = attempt.checkpoint(i);
        attempt.close();
        attempt = new Attempt(launch, saved, new FoldOperator(launch.plan(), heap));
      } else if (dice < 3) {
        attempt.stage(i);
      } else if (dice < 6) {
        attempt.commit(i);
      }
    }
    attempt.commit(1000);
    attempt.close();

    assertThat(job.db.rows("TABLE t"))
        .containsExactlyInAnyOrderElementsOf(
            source.values().stream().map(row -> String.join("|", row)).toList());
    assertThat(job.db.rows("SELECT statement FROM plumline.ddl"))
        .hasSizeBetween(logged ? 1 : 3, 3)
        .containsOnly("TRUNCATE \"public\".\"t\"");
  }

  @Test
  void appendedTableKeepsItsRowsAndOneWithoutTheWordRejects() throws Exception {
    job.db.execute("CREATE TABLE history (id int); INSERT INTO history VALUES (1)");
    try (Attempt attempt =
        new Attempt(
            launch("{name: t}, {name: history, from: t, mode: copy, evolve: true}"), null)) {
      attempt.feed(record("t", 1, "t", null)).commit(1);
    }

    assertThat(job.db.count("t") + job.db.count("history")).isEqualTo(2);
    assertThat(job.db.rows("SELECT table_name || reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .startsWith("public.t")
        .contains("evolve");
  }

  @Test
  void oneShardDoesNotEmptyTheTableOfAll() throws Exception {
    try (Attempt attempt = new Attempt(launch("{name: t, from: 't_.', evolve: true}"), null)) {
      attempt.feed(record("t_1", 1, "c", "{'id':1}"), record("t_2", 2, "t", null)).commit(1);
    }

    assertThat(job.db.count("t")).isEqualTo(2);
    assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("other source tables");
  }

  @Test
  void shardsAreKnownToLaterRunsWhileFromMatchesThem() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    String yaml = "source: {path: in/%d.jsonl, format: debezium-json}\ntables: [{name: t, %s}]";
    job.feed(record("t_1", 1, "c", "{'id':1}")).define(yaml.formatted(1, "from: t_1")).run();
    job.feed(record("t_2", 2, "t", null))
        .define(yaml.formatted(2, "from: t_., evolve: true"))
        .run();

    assertThat(job.db.count("t")).isOne();
    assertThat(job.db.count("plumline.rejects")).isOne();

    job.define(yaml.formatted(2, "from: t_2, evolve: true")).run();
    assertThat(job.db.count("t")).isZero();
    assertThat(job.status().tables().get(0).totals().warnings()).isEmpty();
  }

  @Test
  void shardThatAnotherReaderMeetsInTheSameCommitGetsAWarning() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    job.feed(record("t_1", 1, "c", "{'id':1}")).feed(record("t_2", 2, "t", null));
    job.parallelism(2)
        .define(
            "source: {path: in, format: debezium-json}\ntables: [{name: t, from: t_., evolve: true}]")
        .run();

    // One reader may get both files, and then refuses the truncate.
    List<String> told = new ArrayList<>(job.status().tables().get(0).totals().warnings());
    told.addAll(job.db.rows("SELECT reason FROM plumline.rejects"));
    assertThat(told).singleElement().asString().contains("truncate", "sync");
  }

  @Test
  void shardsAreRememberedWhenAnotherTableComes() throws Exception {
    Launch launch = launch("{name: 't{schema}', from: 't_.', evolve: true}");
    try (Attempt attempt = new Attempt(launch, null)) {
      attempt.feed(record("t_1", 1, "c", "{'id':1}"), record("t_2", 2, "c", "{'id':2}")).commit(1);
      job.db.execute("CREATE TABLE other (id int)");
      attempt.feed(record("t_1", 3, "t", null)).commit(2);
    }

    assertThat(job.db.count("t")).isEqualTo(3);
  }

  @Test
  void truncateThatAForeignKeyRefusesIsARejectAndTheRestLoads() throws Exception {
    assumeFalse(job.db.server().greenplum(), "It enforces no foreign key");
    Launch launch = launch("{name: t, evolve: [truncate]}");
    job.db.execute("CREATE TABLE child (id int REFERENCES t); INSERT INTO child VALUES (99)");
    try (Attempt attempt = new Attempt(launch, null)) {
      attempt.feed(record("t", 1, "t", null), record("t", 2, "c", "{'id':1}")).commit(1);
    }

    assertThat(job.db.rows("SELECT id FROM t")).containsExactlyInAnyOrder("1", "99");
    assertThat(job.status().tables().get(0).totals().warnings())
        .singleElement()
        .asString()
        .contains("truncated", "child");
  }
}
