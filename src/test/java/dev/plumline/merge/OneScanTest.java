package dev.plumline.merge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.testing.Job;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An update that scans its table tells the insert which keys are new. */
class OneScanTest {
  private static final String TABLES = Job.FILES + "tables: [{name: t, key: id}]";

  @RegisterExtension final Job job = new Job();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "WITH (appendonly = true, orientation = column) DISTRIBUTED BY (id)",
        "WITH (appendonly = true) DISTRIBUTED RANDOMLY",
        "WITH (appendonly = true) DISTRIBUTED BY (id) PARTITION BY RANGE (a) (START (0) END (2) EVERY (1))",
        "DISTRIBUTED REPLICATED"
      })
  void keysThatAreStoredTwiceHideNoNewOnesAndKeepTheirOtherColumns(String layout) throws Exception {
    assumeTrue(layout.isEmpty() || job.db.server().greenplum());
    job.db.execute(
        "CREATE TABLE t (id int, a int, own int) %s; INSERT INTO t SELECT i / 2 * 2, 0, i FROM generate_series(2, 1001) i"
            .formatted(layout));
    job.define(TABLES).parallelism(2);
    job.feed(
        IntStream.rangeClosed(1, 1000)
            .mapToObj(id -> "{\"id\": " + id + ", \"a\": 1}")
            .toArray(String[]::new));
    job.run();

    assertThat(
            job.db.rows(
                "SELECT id % 2, count(*), count(DISTINCT id), count(DISTINCT own), min(a) FROM t GROUP BY 1"))
        .containsExactlyInAnyOrder("0|1000|500|1000|1", "1|500|500|0|1");
    assertThat(job.db.rows("SELECT inserted, updated FROM plumline.table_commits"))
        .containsExactly("500|1000");
  }

  @Test
  void storedKeyInTwoSpellingsThatOnlyTheDatabaseFindsEqualAddsNoRow() throws Exception {
    job.db.execute(
        "CREATE TABLE t (own int, a int, id int4range); INSERT INTO t VALUES (7, 0, '[1,3)')");
    job.define(TABLES).feed("{'id':'[1,3)','a':1}", "{'id':'[1,2]','a':1}").run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("7|1|[1,3)");
  }

  @Test
  void norDoesOneInTwoSpellingsThatItsCollationFindsEqual() throws Exception {
    assumeFalse(job.db.server().greenplum(), "It has no ICU");
    job.db.execute(
        """
        CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE t (a int, id text COLLATE caseless); INSERT INTO t VALUES (0, 'k')""");
    job.define(TABLES).feed("{'id':'k','a':1}", "{'id':'K','a':1}").run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|k");
  }

  @Test
  void tableIsReadOnceForUpdatesAndInserts() throws Exception {
    assumeFalse(job.db.server().greenplum());
    job.db.execute("CREATE TABLE t (id int, a int); INSERT INTO t VALUES (1, 0)");
    job.define(
        TABLES,
        "post-sql: CREATE TABLE scans AS SELECT pg_stat_get_xact_numscans('t'::regclass) AS n");
    job.feed("{\"id\": 1, \"a\": 1}", "{\"id\": 2, \"a\": 1}").run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|1", "2|1");
    assertThat(job.db.rows("SELECT n FROM scans")).containsExactly("1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE TRIGGER same BEFORE UPDATE ON t FOR EACH ROW EXECUTE PROCEDURE suppress_redundant_updates_trigger()",
        "CREATE RULE same AS ON UPDATE TO t WHERE old.a = new.a DO INSTEAD NOTHING"
      })
  void rowWhoseUpdateIsSuppressedIsNotAddedAgain(String suppression) throws Exception {
    assumeFalse(job.db.server().greenplum());
    job.db.execute("CREATE TABLE t (id int, a int); INSERT INTO t VALUES (1, 1); " + suppression);
    job.define(TABLES).feed("{\"id\": 1, \"a\": 1}", "{\"id\": 2, \"a\": 1}").run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|1", "2|1");
  }
}
