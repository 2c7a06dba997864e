package dev.plumline.merge.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Server;
import dev.plumline.jobfile.JobFile;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.RowRules;
import dev.plumline.schema.Table;
import dev.plumline.schema.Table.Distribution;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagingSql;
import dev.plumline.value.ColumnType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Holds the generated SQL against the files in {@code src/test/resources/sql}, with no server at
 * hand. The text is also written to {@code target/sql}, to be copied back after a change that is
 * meant.
 */
class SqlTextTest {
  private static final Server POSTGRES = new Server("PostgreSQL 17", 170000, false, "UTF8");
  private static final Server GREENPLUM_6 = new Server("Greenplum 6", 90426, true, "UTF8");
  private static final Server GREENPLUM_7 = new Server("Greenplum 7", 120012, true, "UTF8");
  private static final Lookup BY_INDEX = new Lookup.ByIndex(List.of("id"));

  private static final List<Column> COLUMNS =
      List.of(
          column("id", "int8", "bigint", null),
          column("region", "text", "text", "'north'::text"),
          column("Odd \"name\"", "int4", "integer", null));

  @Test
  void postgresLooksUpASmallCommitInTheIndex() throws IOException {
    assertText("postgres-index", POSTGRES, table(Distribution.NONE), "merge", BY_INDEX);
  }

  @Test
  void postgresScansForABulkLoad() throws IOException {
    assertText(
        "postgres-scan",
        POSTGRES,
        table(Distribution.NONE),
        "merge",
        new Lookup.ByScan(List.of(new ScanFilter.Span(COLUMNS.get(0), -5, 70)), true));
  }

  @Test
  void greenplum6StagesRowsOnTheSegmentOfTheirKey() throws IOException {
    assertText(
        "greenplum6-hashed",
        GREENPLUM_6,
        table(hashed("id", "int8_ops")),
        "merge",
        new Lookup.ByScan(List.of(), false));
  }

  @Test
  void greenplum6MovesARowWhosePartitionChanges() throws IOException {
    assertText(
        "greenplum6-partitioned",
        GREENPLUM_6,
        table(hashed("id", "int8_ops"), "region"),
        "merge",
        new Lookup.ByScan(List.of(), true));
  }

  @Test
  void greenplum7ReplicatesStagingAndMovesRowsWhenTheKeyDoesNotPlaceThem() throws IOException {
    assertText(
        "greenplum7-hashed-off-key",
        GREENPLUM_7,
        table(hashed("region", "text_ops")),
        "merge",
        BY_INDEX);
  }

  @Test
  void greenplum7AppendsToARandomlyDistributedTable() throws IOException {
    assertText(
        "greenplum7-append",
        GREENPLUM_7,
        table(new Distribution(Distribution.Kind.RANDOM, List.of(), List.of())),
        "copy",
        null);
  }

  private static void assertText(
      String name, Server server, Table target, String mode, Lookup lookup) throws IOException {
    String yaml =
        """
        source: {type: file, format: json, path: in, watch: 1s}
        target: {url: embedded}
        tables: [{name: orders, mode: %s}]"""
            .formatted(mode);
    JobSpec job = JobFile.parse(yaml, "/job.yaml", Map.of(), Map.of()).job();
    Target table =
        new Target(
            target,
            job.tables().get(0).mode(),
            COLUMNS,
            mode.equals("merge") ? List.of(0) : List.of(),
            Map.of(),
            Map.of(),
            true,
            RowRules.PLAIN);
    Plan plan =
        new Plan(job, server, "public", List.of(new Feed(job.tables().get(0), table, Map.of())));
    // Some rows leave the second column out or have it stale, and some also set the third to NULL.
    List<StagedColumn> given =
        IntStream.range(0, COLUMNS.size())
            .mapToObj(
                place ->
                    new StagedColumn(
                        COLUMNS.get(place).name(),
                        null,
                        true,
                        place > 1,
                        place > 0,
                        mode.equals("merge") && place == 1))
            .toList();
    StagedRows rows =
        new StagedRows(
            List.of(new StagedRows.Range("staged", 1, 9)),
            new StagedRows.Staging(given, false),
            true,
            8);
    InsertSql sql =
        table.merges()
            ? new MergeSql(server, table, rows, lookup)
            : new InsertSql(server, table, rows);

    List<String> statements =
        new ArrayList<>(List.of(StagingSql.of(plan, table).create(server, "staged")));
    if (sql instanceof MergeSql merge) {
      statements.add(merge.delete(Step.DELETE));
      if (merge.moves()) {
        statements.addAll(merge.move(List.of("id", "region", "Odd \"name\"", "added")));
      }
      merge.update().ifPresent(statements::add);
    } else {
      statements.add(StagingSql.forRejects().create(server, "staged_rejects"));
    }
    statements.addAll(sql.insert());

    Path made = Files.createDirectories(Path.of("target/sql")).resolve(name + ".sql");
    Files.writeString(made, String.join(";\n\n", statements) + ";\n");
    assertThat(made)
        .hasSameTextualContentAs(Path.of("src/test/resources/sql", name + ".sql"), UTF_8);
  }

  private static Table table(Distribution distribution, String... partitionColumns) {
    return new Table(
        "shop",
        "orders",
        Table.Storage.HEAP,
        COLUMNS,
        List.of(new Table.Index(List.of("id"), false, false)),
        List.of(),
        false,
        distribution,
        List.of(partitionColumns),
        "");
  }

  private static Distribution hashed(String column, String operatorClass) {
    return new Distribution(Distribution.Kind.HASH, List.of(column), List.of(operatorClass));
  }

  private static Column column(String name, String type, String sql, String defaultSql) {
    return new Column(
        name,
        new ColumnType(type, true, sql, sql, -1, null, List.of()),
        defaultSql,
        Column.Filling.PLAIN);
  }
}
