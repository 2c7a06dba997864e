package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UpkeepTest {
  @RegisterExtension final Job job = new Job();

  /** Makes a commit for each size, which writes the ids below it. */
  private void commit(String tables, int... sizes) throws Exception {
    job.define(Job.WATCHED + "tables: " + tables);
    Launch launch = Launch.prepare(job.spec(), new Configuration(), Job.AFRESH);
    try (Attempt attempt = new Attempt(launch, null)) {
      for (int i = 0; i < sizes.length; i++) {
        attempt
            .feed(
                IntStream.range(0, sizes[i])
                    .mapToObj("{'id':%d,'a':1}"::formatted)
                    .toArray(String[]::new))
            .commit(i + 1);
      }
    }
  }

  @Test
  void busyTableIsVacuumedAndAnalysedUnlessThatIsSwitchedOff() throws Exception {
    String table = "CREATE TABLE %s (id int PRIMARY KEY, a int) WITH (autovacuum_enabled = false);";
    job.db.execute(table.formatted("kept") + table.formatted("left_alone"));

    commit(
        "[{name: kept, from: topic}, {name: left_alone, from: topic, maintain: false}]",
        5000,
        5000);

    job.awaitRows(
        "SELECT relname FROM pg_stat_user_tables WHERE schemaname = 'public' AND last_vacuum IS NOT NULL AND last_analyze IS NOT NULL",
        "kept");
  }

  @Test
  void analysisThatFailsIsNotTriedAtEveryCommit() throws Exception {
    assumeFalse(job.db.server().greenplum(), "Its segments cannot count the tries");
    job.db.execute(
        """
        CREATE SEQUENCE tries;
        CREATE FUNCTION shy(a int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
          IF current_query() LIKE 'ANALYZE%' THEN RAISE 'try %', nextval('public.tries'); END IF;
          RETURN a;
        END $$;
        CREATE TABLE t (id int PRIMARY KEY, a int) WITH (autovacuum_enabled = false);
        CREATE INDEX ON t (shy(a))""");

    commit("[{name: t}]", 6000, 1, 1);

    assertThat(job.db.rows("SELECT nextval('tries') - 1")).containsExactly("1");
  }

  @Test
  void greenplum7VacuumsAColumnTableWithoutAnIndexInPlaceOfAnalysingIt() throws Exception {
    assumeTrue(job.db.server().samplesColumnsBadly(), "Only Greenplum 7 has the fault");
    String table =
        "CREATE TABLE %s (id int, a int) WITH (appendonly = true, orientation = column) DISTRIBUTED BY (id);";
    job.db.execute(
        table.formatted("bare") + table.formatted("indexed") + "CREATE INDEX ON indexed (id)");

    commit("[{name: bare, key: id, from: topic}, {name: indexed, key: id, from: topic}]", 6000);

    assertThat(
            job.db.rows(
                """
        SELECT objid::regclass, staactionname FROM pg_stat_last_operation
        WHERE objid IN ('bare'::regclass, 'indexed'::regclass) AND staactionname IN ('VACUUM', 'ANALYZE')"""))
        .containsExactlyInAnyOrder("bare|VACUUM", "indexed|ANALYZE");
    assertThat(job.check(Job.AFRESH)).containsOnlyOnce("can crash a segment");
  }

  @Test
  void checkWarnsOfAColumnPartitionWithoutAnIndexOnGreenplum7() throws Exception {
    assumeTrue(job.db.server().samplesColumnsBadly(), "Only Greenplum 7 has the fault");
    job.db.execute(
        """
        CREATE TABLE t (id int, a int) DISTRIBUTED BY (id) PARTITION BY RANGE (id);
        CREATE TABLE part PARTITION OF t DEFAULT WITH (appendonly = true, orientation = column)""");

    commit("[{name: t, key: id}]", 1);

    assertThat(job.check(Job.AFRESH)).containsOnlyOnce("can crash a segment");
  }
}
