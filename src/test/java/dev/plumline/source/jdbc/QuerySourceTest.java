package dev.plumline.source.jdbc;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.db.Session;
import dev.plumline.message.Message;
import dev.plumline.schema.Column;
import dev.plumline.schema.TypeCatalog;
import dev.plumline.source.Connector;
import dev.plumline.source.SourceRun;
import dev.plumline.testing.MariaDb;
import dev.plumline.testing.Postgres;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TimeZone;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QuerySourceTest {
  @RegisterExtension final Postgres db = new Postgres();
  private final TimeZone jvmZone = TimeZone.getDefault();

  /** 2024-03-10 02:30 does not exist in this zone, so a value that passes through it changes. */
  @BeforeEach
  void moveTheJvm() {
    TimeZone.setDefault(TimeZone.getTimeZone("America/New_York"));
  }

  @AfterEach
  void moveTheJvmBack() {
    TimeZone.setDefault(jvmZone);
  }

  private JobSpec job(String settings) {
    return SourceRun.job(
        "type: jdbc, url: '%s', username: '%s', password: '%s', %s"
            .formatted(db.url(), db.username(), db.password(), settings));
  }

  private List<String> columns(JobSpec job) {
    return types(job).stream().map(column -> column.name() + " " + column.type().name()).toList();
  }

  private List<Column> types(JobSpec job) {
    try (Session session = db.session()) {
      return Connector.of(job).queryColumns(job, new TypeCatalog(session));
    }
  }

  @Test
  void postgresValuesAreTheServersOwnText() throws Exception {
    db.execute(
        """
        CREATE TABLE s (id serial, t timestamp, z timestamptz, n numeric, b bytea, a int[], i interval, o boolean, x text);
        INSERT INTO s VALUES (1, '2024-03-10 02:30:00.000001', '2024-01-01 00:00Z', 1e-20, 'ab', '{1,NULL}', '1 mon -1 s', true, NULL)""");
    JobSpec job = job("table: s, time-zone: '+08:00'");

    SourceRun run = SourceRun.load(job, 2);

    assertThat(run.rows())
        .containsExactly(
            "1|2024-03-10 02:30:00.000001|2024-01-01 08:00:00+08|0.00000000000000000001|\\x6162|{1,NULL}|1 mon -00:00:01|t|null");
    assertThat(run.all(Message.Fields.class).get(0).place().origin()).hasToString("query:1");
    assertThat(run.all(Message.End.class)).hasSize(2);
    assertThat(columns(job))
        .containsExactly(
            "id int4",
            "t timestamp",
            "z timestamptz",
            "n numeric",
            "b bytea",
            "a _int4",
            "i interval",
            "o bool",
            "x text");
  }

  @Test
  void decimalKeepsTheDigitsThatAllQueriesGiveIt() {
    String query = "'SELECT 1::numeric(9,2) a, 1::numeric(9,%s) b, 1.5 c, NULL::numeric(4,1)[] d'";
    JobSpec job = job("query: [%s, %s]".formatted(query.formatted(2), query.formatted(3)));
    assertThat(types(job))
        .extracting(column -> column.type().declared())
        .containsExactly("numeric(9,2)", "numeric", "numeric", "numeric(4,1)[]");
  }

  @Test
  void splitQueriesGiveEachRowOnce() throws Exception {
    db.execute(
        """
        CREATE TABLE s AS SELECT (i * 3074457345618258::bigint) AS "Key" FROM generate_series(-3000, 3000) i;
        INSERT INTO s VALUES (NULL), (NULL), (-9223372036854775808), (9223372036854775807)""");

    SourceRun run =
        SourceRun.load(
            job(
                "split-by: key, positional: true, query: ['TABLE s; ', 'SELECT * FROM s WHERE false -- none', 'SELECT 7 AS key']"),
            3);

    assertThat(run.rows().stream().sorted().toList())
        .isEqualTo(db.rows("TABLE s UNION ALL SELECT 7").stream().sorted().toList());
    List<Message.Fields> rows = run.all(Message.Fields.class);
    assertThat(rows)
        .allMatch(row -> row.names().isEmpty())
        .map(row -> row.place().origin())
        .doesNotHaveDuplicates();
    assertThat(rows.stream().map(row -> row.place().file()).distinct()).hasSize(7);
  }

  @Test
  void exactlyOnePartTakesAnyValue() {
    Random random = new Random(5);
    for (int round = 0; round < 30; round++) {
      int least = random.nextInt(20) - 10;
      List<String> conditions =
          QueryParts.conditions(
              "v",
              BigInteger.valueOf(least),
              BigInteger.valueOf(least + random.nextInt(12)),
              1 + random.nextInt(8));
      String holding =
          conditions.stream().map("coalesce(%s, false)::int"::formatted).collect(joining(" + "));
      assertThat(
              db.rows(
                  "SELECT DISTINCT "
                      + holding
                      + " FROM (SELECT generate_series(-30, 30) v UNION ALL SELECT NULL) t"))
          .containsExactly("1");
    }
  }

  @Test
  void rowsAreStreamedAndALostConnectionFailsTheRun() throws Exception {
    try (SourceRun run =
        new SourceRun(job("query: 'SELECT generate_series(1, 2000000000)'"), 1, null, true)) {
      run.awaitMessages(1);
      db.execute(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'plumline source' AND datname = current_database()");

      assertThat(run.failure()).startsWith("The query on " + db.url() + " failed");
      assertThat(run.all(Message.End.class)).isEmpty();
    }
  }

  @Test
  void checkNamesWhatIsWrong() {
    Map<String, String> faults =
        Map.of(
            "table: absent", "\"absent\" does not exist",
            "query: 'SELECT 1 a, 2 a'", "two columns named a",
            "query: 'SET x.y = 1'", "gives rows",
            "query: 'SELECT ?::int'", "parameter",
            "query: ['SELECT 1', 'SELECT 1 a, 2 b']", "this one gives 2",
            "query: 'SELECT now() a', split-by: a", "column a is timestamptz",
            "query: 'SELECT 1 a', split-by: b", "no column b");
    faults.forEach(
        (settings, words) ->
            assertThatThrownBy(() -> SourceRun.check(job(settings)))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining(words));
    assertThatThrownBy(
            () ->
                SourceRun.check(
                    SourceRun.job(
                        "type: jdbc, table: t, url: 'jdbc:sqlserver://127.0.0.1;password=hidden'")))
        .hasMessageContainingAll("mssql-jdbc", "lib/")
        .hasMessageNotContaining("hidden");
  }

  @ParameterizedTest
  @ValueSource(strings = {"mariadb", "mysql"})
  void mariaDbValuesAreExact(String driver, @TempDir Path directory) throws Exception {
    // A column's type, a value, the text that it becomes, and its type in an export.
    List<String[]> types =
        """
        bigint unsigned|18446744073709551615|18446744073709551615|numeric
        int unsigned|4294967295|4294967295|int8
        smallint unsigned|65535|65535|int4
        tinyint unsigned|255|255|int2
        tinyint(1)|-7|-7|int2
        year|2155|2155|int2
        decimal(65,30)|1e-30|0.000000000000000000000000000001|numeric
        float|16777216|1.6777216E7|float4
        double|0.30000000000000004|0.30000000000000004|float8
        bit(1)|1|1|varbit
        bit(10)|5|0000000101|varbit
        varbinary(4)|x'00ff'|\\x00ff|bytea
        blob|x'80'|\\x80|bytea
        text|'合 😀'|合 😀|text
        enum('a','b')|'b'|b|text
        date|'1000-01-01'|1000-01-01|date
        date|'0000-00-00'|null|date
        datetime(3)|'2024-01-01 00:00:00.005'|2024-01-01 00:00:00.005|timestamp
        timestamp null|'0000-00-00'|null|timestamptz
        time(3)|'12:00:00.005'|12:00:00.005|interval
        datetime(6)|'2024-03-10 02:30:00.000001'|2024-03-10 02:30:00.000001|timestamp
        datetime(6)|'1582-10-10 00:00:00.100001'|1582-10-10 00:00:00.100001|timestamp
        datetime|'0000-00-00'|null|timestamp
        timestamp(6) null|'2024-03-10 07:30:00.999999'|2024-03-10 02:30:00.999999+00|timestamptz
        time(6)|'-838:59:58.000001'|-838:59:58.000001|interval
        time(6)|'-00:00:01.000001'|-00:00:01.000001|interval
        decimal(5,2) unsigned|999.99|999.99|numeric"""
            .lines()
            .map(line -> line.split("\\|", -1))
            .toList();
    try (MariaDb maria = new MariaDb(directory)) {
      maria.execute(
          IntStream.range(0, types.size())
              .mapToObj(i -> "c" + i + " " + types.get(i)[0])
              .collect(joining(", ", "CREATE TABLE s (", ")")));
      maria.execute(
          types.stream()
              .map(type -> type[1])
              .collect(joining(", ", "INSERT INTO s VALUES (", ")")));
      maria.execute("INSERT INTO s () VALUES ()");
      maria.execute("INSERT INTO s (c0) VALUES (0)");
      maria.execute("INSERT INTO s (c15) VALUES ('2024-02-00')");
      maria.execute("INSERT INTO s (c17) VALUES ('2024-00-01 10:00:00')");
      JobSpec job =
          SourceRun.job(
              "type: jdbc, username: root, table: s, split-by: c0, url: '"
                  + maria.url(driver)
                  + "'");

      SourceRun run = SourceRun.load(job, 2);

      assertThat(run.all(Message.Unreadable.class))
          .hasSize(2)
          .allMatch(row -> row.reason().matches("column c1[57] cannot be read.*"));
      assertThat(run.rows())
          .containsExactlyInAnyOrder(
              types.stream().map(type -> type[2]).collect(joining("|")),
              "null" + "|null".repeat(types.size() - 1),
              "0" + "|null".repeat(types.size() - 1));
      assertThat(columns(job))
          .isEqualTo(
              IntStream.range(0, types.size())
                  .mapToObj(i -> "c" + i + " " + types.get(i)[3])
                  .toList());
      assertThat(types(job))
          .extracting(column -> column.type().declared())
          .contains("numeric(20,0)", "numeric(65,30)", "numeric(5,2)");

      JobSpec endless =
          SourceRun.job(
              "type: jdbc, username: root, table: seq_1_to_9000000000, url: '"
                  + maria.url(driver)
                  + "'");
      try (SourceRun streamed = new SourceRun(endless, 1, null, true)) {
        streamed.awaitMessages(100);
        assertThat(streamed.rows()).startsWith("1", "2");
      }
    }
  }

  @Test
  void otherDatabasesAreReadByJdbcType() throws Exception {
    String query =
        """
        SELECT TIMESTAMP '2024-03-10 02:30:00.000001', TIMESTAMP WITH TIME ZONE '2024-01-01 00:00:00+05:30', \
        DATE '1000-01-01', TIME '23:59:59.5', TRUE, CAST(NULL AS BOOLEAN), X'00ff', CAST(1e-10 AS NUMERIC(20, 10))""";

    assertThat(
            SourceRun.load(
                    SourceRun.job("type: jdbc, url: 'jdbc:h2:mem:', query: \"" + query + "\""), 1)
                .rows())
        .containsExactly(
            "2024-03-10 02:30:00.000001|2024-01-01T00:00:00+05:30|1000-01-01|23:59:59.5|1|null|\\x00ff|0.0000000001");
  }
}
