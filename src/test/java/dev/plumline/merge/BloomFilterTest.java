package dev.plumline.merge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Commits that are large and scattered enough for their scans to be filtered. */
class BloomFilterTest {
  private static final int HALF = 600_000;

  @RegisterExtension final Job job = new Job();

  /**
   * One number in 12 changes, and every other change is a delete. Of the others, 500 are new and
   * one is refused.
   */
  @ParameterizedTest
  @ValueSource(strings = {"id", "token", "id, token"})
  void everyKeyIsStillFound(String key) throws Exception {
    String layout =
        job.db.server().greenplum()
            ? "WITH (appendonly = true, orientation = column) DISTRIBUTED BY (" + key + ")"
            : "";
    job.db.execute(
        """
        CREATE TABLE t (id int, token uuid, a int CHECK (a >= 0), sql_length int) %s;
        INSERT INTO t SELECT n, lpad(to_hex(n::bigint), 32, '0')::uuid, 0 FROM generate_series(-%d, %2$d - 1) n;
        ANALYZE t"""
            .formatted(layout, HALF));
    job.define(
        Job.FILES
            + "tables: [{name: t, key: [%s], delete-when: {op: D}, unknown-fields: ignore, set: {sql_length: (SELECT length(current_query()))}}]\nerrors: {limit: 1}"
                .formatted(key));
    job.feed(
        IntStream.iterate(-HALF, n -> n < HALF + 12_000, n -> n + 12)
            .mapToObj(BloomFilterTest::change)
            .toArray(String[]::new));

    job.run();

    assertThat(job.db.rows("SELECT a, count(*), count(DISTINCT id) FROM t GROUP BY 1"))
        .containsExactlyInAnyOrder("0|1100001|1100001", "1|50499|50499");
    assertThat(job.db.count("t WHERE sql_length > 100000"))
        .as("rows updated through a filter")
        .isPositive();
  }

  private static String change(int n) {
    return "{'id':%d,'token':'%s','a':%d,'op':'%s'}"
        .formatted(n, new UUID(0, n), n == 12 ? -1 : 1, n % 24 == 0 ? "D" : "U");
  }
}
