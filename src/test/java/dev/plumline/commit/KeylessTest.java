package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.job.Launch;
import dev.plumline.testing.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tables without a key, which are kept equal as multisets. */
class KeylessTest {
  @RegisterExtension final Job job = new Job();

  private Attempt start(String format, String columns, String more) throws Exception {
    boolean columnar = job.db.server().greenplum() && !columns.contains("UNIQUE");
    job.db.execute(
        "CREATE TABLE t (%s)%s"
            .formatted(
                columns,
                columnar
                    ? " WITH (appendonly=true, orientation=column) DISTRIBUTED RANDOMLY"
                    : ""));
    job.define(
        Job.WATCHED.replace("format: json", "format: " + format)
            + "tables: [{name: t, mode: keyless"
            + more
            + "}]");
    return new Attempt(Launch.prepare(job.spec(), new Configuration(), Job.AFRESH), null);
  }

  private static String change(String before, String after) {
    String op = before == null ? "c" : after == null ? "d" : "u";
    return "{'op':'%s','before':%s,'after':%s}".formatted(op, before, after);
  }

  @Test
  void randomChangesAndTruncatesLeaveTheSameMultiset() throws Exception {
    Random random = new Random(Long.getLong("plumline.test.seed", 14));
    List<String> source = new ArrayList<>();
    try (Attempt attempt = start("debezium-json", "a int, b text", ", evolve: [truncate]")) {
      for (int commit = 1; commit <= 8; commit++) {
        for (int i = random.nextInt(60); i > 0; i--) {
          String before =
              source.isEmpty() || random.nextBoolean()
                  ? null
                  : source.remove(random.nextInt(source.size()));
          String after =
              before != null && random.nextBoolean()
                  ? null
                  : "{'a':%s,'b':%s}"
                      .formatted(
                          List.of("1", "2", "null").get(random.nextInt(3)),
                          List.of("''", "'x'", "null").get(random.nextInt(3)));
          attempt.feed(change(before, after));
          if (after != null) {
            source.add(after);
          }
          if (random.nextInt(90) == 0) {
            attempt.feed("{'op':'t'}");
            source.clear();
          }
        }
        attempt.commit(commit);
        assertThat(job.db.rows("SELECT replace(row_to_json(t)::text, '\"', '''') FROM t"))
            .containsExactlyInAnyOrderElementsOf(source);
      }
    }
    assertThat(job.db.count("plumline.rejects")).isZero();
  }

  @Test
  void rowsAreEqualByValueWhateverTheirTypeOrTheTablesOwnColumns() throws Exception {
    try (Attempt attempt =
        start(
            "json",
            "n numeric, j json, r numeric(4,1), at timestamptz DEFAULT clock_timestamp()",
            ", delete-when: {op: D}")) {
      job.db.execute(
          "INSERT INTO t VALUES (1.50, '[1]', 0.3), (100, '[1]', 0.3), (10, '[1]', 0.3)");
      attempt
          .feed("{'op':'D','n':1.5,'j':[1],'r':0.25}", "{'op':'D','n':100.0,'j':[1],'r':0.3}")
          .commit(1);
    }

    assertThat(job.db.rows("SELECT n FROM t")).containsExactly("10");
  }

  @Test
  void deleteThatFindsNoRowWaitsForIt() throws Exception {
    try (Attempt attempt = start("debezium-json", "a int", "")) {
      attempt.feed(change("{'a':1}", null)).commit(1);
      assertThat(job.status().tables().get(0).waitingRows()).isOne();
      attempt.feed(change(null, "{'a':1}"), change(null, "{'a':1}")).commit(2);
    }

    assertThat(job.db.rows("TABLE t")).containsExactly("1");
    assertThat(job.status().tables().get(0).waitingRows()).isZero();
  }

  @Test
  void changeWithoutItsWholeOldRowIsARejectThatNamesTheCure() throws Exception {
    try (Attempt attempt = start("debezium-json", "a int, b int", "")) {
      attempt
          .feed(
              change(null, "{'a':1,'b':1}"),
              "{'op':'u','after':{'a':1,'b':2}}",
              change("{'a':1}", "{'a':1,'b':2}"),
              change("{'a':1}", null),
              "{'op':'d'}")
          .commit(1);
    }

    assertThat(job.db.rows("TABLE t")).containsExactly("1|1");
    assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
        .hasSize(4)
        .allMatch(reason -> reason.contains("REPLICA IDENTITY FULL"));
  }

  @Test
  void updateThatLeavesOutItsUnchangedColumnsIsAReject() throws Exception {
    try (Attempt attempt = start("ogg-json", "a int, b int", ", evolve: true")) {
      attempt
          .feed(
              "{'table':'S.T','op_type':'I','after':{'A':1,'B':1}}",
              "{'table':'S.T','op_type':'U','before':{'A':1},'after':{'A':2}}")
          .commit(1);
    }

    assertThat(job.db.rows("TABLE t")).containsExactly("1|1");
    assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("lacks column b");
  }

  @Test
  void maxwellsOldValuesAreLaidOverTheNewRowThoughAUniqueValueStays() throws Exception {
    String row = "{'database':'d','table':'t','type':'%s','data':{'a':1,'b':%s}%s}";
    try (Attempt attempt = start("maxwell-json", "a int UNIQUE, b int", "")) {
      attempt
          .feed(row.formatted("insert", 1, ""), row.formatted("update", 2, ",'old':{'b':1}"))
          .commit(1);
      attempt.feed(row.formatted("update", 3, ",'old':{'b':2}")).commit(2);
    }

    assertThat(job.db.rows("TABLE t")).containsExactly("1|3");
  }
}
