package dev.plumline.merge.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.job.Launch;
import dev.plumline.merge.Lookups;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagingSql;
import dev.plumline.testing.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Asks the server's planner what it makes of the merge. */
class PlanShapeTest {
  @RegisterExtension final Job job = new Job();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ''                                                                     | id      | true
      ''                                                                     | id      | false
      ''                                                                     | [id, a] | true
      WITH (appendonly = true, orientation = column) DISTRIBUTED BY (id)     | id      | true
      WITH (appendonly = true, orientation = column) DISTRIBUTED BY (id)     | id      | false
      DISTRIBUTED BY (a)                                                     | id      | true
      DISTRIBUTED RANDOMLY                                                   | id      | false
      """)
  void smallCommitsUseTheIndexAndBulkOnesNeitherHashNorMoveTheTarget(
      String layout, String key, boolean analysed) throws Exception {
    assumeTrue(layout.isEmpty() || job.db.server().greenplum());
    job.db.execute(
        "CREATE TABLE t (id int, a int, b text) "
            + layout
            + "; INSERT INTO t SELECT i, i % 3, 'b' FROM generate_series(1, 60000) i; CREATE INDEX ON t (id, a)"
            + (analysed ? "; ANALYZE t" : ""));
    job.define(Job.WATCHED + "tables: [{name: t, key: " + key + "}]");
    Plan plan = Launch.prepare(job.spec(), new Configuration(), Job.AFRESH).plan();
    Target table = plan.targets().get(0);
    job.db.execute(
        StagingSql.of(plan, table).create(plan.server(), "s")
            + "; INSERT INTO s SELECT i, 0, 'f:', i, i % 9 = 0, true, NULL, 2 * i, i % 3, 'c' FROM generate_series(1, 25000) i");

    for (int rows : List.of(1000, 25_000)) {
      StagedRows staged =
          new StagedRows(
              List.of(new StagedRows.Range("s", 1, rows)),
              new StagedRows.Staging(
                  Stream.of("id", "a", "b")
                      .map(name -> new StagedColumn(name, null, true, false, true, true))
                      .toList(),
                  true),
              true,
              rows);
      try (Session session = job.db.session()) {
        Lookup lookup = Lookups.choose(session, plan.server(), table, staged, Step.WRITE);
        for (var setting : lookup.settings(plan.server()).entrySet()) {
          session.execute("SET " + setting.getKey() + " = " + Sql.literal(setting.getValue()));
        }
        MergeSql sql = new MergeSql(plan.server(), table, staged, lookup);
        assertThat(sql.updateReturning().isPresent()).isEqualTo(rows > 1000);
        String update = sql.updateReturning().or(sql::update).orElseThrow();
        for (String statement : List.of(sql.delete(Step.DELETE), update, sql.insert().get(0))) {
          String explained =
              session.one("EXPLAIN (FORMAT JSON) " + statement, row -> row.getString(1));
          List<String> paths = new ArrayList<>();
          findTarget(new JsonMapper().readTree(explained).get(0).get("Plan"), "", paths);

          assertThat(explained)
              .as("a list of keys is never searched row by row")
              .doesNotContainPattern("Filter\": \".*= ANY");
          assertThat(explained.contains("(id <= 50000)"))
              .as("a scan drops rows past the staged keys")
              .isEqualTo(rows > 1000);
          assertThat(paths)
              .as(String.join("\n", session.list("EXPLAIN " + statement, row -> row.getString(1))))
              .isNotEmpty()
              .allMatch(
                  path ->
                      path.matches(
                          rows == 1000
                              ? "Hash Join > (Hash > )?(Index|Bitmap)[\\w -]*"
                              : "Hash Join > Seq Scan"));
        }
      }
    }
  }

  /** Collects the way down to each scan of the target, from the nearest join. */
  private static void findTarget(JsonNode node, String above, List<String> paths) {
    String type = node.get("Node Type").asText();
    String path = type.matches(".*(Join|Loop)") ? type : above + " > " + type;
    if (type.endsWith("Scan") && node.path("Relation Name").asText().equals("t")) {
      paths.add(path);
    }
    node.path("Plans").forEach(child -> findTarget(child, path, paths));
  }
}
