package dev.plumline.jobfile.datax;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.JobSpec;
import dev.plumline.config.Login;
import dev.plumline.config.Secret;
import dev.plumline.config.SetupException;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.SourceSpec.SessionZone;
import dev.plumline.config.TableSpec;
import dev.plumline.jobfile.JobFile;
import dev.plumline.source.jdbc.JdbcInput;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DataxJobTest {
  private static final Map<String, String> ENVIRONMENT =
      Map.of(
          "PW",
          "hunter2",
          "TARGET_PASSWORD",
          "hunter2",
          "PG",
          "postgres://h/db",
          "DSN",
          "tcp(m:3306)/shop");
  private static final String FILE = "{`name`: `txtfilereader`, `parameter`: {`path`: `in.txt`}}";
  private static final String CONNECTION =
      "`connection`: [{`jdbcUrl`: `jdbc:postgresql://h/db`, `table`: [`t`]}]";
  private static final String ALL_COLUMNS = "`column`: [`*`], " + CONNECTION;

  /** Backticks stand for double quotes. */
  private static JobFile parse(String json) {
    return JobFile.parse(
        json.replace('`', '"'),
        "/jobs/load.json",
        Map.of("day", "2026-01-31", "n", "3"),
        ENVIRONMENT);
  }

  private static String job(String setting, String reader, String writer) {
    return "{`job`: {`setting`: {%s}, `content`: [{`reader`: %s, `writer`: {`name`: `postgresqlwriter`, `parameter`: {%s}}}]}}"
        .formatted(setting, reader, writer);
  }

  /** The job, after checking that its translation is the same job. */
  private static JobSpec translate(String json) {
    JobFile file = parse(json);
    assertThat(
            JobFile.parse(
                    file.translation().orElseThrow(),
                    "/elsewhere/other.yaml",
                    Map.of(),
                    ENVIRONMENT)
                .job())
        .isEqualTo(file.job());
    return file.job();
  }

  @Test
  void translatesTheExample() {
    JobFile file =
        JobFile.read("examples/datax/job.json", Map.of("depot", "south", "url", "embedded"));
    assertThat(file.translation().orElseThrow().replace(System.getProperty("user.dir"), ""))
        .isEqualTo(
            """
        name: job
        source:
          type: file
          format: csv
          path:
            - /examples/datax/stock.txt
          csv:
            delimiter: '|'
            header: false
            null-text: \\N
            skip-rows: 1
            pick:
              - 0
              - 2
              - 3
        target:
          url: embedded
          pre-sql:
            - DELETE FROM stock WHERE depot = 'south'
        errors:
          limit: 0
        flink:
          parallelism.default: 2
        tables:
          - name: stock
            mode: copy
            nulls: overwrite
            columns:
              - sku
              - on_hand
              - counted_on
            set:
              depot: '''south'''
            date-formats:
              counted_on: dd/MM/yyyy
        """);
  }

  @Test
  void fillsInVariablesAndKeepsPasswordsAsReferences() {
    JobSpec job =
        translate(
            job(
                "`speed`: {`channel`: ${n}, `byte`: -1}, `errorLimit`: {`percentage`: 0.02}",
                FILE,
                ALL_COLUMNS
                    + ", `password`: `${PW}`, `postSql`: [`DO $x$ $day ${day} @table $x$`], `batchByteSize`: 1024"));
    assertThat(job.flink()).isEqualTo(Map.of("parallelism.default", Secret.literal("3")));
    assertThat(job.errors()).isEqualTo(new JobSpec.ErrorLimit(null, 0.02, Duration.ofHours(1)));
    assertThat(job.target().postSql()).containsExactly("DO $x$ 2026-01-31 2026-01-31 t $x$");
    assertThat(job.target().login().password()).isEqualTo(new Secret("${PW}", true));
    assertThat(job.batch().bytes()).isEqualTo(1024);
  }

  @ParameterizedTest
  @CsvSource({
    "hunter2, jdbc:postgresql://h/db",
    "${X:-hunter2}, jdbc:postgresql://h/db?password=hunter2",
    "${PW}, postgres://u:hunter2@h/db"
  })
  void theTranslationHoldsNoPassword(String password, String url) {
    JobFile file =
        parse(
            job(
                "",
                FILE,
                "`column`: `*`, `table`: `t`, `password`: `%s`, `jdbcUrl`: `%s`"
                    .formatted(password, url)));
    assertThat(file.job().target().login().url().reveal()).isEqualTo(url);
    assertThat(file.translation().orElseThrow()).doesNotContain("hunter2").contains("is not shown");
  }

  @Test
  void variableWithoutBracesMayEndAnObject() {
    assertThat(translate(job("`speed`: {`channel`: $n}", FILE, ALL_COLUMNS)).flink())
        .isEqualTo(Map.of("parallelism.default", Secret.literal("3")));
  }

  @Test
  void constantsStayText() {
    JobSpec job =
        translate(
            job(
                "",
                """
        {`name`: `txtfilereader`, `parameter`: {`path`: `a`, `nullFormat`: `\\\\N`, `fieldDelimiter`: `\\u0001`, `column`: [
          {`value`: `it's \\\\`}, {`index`: 4}, {`value`: `\\\\N`}, {`type`: `date`, `value`: `03/02/2001 13`, `format`: `dd/MM/YYYY hh`}]}}
        """,
                "`column`: [`A`, `\\`B\\``, `c`, `d`, `cast(1 as int) AS e`], " + CONNECTION));
    assertThat(job.source().csv())
        .isEqualTo(new SourceSpec.Csv("\u0001", null, null, false, "\\N", false, 0, List.of(4)));
    assertThat(job.tables().get(0).columns()).containsExactly("B");
    assertThat(job.tables().get(0).set())
        .isEqualTo(
            Map.of(
                "a",
                "E'it''s \\\\'",
                "c",
                "NULL",
                "d",
                "'2001-02-03T13:00'",
                "e",
                "cast(1 as int)"));
  }

  @Test
  void translatesTheCloudForm() {
    JobSpec job =
        translate(
            """
        {`type`: `job`, `traceId`: `nightly`, `version`: `1.0`, `configuration`: {
          `reader`: {`plugin`: `MySQL`, `parameter`: {`jdbcUrl`: `jdbc:mysql://m/s`, `instanceName`: `x`,
            `table`: `t_[09-10], u`, `column`: [`id`, `'a'`], `where`: `id < 3;`, `splitPk`: `id`}},
          `writer`: {`plugin`: `adbpg`, `parameter`: {`host`: `h`, `port`: 5432, `database`: `db`, `schema`: `s`, `table`: `t`, `column`: [`*`]}}}}
        """);
    assertThat(job.traceId()).isEqualTo("nightly");
    assertThat(job.source().input())
        .isEqualTo(
            new JdbcInput(
                new Login(Secret.literal("jdbc:mysql://m/s"), null, null),
                List.of(
                    "SELECT id, 'a' FROM t_09 WHERE id < 3",
                    "SELECT id, 'a' FROM t_10 WHERE id < 3",
                    "SELECT id, 'a' FROM u WHERE id < 3"),
                "id",
                true,
                SessionZone.SERVER));
    assertThat(job.target().login().url().reveal()).isEqualTo("jdbc:postgresql://h:5432/db");
    assertThat(job.tables().get(0).name()).isEqualTo("s.t");
  }

  @Test
  void emptyAsNullIsRefusedOnlyWhereItWouldCoverText() {
    String job = job("", FILE, ALL_COLUMNS + ", `emptyAsNull`: true");

    assertThat(parse(job).translation().orElseThrow()).contains("emptyAsNull has no effect");
    assertThatThrownBy(() -> parse(job.replace("postgresqlwriter", "adbpgwriter")))
        .hasMessageContaining("emptyAsNull: cannot be honoured");
  }

  @Test
  void rateIsRefusedUnlessThrottlingIsOff() {
    String throttled = job("`speed`: {`mbps`: `12`}", FILE, ALL_COLUMNS);

    assertThatThrownBy(() -> parse(throttled)).hasMessageContaining("mbps: cannot be honoured");
    assertThat(parse(throttled.replace("`mbps`", "`throttle`: false, `mbps`")).translation())
        .hasValueSatisfying(yaml -> assertThat(yaml).contains("mbps has no effect"));
  }

  @Test
  void translatesGoEtl() {
    JobFile file = parse(job("`pool`: {`maxOpenConns`: 8}", FILE, ALL_COLUMNS));
    assertThat(file.translation().orElseThrow()).startsWith("# job.setting.pool has no effect");
    JobSpec job =
        translate(
            job(
                "",
                "{`name`: `csvreader`, `parameter`: {`path`: [`a`], `startRow`: 3, `column`: [{`index`: `2`, `type`: `time`, `format`: `dd.MM.yyyy`}]}}",
                """
        `column`: [`id`, `day`], `writeMode`: `upsert`, `upsertSql`: `on conflict (id) do update set day = EXCLUDED.day`,
        `batchSize`: 10, `batchTimeout`: `1m1.5s`, `preSQL`: [`TRUNCATE @table`],
        `connection`: {`url`: `${PG}?connect_timeout=2&readTimeout=1500ms&writeTimeout=1s`, `table`: {`schema`: `s`, `name`: `T`}}
        """));
    assertThat(job.source().csv())
        .isEqualTo(new SourceSpec.Csv(",", null, null, false, "", false, 2, List.of()));
    assertThat(job.target().login().url())
        .isEqualTo(new Secret("${PG}?socketTimeout=2&connectTimeout=2", true));
    assertThat(job.target().preSql()).containsExactly("TRUNCATE \"s\".\"T\"");
    assertThat(job.batch()).isEqualTo(new JobSpec.Batch(10, 64 << 20, Duration.ofMillis(61_500)));
    TableSpec table = job.tables().get(0);
    assertThat(table.mode()).isEqualTo(TableSpec.Mode.MERGE);
    assertThat(table.key()).containsExactly("id");
    assertThat(table.dateFormats()).isEqualTo(Map.of("day", "dd.MM.yyyy"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      mysql     | tcp(m:3306)/shop?parseTime=false&readTimeout=2s | jdbc:mysql://m:3306/shop?socketTimeout=2000 | `d`.`t`
      mysql     | ${DSN}                                          | jdbc:mysql://m:3306/shop | `d`.`t`
      sqlserver | sqlserver://h:1433?database=d&encrypt=disable   | jdbc:sqlserver://h:1433;databaseName=d;encrypt=false | [d].[s].[t]
      oracle    | connectString=\\"h:1521/xe\\" heterogeneousPool=false | jdbc:oracle:thin:@h:1521/xe | "s"."t"
      postgres  | postgres://h/d?sslmode=disable                  | postgres://h/d?sslmode=disable | "s"."t"
      """)
  void rewritesGoUrlsForJdbc(String plugin, String url, String jdbc, String table) {
    String reader =
        "{`name`: `%sreader`, `parameter`: {`column`: [`*`], `connection`: {`url`: `%s`, `table`: {`db`: `d`, `schema`: `s`, `name`: `t`}}}}"
            .formatted(plugin, url);
    assertThat(translate(job("", reader, ALL_COLUMNS)).source().input())
        .isEqualTo(
            new JdbcInput(
                new Login(Secret.literal(jdbc), null, null),
                List.of("SELECT * FROM " + table),
                null,
                true,
                plugin.equals("mysql") ? SessionZone.SERVER : SessionZone.UTC));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      `setting`: {}    | `setting`: {`speed`: {`byte`: 1024}}  | job.setting.speed.byte: cannot be honoured
      `setting`: {}    | `setting`: {`errorLimit`: {`percentage`: 5}} | errorLimit.percentage: "5" is not a fraction
      `reader`:        | `transformer`: [{`name`: `x`}], `reader`: | transformer: cannot be honoured
      txtfilereader    | hdfsreader                            | "hdfsreader" is not a reader
      postgresqlwriter | mysqlwriter                           | "mysqlwriter" is not a writer
      `in.txt`         | `in.txt`, `compress`: `zip`           | compress: cannot be honoured
      `in.txt`         | `in.txt`, `skipHeaders`: true         | did you mean skipHeader?
      `in.txt`         | `in.txt`, `column`: [{`value`: `a`}]  | needs the name of its column
      `in.txt`         | `in.txt`, `column`: [{`index`: 0, `format`: `dd/MM/yy`}, {`index`: 1, `format`: `MM/dd/yy`}] | needs the name of its column
      `in.txt`         | `in.txt`, `column`: [{`index`: 0, `format`: `dd/MM/yy`}, {`index`: 1, `format`: `M/d/yy`}] | needs the name of its column
      [`t`]            | [`t`, `u`]                            | name one table
      `jdbcUrl`        | `instanceName`                        | instanceName: cannot be honoured
      jdbc:postgresql://h/db | postgres://h/db?binary_parameters=yes | the parameter binary_parameters
      [`*`]            | [`id`, `now()`]                       | adding AS COLUMN
      [`*`]            | [`*`], `batchSize`: 0                 | writer.parameter.batchSize: "0" is not
      [`*`]            | [`*`], `batchTimeout`: `5`            | batchTimeout: has a duration
      [`*`]            | [`*`], `writeMode`: `replace`         | "replace" is not one of
      [`*`]            | [`a`, `b`, `c`], `writeMode`: `upsert`, `upsertSql`: `on conflict (a) do update set b = excluded.b` | upsertSql: cannot be honoured
      """)
  void namesWhatItCannotHonour(String valid, String wrong, String message) {
    assertThatThrownBy(() -> parse(job("", FILE, ALL_COLUMNS).replace(valid, wrong)))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining(message);
  }
}
