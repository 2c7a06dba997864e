package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import dev.plumline.testing.Oracle;
import java.io.IOException;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs only when {@code plumline.test.server} names a Greenplum. */
class GreenplumTest {
  private static final String BY_A =
      " PARTITION BY RANGE (a) (START (0) END (1000) EVERY (500), DEFAULT PARTITION rest)";

  @RegisterExtension final Job job = new Job();

  @BeforeEach
  void needsGreenplum() {
    assumeTrue(job.db.server().greenplum());
  }

  static Stream<String> layouts() {
    return Stream.of(
            "", "WITH (appendonly = true)", "WITH (appendonly = true, orientation = column)")
        .flatMap(
            storage ->
                Stream.of(
                        "DISTRIBUTED BY (id)",
                        "DISTRIBUTED BY (b)",
                        "DISTRIBUTED BY (id, b)",
                        "DISTRIBUTED RANDOMLY",
                        "DISTRIBUTED REPLICATED",
                        "DISTRIBUTED BY (id)" + BY_A,
                        "DISTRIBUTED BY (b)" + BY_A)
                    .map(spread -> storage + " " + spread));
  }

  private Launch launch() throws IOException {
    job.define(Job.WATCHED + "tables: [{name: t, key: id, order-by: v, delete-when: {op: D}}]");
    return Launch.prepare(job.spec(), new Configuration(), Job.AFRESH);
  }

  @ParameterizedTest
  @MethodSource("layouts")
  void everyLayoutGivesTheSortedResultWithAndWithoutAnIndex(String layout) throws Exception {
    job.db.execute("CREATE TABLE t (id int, a int, b int, c int, v bigint) " + layout);
    Oracle oracle = new Oracle(layout.hashCode());
    Attempt.Checkpoint last = null;
    for (int run = 0; run < 2; run++) {
      try (Attempt attempt = new Attempt(launch(), last)) {
        for (int checkpoint = 1; checkpoint <= 3; checkpoint++) {
          last = attempt.feed(oracle.nextLines(100, 40)).commit(checkpoint);
          assertThat(job.db.rows(Oracle.QUERY)).containsExactlyInAnyOrder(oracle.rows());
        }
      }
      job.db.execute("CREATE INDEX t_" + run + " ON t (id)");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"DISTRIBUTED BY (b)", "DISTRIBUTED BY (id)" + BY_A})
  void rowThatMovesKeepsCorrectionsAndColumnsAddedSinceTheStart(String layout) throws Exception {
    job.db.execute("CREATE TABLE t (id int, a int, b int, c int, v bigint, gone int) " + layout);
    try (Attempt attempt = new Attempt(launch(), null)) {
      attempt.feed("{'id':1,'a':1,'b':1,'c':1,'v':1}").commit(1);
      job.db.execute(
          "ALTER TABLE t DROP gone; ALTER TABLE t ADD score int DEFAULT 0; UPDATE t SET score = 7, c = 30");
      attempt.feed("{'id':1,'a':600,'b':2,'v':2}").commit(2);
    }

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|600|2|30|2|7");
  }

  @ParameterizedTest
  @MethodSource("layouts")
  void defaultsAndSetWorkInEveryLayout(String layout) throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int, a int, b int, n serial, total int, at timestamptz) "
            + layout
            + "; INSERT INTO t (id, a, b) VALUES (1, 1, 1), (2, 2, 2)");
    job.feed(
        "{'id':1,'a':600}",
        "{'id':2,'b':7}",
        "{'id':3,'a':3,'b':3}",
        "{'id':4,'a':4,'b':4,'n':100}");
    job.define(Job.FILES + "tables: [{name: t, key: id, set: {total: a + b, at: now()}}]").run();

    assertThat(job.db.rows("SELECT id, total, at IS NOT NULL FROM t"))
        .containsExactlyInAnyOrder("1|601|t", "2|9|t", "3|6|t", "4|8|t");
    assertThat(job.db.rows("SELECT count(DISTINCT n) FROM t")).containsExactly("4");
  }
}
