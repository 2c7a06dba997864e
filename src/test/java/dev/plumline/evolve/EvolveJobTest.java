package dev.plumline.evolve;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.plumline.config.SetupException;
import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import dev.plumline.testing.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole runs and checks that make their own tables. */
class EvolveJobTest {
  private static final String DEBEZIUM = Job.FILES.replace("json", "debezium-json");
  private static final String MIRROR = "tables: [{name: '{schema}.*', key: id, evolve: true}]";

  @RegisterExtension final Job job = new Job();
  @RegisterExtension final Postgres source = new Postgres();

  private static String created(String schema, String table, String row) {
    return "{'op':'c','source':{'db':'db','schema':'%s','table':'%s'},'after':%s}"
        .formatted(schema, table, row);
  }

  private void write(String name, String text) throws IOException {
    Files.writeString(job.folder().resolve("in").resolve(name), text);
  }

  private String columns(String table) {
    return String.join(
        ", ",
        job.db.rows(
            "SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '%s'::regclass AND attnum > 0 ORDER BY attnum"
                .formatted(table)));
  }

  private List<String> warnings() throws Exception {
    return job.status().tables().stream()
        .flatMap(table -> table.totals().warnings().stream())
        .toList();
  }

  private String check() throws IOException {
    return job.check(Job.AFRESH);
  }

  @Test
  void folderOfCsvBecomesTables() throws Exception {
    job.define(
        "source: {path: in, format: csv}\ntables: [{name: raw.*, mode: copy, evolve: true}]");
    write("PEOPLE.csv", "ID;Full name;zip\n1;Ann, Jr.;01234\n");
    write("sales.2025.csv", "day, amount\n2025-12-31, 1.50\n");
    write("sales.2026.csv", "amount,day,note\n2,2026-01-01,new\n");

    assertThat(check())
        .contains(
            "CREATE SCHEMA \"raw\";",
            "CREATE TABLE \"raw\".\"sales\" (\"day\" text, \"amount\" text, \"note\" text)");
    assertThat(job.db.count("pg_namespace WHERE nspname = 'raw'")).isZero();
    job.parallelism(2).run();

    assertThat(columns("raw.people")).isEqualTo("id text, Full name text, zip text");
    assertThat(job.db.rows("SELECT * FROM raw.people")).containsExactly("1|Ann, Jr.|01234");
    assertThat(job.db.rows("SELECT day, amount, note FROM raw.sales"))
        .containsExactlyInAnyOrder("2025-12-31|1.50|null", "2026-01-01|2|new");
    assertThat(check()).contains("No DDL is foreseen.");
  }

  @Test
  void csvHeaderIsFoundByTheKeyOrTakenFromColumns() throws Exception {
    write("t.csv", "Stock, as of today\n\nid,name\n1,old\n1,new\n");
    job.define("source: {path: in, format: csv}\ntables: [{name: t, key: id, evolve: true}]").run();
    write("t.csv", "2,two\n");
    job.define(
            "source: {path: in, format: csv, csv: {header: false}}\ntables: [{name: u, key: a, columns: [a, b], evolve: true}]")
        .run();

    assertThat(job.db.rows("SELECT id, name FROM t")).containsExactly("1|new");
    assertThat(job.db.rows("SELECT a, b FROM u")).containsExactly("2|two");
  }

  @Test
  void titlesAboveANewTablesHeaderAreToldByTheirLooks() throws Exception {
    job.define("source: {path: in, format: csv}\ntables: [{name: '*', mode: copy, evolve: true}]");
    write("apart.csv", "Stock\nAs of today\n\nid,name\n1,a\n");
    write("filled.csv", "\uFEFFStock;;\r\nid;name;note\r\n1;a;\r\n");
    write("spaced.csv", "id,name\r\r\n1,a\r\r\n2,b\r\r\n");
    write("narrow.csv", "name\na\n\nb\nc\n");
    write("bare.csv", "id,name\n");
    write("empty.csv", "");
    job.run();

    assertThat(job.db.rows("SELECT id, name FROM apart")).containsExactly("1|a");
    assertThat(job.db.rows("SELECT id, name, note FROM filled")).containsExactly("1|a|null");
    assertThat(job.db.rows("SELECT id, name FROM spaced")).containsExactlyInAnyOrder("1|a", "2|b");
    assertThat(job.db.rows("SELECT name FROM narrow")).containsExactlyInAnyOrder("a", "b", "c");
    assertThat(job.db.count("pg_class WHERE relname IN ('bare', 'empty')")).isZero();
  }

  @Test
  void rowsThatMayReplaceEachOtherAreAWarning() throws Exception {
    String record =
        "{'database':'%s','table':'t','type':'INSERT','pkNames':%s,'data':[{'id':'1'%s}]}";
    job.define(
        Job.FILES.replace("json", "canal-json") + "tables: [{name: 'ods_{table}', evolve: true}]");
    job.feed(
            record.formatted("shop", "['id']", ""),
            record.formatted("crm", "['id','region']", ",'region':'eu'"))
        .run();

    assertThat(warnings())
        .hasSize(2)
        .anyMatch(warning -> warning.contains("shop.t and crm.t"))
        .anyMatch(warning -> warning.contains("the source's is \"id, region\""));
  }

  @Test
  void parquetFooterGivesItsTypes() throws Exception {
    job.db.execute("CREATE TABLE t (id int, price numeric(6,2), day date, tags text[])");
    job.define(
        Job.FILES + "tables: [{name: t, mode: export, export: {path: out, format: parquet}}]");
    job.feed("{'id':1,'price':1.5,'day':'2026-01-02','tags':['a']}").run();
    job.define(
            "name: back\nsource: {path: out, format: parquet}\ntables: [{name: u, key: id, evolve: true}]")
        .run();

    assertThat(columns("u")).startsWith(columns("t"));
    assertThat(job.db.rows("SELECT id, price, day, tags FROM u"))
        .containsExactly("1|1.50|2026-01-02|{a}");
  }

  @Test
  void queryGivesItsTypes() throws Exception {
    source.execute(
        "CREATE TABLE t (id serial, code varchar(5), price numeric(6,2), at timestamptz, tags text[]); INSERT INTO t (price) VALUES (1.5)");
    job.define(
        "source: {type: jdbc, url: '%s', username: %s, table: t}\ntables: [{name: t, key: id, evolve: true}]"
            .formatted(source.url(), source.username()));

    assertThat(check()).contains("\"price\" numeric(6,2)");
    job.run();

    assertThat(columns("t"))
        .isEqualTo(
            "id integer, code character varying(5), price numeric(6,2), at timestamp with time zone, tags text[]");
    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("1|null|1.50|null|null");
  }

  @Test
  void upstreamGivesTypesAndKeysAndLetsACheckForeseeTablesWithoutRecords() throws Exception {
    source.execute(
        "CREATE SCHEMA s; CREATE TABLE s.t (id int PRIMARY KEY, day date); CREATE TABLE s.quiet (n bigint)");
    job.define(
        DEBEZIUM
            + MIRROR.replace("key: id, ", "")
            + "\nupstream: {url: '%s', username: %s}".formatted(source.url(), source.username()));
    job.feed(created("s", "t", "{'id':1,'day':1}"), created("s", "t", "{'id':1,'day':2}"));

    assertThat(check())
        .contains(
            "\"s\".\"quiet\" (\"n\" bigint)",
            "(\"id\" integer, \"day\" date, PRIMARY KEY (\"id\"))");
    job.run();

    assertThat(job.db.rows("SELECT * FROM s.t")).containsExactly("1|1970-01-03");
  }

  @Test
  void kafkaKeyIsTheKey() throws Exception {
    Kafka kafka = Kafka.shared();
    String topic = kafka.newTopic(2);
    kafka.send(topic, "{\"id\":1}", "{\"id\":1,\"n\":1}");
    kafka.send(topic, "{\"id\":2}", "{\"id\":2,\"n\":2.5}");
    kafka.send(topic, "{\"id\":1}", null);
    job.define(
        "source: {type: kafka, bootstrap-servers: '%s', topics: %s, stop: latest}\ntables: [{name: t, evolve: true}]"
            .formatted(kafka.bootstrapServers(), topic));

    assertThat(check()).contains("(\"id\" bigint, \"n\" numeric, PRIMARY KEY (\"id\"))");
    job.parallelism(2).run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("2|2.5");
  }

  @Test
  void newTableThatCanHaveNoKeyIsRefusedAtTheStart() throws Exception {
    job.define(Job.FILES + "tables: [{name: t, evolve: true}]").feed("{'id':1}");

    assertThatThrownBy(job::run)
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("mode: copy");
  }

  @Test
  void fieldThatIsOnlyNullIsNeitherAColumnNorUnknown() throws Exception {
    job.define(Job.FILES + "tables: [{name: t, key: id, evolve: true, unknown-fields: fail}]");
    job.feed("{'id':1,'never':null}", "{'id':2,'never':null,'n':1}").run();

    assertThat(columns("t")).isEqualTo("id bigint, n bigint");
  }

  @Test
  void truncateThatIsReadBeforeItsTableIsMadeStillRemovesOlderRows() throws Exception {
    String at = "'source':{'schema':'s','table':'t','connector':'postgresql','lsn':%d}";
    String insert = "{'op':'c'," + at + ",'after':{'id':%d}}";
    job.define(DEBEZIUM + MIRROR.replace("key: id", "key: id, order-by: log-position"));
    job.feed(
            ("{'op':'t'," + at + "}").formatted(20),
            insert.formatted(10, 1),
            insert.formatted(30, 2))
        .run();

    assertThat(job.db.rows("SELECT * FROM s.t")).containsExactly("2");
    assertThat(job.db.count("plumline.rejects")).isZero();
  }

  @Test
  void truncateWaitsForItsTableThroughASavepoint() throws Exception {
    String at = "'source':{'schema':'s','table':'t','connector':'postgresql','lsn':%d}";
    String insert = "{'op':'c'," + at + ",'after':{'id':%d}}";
    job.define(
        "source: {path: in, format: debezium-json, watch: 100ms}\nbatch: {timeout: 100ms}\n"
            + MIRROR.replace("key: id", "key: id, order-by: log-position"));
    Job.Running first = job.feed(("{'op':'t'," + at + "}").formatted(20)).start();
    await().until(() -> job.status().records() == 1);
    String savepoint = first.stop();

    job.feed(insert.formatted(10, 1), insert.formatted(30, 2)).start(savepoint, false);
    await().until(() -> job.status().records() == 3);

    job.awaitRows("SELECT * FROM s.t", "2");
    assertThat(job.db.count("plumline.rejects")).isZero();
  }

  @Test
  void truncateThatOutlastsItsReaderIsAWarning() throws Exception {
    job.define(DEBEZIUM + MIRROR);
    job.feed("{'op':'t','source':{'db':'db','schema':'s','table':'t'}}").parallelism(2).run();

    assertThat(warnings()).singleElement().asString().contains("s.t", "before the table was made");
  }

  @Test
  void refusedDdlIsAWarningAndCostsOnlyTheRecordsThatNeededIt() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n numeric(3,1)); CREATE VIEW v AS SELECT n FROM t; CREATE SEQUENCE taken");
    job.define(DEBEZIUM + MIRROR);
    job.feed(
            created("public", "t", "{'id':1,'n':1.25}"),
            created("public", "t", "{'id':2,'n':1.5,'more':1}"),
            created("public", "taken", "{'id':3}"))
        .run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactly("2|1.5|1");
    assertThat(
            job.db.rows(
                "SELECT table_name, reason LIKE 'the database refused %' FROM plumline.rejects"))
        .containsExactlyInAnyOrder("public.t|t", "public.taken|t");
    assertThat(warnings())
        .satisfiesExactly(
            first -> assertThat(first).contains("ALTER COLUMN \"n\" TYPE", "view"),
            second -> assertThat(second).contains("CREATE TABLE", "already exists"));
  }

  @Test
  void checkTriesCreateWith() throws Exception {
    job.define(
        Job.FILES + "tables: [{name: t, key: id, evolve: true, create-with: WITH (nonsense=1)}]");
    job.feed("{'id':1}");

    assertThat(check()).contains("Warning: public.t: the database refused", "nonsense");
  }

  @Test
  void namesAreOnlyNamesAndReachNoSchemaOfTheDatabasesOrTheJobs() throws Exception {
    String long1 = "x".repeat(70) + "1";
    String long2 = "x".repeat(70) + "2";
    String row =
        "{'id':1,'a\\'; %s ? {fn} --':2,'xmin':3,'n':4,'N':5,'" + long1 + "':6,'" + long2 + "':7}";
    job.define(DEBEZIUM + MIRROR);
    job.feed(
            Stream.of(
                    "a.b\\' ?|c\\'); DROP SCHEMA plumline CASCADE; --",
                    "s|" + long1,
                    "s|" + long2,
                    "plumline|commits",
                    "PLUMLINE|fresh",
                    "pg_catalog|pg_class",
                    "pg_temp|t",
                    "information_schema|t")
                .map(name -> name.split("\\|", -1))
                .map(name -> created(name[0], name[1], row))
                .toArray(String[]::new))
        .run();

    List<String> made = job.db.rows("SELECT DISTINCT table_name FROM plumline.ddl");
    assertThat(made)
        .hasSize(3)
        .contains("\"a.b\"\" ?\".\"c\"\"); DROP SCHEMA plumline CASCADE; --\"");
    made.forEach(
        table ->
            assertThat(job.db.rows("SELECT * FROM " + table)).containsExactly("1|2|3|4|5|6|7"));
    assertThat(job.status().skipped()).isEqualTo(5);
  }

  @Test
  void tablesThatCannotBeMadeAreNamedOnlyUpToALimit() throws Exception {
    job.define(DEBEZIUM + MIRROR.replace("key: id", "key: other"));
    Stream<String> good =
        Stream.of(created("s", "t", "{'other':1}"), created("s", "x".repeat(2000), "{'other':1}"));
    Stream<String> bad = IntStream.range(0, 1010).mapToObj(i -> created("s", "t" + i, "{'id':1}"));
    job.feed(Stream.concat(good, bad).toArray(String[]::new)).run();

    assertThat(job.db.count("pg_tables WHERE schemaname = 's'")).isOne();
    assertThat(job.db.rows("SELECT count(*), count(table_name) FROM plumline.rejects"))
        .containsExactly("1011|1000");
    assertThat(job.db.count("plumline.rejects WHERE reason LIKE '%limit of 1,000 characters%'"))
        .isOne();
  }

  @Test
  void pastTheLimitsFieldsAreDroppedAndRecordsSkippedWithAWarning() throws Exception {
    job.define(DEBEZIUM + MIRROR).feed(created("s", "t", "{'id':0}")).run();
    job.db.execute(
        "INSERT INTO plumline.made_columns SELECT job, 's.t' || i, true, columns, fields, made_at FROM plumline.made_columns, generate_series(2, 9999) i");
    String wide = IntStream.range(0, 1004).mapToObj(i -> ",'f" + i + "':true").collect(joining());
    job.feed(
            created("s", "wide", "{'id':1" + wide + "}"),
            created("s", "over", "{'id':1}"),
            created("s", "further", "{'id':1}"))
        .run();

    assertThat(columns("s.wide").split(", ", -1)).hasSize(1000);
    assertThat(job.db.rows("SELECT id, f998 FROM s.wide")).containsExactly("1|t");
    assertThat(job.db.count("pg_tables WHERE schemaname = 's'")).isEqualTo(2);
    assertThat(job.status().skipped()).isEqualTo(2);
    assertThat(String.join("\n", warnings()))
        .contains("limit of 1,000 columns", "limit of 10,000 tables");
  }

  @Test
  void exportAndItsCatalogFollowANewColumn() throws Exception {
    job.define(
        Job.WATCHED
            + "tables: [{name: t, key: id, evolve: true, export: {path: out, format: json}}]");
    job.feed("{'id':1}");
    Job.Running running = job.start();
    job.awaitRows("SELECT count(*) FROM plumline.table_commits WHERE inserted = 1", "1");
    job.feed("{'id':2,'note':'new'}");
    job.awaitRows("SELECT count(*) FROM t", "2");
    running.drain();

    try (Stream<Path> files = Files.walk(job.folder().resolve("out"))) {
      StringBuilder exported = new StringBuilder();
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        exported.append(Files.readString(file));
      }
      assertThat(exported.toString().lines())
          .hasSize(2)
          .anyMatch(line -> line.contains("\"note\":\"new\""));
    }
    assertThat(job.db.rows("SELECT columns FROM plumline.exports"))
        .singleElement()
        .asString()
        .contains("note");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"on-delete: ignore", "export: {path: 'lake/{table}', prefix: '{day:yyyy}'}"})
  void tableThatWasMadeAndDoesNotFitItsEntryStopsNoLaterStart(String rule) throws Exception {
    job.db.execute("CREATE SCHEMA ods; CREATE TABLE ods.good (id int PRIMARY KEY, day date)");
    job.define(DEBEZIUM + "tables: [{name: 'ods.*', evolve: true, %s}]".formatted(rule));
    job.feed(
            created("s", "good", "{'id':1,'day':'2026-01-01'}"),
            created("s", "bad", "{'day':true}"))
        .run();
    job.feed(created("s", "good", "{'id':2,'day':'2026-01-01'}")).run();

    assertThat(job.db.count("ods.good")).isEqualTo(2);
    assertThat(job.db.rows("SELECT table_name FROM plumline.rejects"))
        .containsExactly("ods.bad", "ods.bad");
  }

  @Test
  void exportPlaceThatAnotherReadersTableHasIsRefused() throws Exception {
    job.define(DEBEZIUM + MIRROR.replace("}]", ", export: {path: 'lake/{table}'}}]"))
        .parallelism(2);
    job.feed(created("shop", "users", "{'id':1}")).feed(created("crm", "users", "{'id':1}")).run();

    assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("would mix their files");
    assertThat(check()).contains("users");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "mode: merge | on-delete: ignore | by its key",
        "mode: export, export: {path: 'lake/{table}'} | mode: export, export: {path: 'lake/{table}', prefix: '{n:yyyy}'} | time pattern"
      })
  void settingThatATableWhichHasLoadedDoesNotFitIsRefused(String before, String after, String why)
      throws Exception {
    String yaml = DEBEZIUM + "tables: [{name: 'ods.*', evolve: true, %s}]";
    job.define(yaml.formatted(before)).feed(created("s", "t", "{'n':1}")).run();
    job.define(yaml.formatted(after));

    assertThatThrownBy(this::check).isInstanceOf(SetupException.class).hasMessageContaining(why);
  }
}
