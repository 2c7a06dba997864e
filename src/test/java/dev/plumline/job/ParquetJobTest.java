package dev.plumline.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.testing.DuckDb;
import dev.plumline.testing.Job;
import dev.plumline.testing.S3;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Whole jobs that read and write Parquet. */
class ParquetJobTest {
  private static final String COUNTS = "SELECT count(*), count(DISTINCT n) FROM ";

  @RegisterExtension final Job job = new Job();
  @RegisterExtension final S3 s3 = new S3();

  @Test
  void readersShareAFileOnS3AndItsLastRowOfAKeyWins() throws Exception {
    job.db.execute("CREATE TABLE t (k int PRIMARY KEY, n smallint, origin text)");
    s3.put("in/1.parquet", file(0, 30_000, "n % 3 AS k, CASE n WHEN 7 THEN 99999 ELSE n END AS n"));
    job.define(
            """
            source: {path: 's3://bucket/in', format: parquet}
            errors: {limit: 1}
            tables: [{name: t, fields: {origin: $origin}, unknown-fields: ignore}]""")
        .parallelism(2)
        .run();
    assertThat(job.db.rows("SELECT * FROM t ORDER BY k"))
        .containsExactly(
            "0|29997|1.parquet:29998", "1|29998|1.parquet:29999", "2|29999|1.parquet:30000");
    assertThat(job.db.rows("SELECT origin, record::json->>'n' FROM plumline.rejects"))
        .containsExactly("1.parquet:8|99999");
  }

  @Test
  void eachRowIsLoadedAndExportedOnceThroughACrashAndRescaling() throws Exception {
    job.db.execute("CREATE TABLE t (n int)");
    job.define(
        """
        source: {path: in, format: parquet, watch: 20ms}
        tables: [{name: t, mode: copy, unknown-fields: ignore, export: {path: out, format: parquet, roll: 1h}}]""");
    feed("1.parquet", file(0, 60_000, "n"));
    Job.Running running = job.parallelism(2).start();
    awaitSome();
    job.crash();
    job.awaitRows(COUNTS + "t", "60000|60000");
    String savepoint = running.savepoint();
    running.cancel();

    running = job.parallelism(3).start(savepoint, false);
    byte[] next = file(60_000, 90_000, "n");
    feed("2.parquet", next);
    feed("3.parquet", Arrays.copyOf(next, next.length - 1));
    job.awaitRows(COUNTS + "t", "90000|90000");
    job.awaitRows("SELECT count(*) FROM plumline.rejects WHERE reason LIKE '%cut short%'", "1");
    running.stop();

    assertThat(DuckDb.run(COUNTS + "'" + job.folder() + "/out/part-*.parquet'"))
        .containsExactly("90000|90000");
    assertThat(job.db.rows("SELECT format, columns FROM plumline.exports"))
        .containsExactly("parquet|\"n\" integer");
  }

  @Test
  void newColumnClosesTheOpenFileAndNoRowIsLostOrRepeated() throws Exception {
    job.db.execute("CREATE TABLE t (n int)");
    Job.Running running =
        job.define(
                Job.WATCHED
                    + "tables: [{name: t, mode: copy, export: {path: out, format: parquet, roll: 1h}}]")
            .feed("{'n':1}")
            .parallelism(2)
            .start();
    job.awaitRows(COUNTS + "t", "1|1");
    job.db.execute("ALTER TABLE t ADD price numeric(5,2)");
    job.feed("{'n':2,'price':1.5}").awaitRows(COUNTS + "t", "2|2");
    job.crash();
    job.feed("{'n':3,'price':2}").awaitRows(COUNTS + "t", "3|3");
    running.stop();

    assertThat(
            DuckDb.run(
                "SELECT n, price * 2 FROM read_parquet('%s/out/*.parquet', union_by_name = true)"
                    .formatted(job.folder())))
        .containsExactlyInAnyOrder("1|null", "2|3.00", "3|4.00");
    assertThat(job.db.rows("SELECT columns FROM plumline.exports"))
        .containsExactly("\"n\" integer, \"price\" numeric(5,2)");
  }

  @Test
  void startFromTheTargetGoesOnInEachShare() throws Exception {
    job.db.execute("CREATE TABLE t (n int)");
    job.define(
        """
        source: {path: in, format: parquet, watch: 20ms}
        tables: [{name: t, mode: copy, unknown-fields: ignore}]""");
    feed("1.parquet", file(0, 300_000, "n"));
    Job.Running running = job.parallelism(2).start();
    awaitSome();
    running.cancel();

    job.parallelism(1).startFromTarget();
    feed("2.parquet", file(300_000, 300_001, "n"));
    job.awaitRows("SELECT max(n) FROM t", "300000");
    assertThat(job.db.rows(COUNTS + "t")).containsExactly("300001|300001");
  }

  @Test
  void oneEntryArchivesADatabaseByTableAndDay() throws Exception {
    job.db.execute("CREATE TABLE a (n int PRIMARY KEY); CREATE TABLE b (n int PRIMARY KEY)");
    String change =
        "{'op':'%s','before':{'n':1},'after':{'n':1},'source':{'table':'%s','ts_ms':%s}}";
    job.define(
            """
            source: {path: in, format: debezium-json, time-zone: UTC}
            tables:
              - name: public.*
                export: {path: 'out/{table}', prefix: '{$source-time:yyyy-MM-dd}', rows: changes, format: parquet}""")
        .feed(
            change.formatted("c", "a", 1_772_323_199_999L),
            change.formatted("u", "a", 1_772_323_200_000L),
            change.formatted("d", "b", 1_772_409_600_000L))
        .parallelism(2)
        .run();
    assertThat(
            DuckDb.run(
                "SELECT regexp_extract(filename, 'out/(.*)/', 1), n, _op FROM '%s/out/**/*.parquet'"
                    .formatted(job.folder())))
        .containsExactlyInAnyOrder(
            "a/2026-02-28|1|upsert", "a/2026-03-01|1|upsert", "b/2026-03-02|1|delete");
  }

  @Test
  void archiveMakesItsTablesAndTellsDeletes() throws Exception {
    String change =
        "{'op':'%s','before':{'n':1},'after':{'n':1},'source':{'schema':'%s','table':'a','ts_ms':%s}}";
    job.define(
            """
            source: {path: in, format: debezium-json, time-zone: UTC}
            tables:
              - name: '{schema}.*'
                mode: export
                evolve: true
                fields: {op: $op}
                export: {path: 'out/{schema}/{table}', prefix: '{$source-time:yyyy-MM-dd}', format: parquet}""")
        .feed(
            change.formatted("c", "shop", 1_772_323_199_999L),
            change.formatted("d", "crm", 1_772_323_200_000L))
        .run();
    assertThat(
            DuckDb.run(
                "SELECT regexp_extract(filename, 'out/(.*)/', 1), n, op FROM '%s/out/**/*.parquet'"
                    .formatted(job.folder())))
        .containsExactlyInAnyOrder("shop/a/2026-02-28|1|insert", "crm/a/2026-03-01|1|delete");
  }

  private void awaitSome() {
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(5))
        .until(() -> job.db.count("t") > 0);
  }

  /** Rows with enough padding that readers share them. */
  private byte[] file(int from, int to, String columns) throws Exception {
    Path file = job.folder().resolve("made.parquet");
    DuckDb.run(
        "COPY (SELECT %s, sha256(n::text) AS pad FROM range(%s, %s) r(n)) TO '%s' (ROW_GROUP_SIZE 4096, COMPRESSION uncompressed)"
            .formatted(columns, from, to, file));
    return Files.readAllBytes(file);
  }

  private void feed(String name, byte[] content) throws Exception {
    Path in = Files.createDirectories(job.folder().resolve("in"));
    Files.move(Files.write(in.resolve(".draft"), content), in.resolve(name));
  }
}
