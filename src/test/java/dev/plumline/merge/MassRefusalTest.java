package dev.plumline.merge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.testing.Job;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Loads of which the database refuses a large part. */
class MassRefusalTest {
  private static final int ROWS = 400;

  @RegisterExtension final Job job = new Job();

  private void load(String entry, IntFunction<String> record) throws Exception {
    job.feed(IntStream.range(0, ROWS).mapToObj(record).toArray(String[]::new))
        .define(Job.FILES + "tables: [{name: t, " + entry + "}]")
        .run();
  }

  /** Only a row that was tried alone has the server's detail in its reason. */
  private void assertEveryFourthRejectedInBulk(String reason) {
    assertThat(job.db.rows("SELECT origin FROM plumline.rejects"))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, ROWS)
                .filter(i -> i % 4 == 3)
                .mapToObj(i -> "1.jsonl:" + (i + 1))
                .toList());
    assertThat(job.db.rows("SELECT DISTINCT reason FROM plumline.rejects"))
        .hasSizeLessThan(10)
        .allMatch(text -> text.contains(reason));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          merge | n int CHECK (n > 0)                  | -1    | t_n_check
          copy  | n int CHECK (n > 0)                  | -1    | t_n_check
          merge | n numeric(3, 0) CHECK (n > 0)        | 0.4   | t_n_check
          merge | n int NOT NULL                       | null  | null value
          merge | n positive                           | -1    | positive_check
          copy  | n required                           | null  | null value
          merge | n int, _id int DEFAULT 1, CHECK (n > _id), s serial | 1 | t_check
          """)
  void rowsThatBreakACheckAreFoundTogether(String mode, String columns, String bad, String reason)
      throws Exception {
    job.db.execute(
        "CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE DOMAIN required AS positive NOT NULL; CREATE TABLE t (id int, %s)"
            .formatted(columns));

    load(
        mode.equals("merge") ? "key: id" : "mode: copy",
        i -> "{'id':" + i + ",'n':" + (i % 4 == 3 ? bad : "2") + "}");

    assertThat(job.db.count("t")).isEqualTo(ROWS * 3 / 4);
    assertEveryFourthRejectedInBulk(reason);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "DISTRIBUTED RANDOMLY",
        "DISTRIBUTED REPLICATED",
        "WITH (appendonly = true, orientation = column) DISTRIBUTED BY (id)"
      })
  void updateIsJudgedWithTheValuesThatItLeaves(String layout) throws Exception {
    assumeTrue(layout.isEmpty() || job.db.server().greenplum());
    job.db.execute(
        """
        CREATE TABLE t (id int, low int NOT NULL, high int, CHECK (low < high)) %s;
        INSERT INTO t SELECT i, CASE WHEN i %% 4 = 3 THEN 50 ELSE 1 END, 99 FROM generate_series(0, %d) i"""
            .formatted(layout, ROWS - 1));

    load("key: id", i -> "{'id':" + i + ",'high':10}");

    assertThat(job.db.rows("SELECT low, high, count(*) FROM t GROUP BY 1, 2"))
        .containsExactlyInAnyOrder("1|10|300", "50|99|100");
    assertEveryFourthRejectedInBulk("t_check");
  }

  @ParameterizedTest
  @ValueSource(strings = {"'east'", "null"})
  void rowsWithoutAPartitionAreFoundTogether(String bad) throws Exception {
    job.db.execute(
        job.db.server().greenplum()
            ? "CREATE TABLE t (id int, region text) DISTRIBUTED BY (id) PARTITION BY LIST (region) (PARTITION n VALUES ('north'), PARTITION s VALUES ('south'))"
            : "CREATE TABLE t (id int, region text) PARTITION BY LIST (region); CREATE TABLE n PARTITION OF t FOR VALUES IN ('north'); CREATE TABLE s PARTITION OF t FOR VALUES IN ('south')");

    load(
        "key: id",
        i ->
            "{'id':"
                + i
                + ",'region':"
                + (i % 4 == 3 ? bad : i % 2 == 0 ? "'north'" : "'south'")
                + "}");

    assertThat(job.db.count("t")).isEqualTo(ROWS * 3 / 4);
    assertEveryFourthRejectedInBulk("no partition");
  }

  @ParameterizedTest
  @ValueSource(strings = {"key: id", "mode: copy"})
  void ofRowsWithOneUniqueValueTheStoredOrTheEarliestStays(String entry) throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int, mail text)"
            + (job.db.server().greenplum() ? " DISTRIBUTED REPLICATED" : "")
            + "; CREATE UNIQUE INDEX one_mail ON t (lower(mail)) WHERE id <> 1; INSERT INTO t VALUES (-1, 'stored')");

    load(
        entry,
        i ->
            "{'id':%d,'mail':'%s'}"
                .formatted(
                    i, i % 8 == 3 || i == 1 ? "STORED" : i % 8 == 7 ? "M" + (i - 1) : "m" + i));

    assertThat(job.db.count("t")).isEqualTo(ROWS * 3 / 4 + 1);
    assertEveryFourthRejectedInBulk("one_mail");
  }

  @Test
  void uniqueValuesThatShiftAlongAChainAllLoad() throws Exception {
    assumeFalse(job.db.server().greenplum());
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, place int UNIQUE); INSERT INTO t SELECT i, i FROM generate_series(0, 39) i");

    load("key: id", i -> "{'id':" + i + ",'place':" + (i + 1) + "}");

    assertThat(job.db.count("t WHERE place = id + 1")).isEqualTo(ROWS);
  }

  @Test
  void laterDuplicateStaysIfTheEarlierIsRefusedForAnotherReason() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0))");

    load("mode: copy", i -> "{'id':" + i / 4 + ",'n':" + i % 4 + "}");

    assertThat(job.db.rows("SELECT n, count(*) FROM t GROUP BY n")).containsExactly("1|100");
    assertThat(job.db.count("plumline.rejects")).isEqualTo(300);
  }

  @ParameterizedTest
  @ValueSource(strings = {"parent", "parent DEFERRABLE INITIALLY DEFERRED", "t"})
  void orphansAreFoundTogether(String reference) throws Exception {
    assumeFalse(job.db.server().greenplum());
    job.db.execute(
        "CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (398); CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES %s)"
            .formatted(reference));

    load(
        "key: id",
        i -> "{'id':" + i + ",'up':" + (i % 4 == 3 ? "-1" : i % 2 == 0 ? "398" : "null") + "}");

    assertThat(job.db.count("t")).isEqualTo(ROWS * 3 / 4);
    assertEveryFourthRejectedInBulk("t_up_fkey");
  }

  @Test
  void deletesOfParentsAreFoundTogether() throws Exception {
    assumeFalse(job.db.server().greenplum());
    job.db.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(0, 399);
        CREATE TABLE child (id int REFERENCES t); INSERT INTO child SELECT generate_series(3, 399, 4)""");

    load("delete-when: {op: D}", i -> "{'id':" + i + ",'op':'D'}");

    assertThat(job.db.count("t")).isEqualTo(ROWS / 4);
    assertEveryFourthRejectedInBulk("cannot be deleted");
  }

  @Test
  void rowThatATriggerMendsIsNoReject() throws Exception {
    assumeFalse(job.db.server().greenplum());
    job.db.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL);
        CREATE FUNCTION mend() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN IF NEW.id > 20 THEN NEW.n = 1; END IF; RETURN NEW; END';
        CREATE TRIGGER mend BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE mend()""");

    load("key: id", i -> "{'id':" + i + "}");

    assertThat(job.db.rows("SELECT min(id), count(*) FROM t")).containsExactly("21|379");
  }

  @Test
  void checksOnComputedAndGeneratedColumnsAreForeseen() throws Exception {
    assumeTrue(job.db.server().version() >= 120000);
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int, twice int, more int GENERATED ALWAYS AS (twice + 1) STORED CHECK (more < 7))");

    load("set: {twice: 2 * n}", i -> "{'id':" + i + ",'n':" + i % 4 + "}");

    assertEveryFourthRejectedInBulk("t_more_check");
  }
}
