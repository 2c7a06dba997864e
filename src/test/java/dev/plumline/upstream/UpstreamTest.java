package dev.plumline.upstream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.db.Waits;
import dev.plumline.jobfile.JobFile;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceTable;
import dev.plumline.testing.MariaDb;
import dev.plumline.testing.Postgres;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class UpstreamTest {
  @RegisterExtension final Postgres db = new Postgres();

  private JobSpec job(String upstream) {
    return job("debezium-json", upstream);
  }

  private JobSpec job(String format, String upstream) {
    String yaml = "source: {path: in, format: %s}\ntables: [{name: t}]\ntarget:\n%supstream:\n%s";
    return JobFile.parse(
            yaml.formatted(format, db.targetYaml(), upstream), "/job.yaml", Map.of(), Map.of())
        .job();
  }

  private static SourceTable table(String database, String schema, String name) {
    return new SourceTable("topic", database, schema, name);
  }

  private static List<String> fields(UpstreamTable table) {
    return table.shape().fields().stream()
        .map(field -> field.name() + " " + field.type() + (field.nullable() ? "" : "!"))
        .toList();
  }

  @Test
  void postgresDescribesBaseTypesAndTheKeyInItsOrder() {
    db.execute(
        """
        CREATE SCHEMA "Shop"; CREATE TYPE "Shop".date AS ENUM ('a'); CREATE TYPE pair AS (a int);
        CREATE DOMAIN code AS varchar(5); CREATE DOMAIN sku AS code; CREATE DOMAIN codes AS char(2)[];
        CREATE TABLE "Shop"."It'ems" (gone int, no serial, "Zone" sku, kind "Shop".date NOT NULL,
          kinds "Shop".date[], many codes, p pair, n numeric(8,2)[], at timestamptz(3), b bit(3), v varchar,
          span interval day to second(2), PRIMARY KEY ("Zone", no));
        ALTER TABLE "Shop"."It'ems" DROP gone""");
    try (Upstream upstream = Upstream.open(job(db.targetYaml()))) {
      UpstreamTable items = upstream.describe(table("any", "Shop", "It'ems"));
      assertThat(fields(items))
          .containsExactly(
              "no integer!",
              "Zone character varying(5)!",
              "kind text!",
              "kinds text[]",
              "many character(2)[]",
              "p text",
              "n numeric(8,2)[]",
              "at timestamp(3) with time zone",
              "b bit(3)",
              "v text",
              "span interval");
      assertThat(items.shape().key()).containsExactly("Zone", "no");
      assertThat(items.shape().origin()).isEqualTo(SourceShape.Origin.UPSTREAM);
      assertThat(db.rows("SELECT " + String.join(", ", items.selected()) + " FROM " + items.from()))
          .isEmpty();
    }
  }

  @Test
  void recordFindsItsTableByAsMuchOfItsNameAsItGives() {
    db.execute(
        """
        CREATE SCHEMA a; CREATE SCHEMA b; CREATE SCHEMA plumline; CREATE TABLE plumline.ledger (x int);
        CREATE TABLE a.t (x int); CREATE TABLE a."T" (y int); CREATE TABLE b.t (z int); CREATE TABLE b.u (w int);
        CREATE VIEW a.v AS SELECT 1""");
    try (Upstream upstream = Upstream.open(job(db.targetYaml()))) {
      assertThat(upstream.tables())
          .map(table -> table.schema() + "." + table.table())
          .containsExactly("a.T", "a.t", "b.t", "b.u");
      assertThat(fields(upstream.describe(table(null, "a", "T")))).containsExactly("y integer");
      assertThat(fields(upstream.describe(table(null, "B", "T")))).containsExactly("z integer");
      assertThat(fields(upstream.describe(table("b", null, "t")))).containsExactly("z integer");
      assertThat(fields(upstream.describe(table(null, null, "u")))).containsExactly("w integer");
      for (String unknown : List.of("t", "dropped", "v", "%", "a\0b", "", "x".repeat(1000))) {
        assertThat(upstream.describe(table(null, null, unknown))).as(unknown).isNull();
        assertThat(upstream.describe(table(null, unknown, "u"))).as(unknown).isNull();
      }
    }
  }

  @Test
  void partitionHasItsRootAndAChildThatOnlyInheritsIsItsOwn() {
    boolean declarative = db.server().version() >= 100000;
    db.execute(
        declarative
            ? """
            CREATE TABLE t (a int, b int) PARTITION BY LIST (b);
            CREATE TABLE mid PARTITION OF t FOR VALUES IN (1) PARTITION BY LIST (a);
            CREATE TABLE t_1_prt_leaf PARTITION OF mid DEFAULT"""
            : "CREATE TABLE t (a int, b int) PARTITION BY LIST (b) (PARTITION leaf VALUES (1))");
    db.execute("CREATE TABLE parent (a int); CREATE TABLE child () INHERITS (parent)");
    try (Upstream upstream = Upstream.open(job(db.targetYaml()))) {
      assertThat(upstream.tables()).map(SourceTable::table).containsExactly("child", "parent", "t");
      assertThat(upstream.root(table("shop", "public", "t_1_prt_leaf")))
          .isEqualTo(table("shop", "public", "t"));
      for (String own : List.of("t", "child", "dropped")) {
        assertThat(upstream.root(table("shop", "public", own)))
            .isEqualTo(table("shop", "public", own));
      }
      assertThat(upstream.describe(table(null, null, "parent")).from()).startsWith("ONLY ");
      assertThat(upstream.describe(table(null, null, "t")).from()).doesNotContain("ONLY");
    }
  }

  @Test
  void nameThatTheEncodingLacksIsNoTable() {
    String latin = db.rows("SELECT current_database()").get(0) + "_latin";
    db.execute(
        "CREATE DATABASE "
            + latin
            + " ENCODING 'LATIN1' LC_COLLATE 'C' LC_CTYPE 'C' TEMPLATE template0");
    try (Upstream upstream =
        Upstream.open(job(db.targetYaml().replace(db.url(), db.url() + "_latin")))) {
      assertThat(upstream.describe(table(null, "public", "合"))).isNull();
    } finally {
      db.execute("DROP DATABASE " + latin);
    }
  }

  @Test
  void connectionsCannotWrite() throws Exception {
    try (Upstream upstream = Upstream.open(job(db.targetYaml()));
        Connection connection = upstream.database().connect()) {
      assertThatThrownBy(() -> connection.createStatement().execute("CREATE TABLE t (a int)"))
          .hasMessageContaining("read-only");
    }
  }

  @Test
  void wrongUpstreamIsNamedWithoutItsPassword() {
    String missing =
        "  url: '%s_none?password=hush-hush'\n  username: %s".formatted(db.url(), db.username());
    assertThatThrownBy(() -> Upstream.open(job(missing)))
        .isInstanceOf(SetupException.class)
        .hasMessageContainingAll("Cannot read upstream", "_none", "upstream.url")
        .hasMessageNotContaining("hush");
    assertThatThrownBy(() -> Upstream.open(job("  url: jdbc:sqlserver://127.0.0.1;password=hush")))
        .hasMessage(
            "upstream.url: there is no JDBC driver for jdbc:sqlserver://127.0.0.1. Put mssql-jdbc-VERSION.jar in lib/");
    assertThatThrownBy(() -> job("  username: me")).hasMessageContaining("url");
  }

  @Test
  void runningJobWaitsWhileUpstreamIsAway() throws Exception {
    db.execute("CREATE TABLE t (a int)");
    String role = db.rows("SELECT current_database()").get(0) + "_reader";
    db.execute("CREATE ROLE " + role + " LOGIN PASSWORD 'reader'");
    Queue<String> told = new ConcurrentLinkedQueue<>();
    Waits.showOn(told::add);
    try (Upstream upstream =
        Upstream.waiting(
            job("  {url: '%s', username: %s, password: reader}".formatted(db.url(), role)))) {
      assertThat(upstream.tables()).hasSize(1);
      db.execute("ALTER ROLE " + role + " CONNECTION LIMIT 0");
      db.execute(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '" + role + "'");
      await().until(() -> db.count("pg_stat_activity WHERE usename = '" + role + "'") == 0);

      CompletableFuture<List<SourceTable>> tables = CompletableFuture.supplyAsync(upstream::tables);
      await()
          .until(() -> told.stream().anyMatch(line -> line.startsWith("Waiting for upstream at")));
      db.execute("ALTER ROLE " + role + " CONNECTION LIMIT -1");
      assertThat(tables.get(1, TimeUnit.MINUTES)).hasSize(1);
    } finally {
      Waits.showOn(line -> {});
      db.execute("DROP ROLE " + role);
    }
  }

  @Test
  void mariaDbDescribesItsTablesThroughEitherDriver(@TempDir Path directory) throws Exception {
    try (MariaDb maria = new MariaDb(directory)) {
      maria.execute(
          """
          CREATE TABLE `It``ems` (no int unsigned, zone char(2), flag boolean NOT NULL, at datetime,
            seen timestamp(3) NULL, size enum('a)', 'b unsigned'), n decimal(6,2), PRIMARY KEY (zone, no))""");
      maria.execute("CREATE DATABASE other");
      maria.execute("CREATE TABLE other.t (a int)");
      for (String scheme : List.of("mariadb", "mysql")) {
        try (Upstream upstream =
                Upstream.open(job("  url: " + maria.url(scheme) + "\n  username: root"));
            Connection connection = upstream.database().connect()) {
          assertThat(upstream.tables()).map(SourceTable::name).containsExactly("db.It`ems");
          UpstreamTable items = upstream.describe(table("db", null, "It`ems"));
          assertThat(fields(items))
              .containsExactly(
                  "no bigint!",
                  "zone character varying(2)!",
                  "flag smallint!",
                  "at timestamp(0) without time zone",
                  "seen timestamp(3) with time zone",
                  "size text",
                  "n numeric(6,2)");
          assertThat(items.shape().key()).containsExactly("zone", "no");
          assertThat(upstream.describe(table("db", null, "😀"))).isNull();
          assertThat(upstream.describe(table("other", null, "T")).shape().key()).isEmpty();
          assertThatThrownBy(
                  () -> connection.createStatement().execute("DELETE FROM " + items.from()))
              .hasMessageMatching("(?is).*read.only.*");
        }
      }
      maria.execute(
          "CREATE TABLE m (s set('a', 'b\"'), p point); INSERT INTO m VALUES (3, point(1, 2))");
      try (Upstream upstream =
              Upstream.open(job("maxwell-json", "  url: " + maria.url("mariadb")));
          Connection connection = upstream.database().connect()) {
        UpstreamTable table = upstream.describe(table("db", null, "m"));
        assertThat(fields(table)).containsExactly("s text", "p text");
        ResultSet row =
            connection
                .createStatement()
                .executeQuery(
                    "SELECT concat(%s) FROM m".formatted(String.join(", ", table.selected())));
        row.next();
        assertThat(row.getString(1))
            .as("as Maxwell writes them")
            .isEqualTo("[\"a\",\"b\\\"\"]POINT(1 2)");
      }
    }
  }

  @Test
  void anyOtherDatabaseIsDescribedByItsDriver() throws Exception {
    String url = "jdbc:h2:mem:upstream";
    try (Connection connection = DriverManager.getConnection(url, "sa", "")) {
      connection
          .createStatement()
          .execute(
              """
              CREATE TABLE a_b (x int, y varchar(9), z numeric(7,1), at timestamp(9) with time zone,
                PRIMARY KEY (y, x));
              CREATE TABLE axb (other int)""");
      try (Upstream upstream = Upstream.open(job("  url: " + url + "\n  username: sa"))) {
        assertThat(upstream.tables())
            .map(SourceTable::table)
            .containsExactlyInAnyOrder("A_B", "AXB");
        UpstreamTable table = upstream.describe(table(null, "public", "a_b"));
        assertThat(fields(table))
            .containsExactly(
                "X integer!",
                "Y character varying(9)!",
                "Z numeric(7,1)",
                "AT timestamp(6) with time zone");
        assertThat(table.shape().key()).containsExactly("Y", "X");
      }
    }
  }
}
