package dev.plumline.evolve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.config.JobSpec;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.evolve.DdlRunner.Fitted;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Names;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceShape.Field;
import dev.plumline.schema.SourceShape.Origin;
import dev.plumline.schema.TableName;
import dev.plumline.testing.Job;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DdlRunnerTest {
  private static final TableName T = new TableName("s", "t");

  @RegisterExtension final Job job = new Job();
  private JobSpec spec;

  private void entry(String settings) throws Exception {
    spec = job.define(Job.FILES + "tables: [{name: s.t, " + settings + "}]").spec();
    try (Session session = job.db.session()) {
      new WorkSchema(spec).create(session, job.db.server());
    }
  }

  /** Each field is a name, a colon and a type, with a question mark if it takes nulls. */
  private static SourceShape shape(Origin origin, List<String> key, String... fields) {
    List<Field> parsed = new ArrayList<>();
    for (String field : fields) {
      String type = field.substring(field.indexOf(':') + 1).replace("?", "");
      String name = field.substring(0, field.indexOf(':'));
      parsed.add(new Field(name, type.isEmpty() ? null : type, field.endsWith("?")));
    }
    return new SourceShape(origin, parsed, key);
  }

  private Fitted fit(String... fields) {
    return fit(T, shape(Origin.MESSAGE, List.of("id"), fields));
  }

  private Fitted fit(TableName table, SourceShape shape) {
    try (Session session = job.db.session()) {
      return runner().fit(session, new Fit(spec.tables().get(0), table, shape, "in:1"));
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private DdlRunner runner() {
    return new DdlRunner(spec, job.db.server());
  }

  private List<String> columns() {
    return job.db.rows(
        """
        SELECT attname || ' ' || format_type(atttypid, atttypmod) || CASE WHEN attnotnull THEN '!' ELSE '' END
        FROM pg_attribute WHERE attrelid = 's.t'::regclass AND attnum > 0 ORDER BY attnum""");
  }

  private List<String> indexes(String table) {
    return job.db.rows(
        "SELECT indisprimary FROM pg_index WHERE indrelid = '" + table + "'::regclass");
  }

  @Test
  void makesEachChangeOnceHoweverManyAsk() throws Exception {
    entry("evolve: true");
    for (String[] fields :
        List.of(
            new String[] {"id:integer", "v:character varying(3)", "later:"},
            new String[] {"id:integer", "v:character varying(9)", "later:date"})) {
      List<Thread> askers = Stream.generate(() -> new Thread(() -> fit(fields))).limit(3).toList();
      askers.forEach(Thread::start);
      for (Thread asker : askers) {
        asker.join();
      }
    }
    assertThat(fit("id:smallint", "v:character varying(3)").statements()).isEmpty();
    assertThat(columns()).containsExactly("id integer!", "v character varying(9)", "later date");
    assertThat(indexes("s.t")).containsExactly("t");
    assertThat(
            job.db.rows(
                "SELECT table_name, origin, left(statement, 13) FROM plumline.ddl ORDER BY applied_at"))
        .containsExactly(
            "s.t|in:1|CREATE SCHEMA",
            "s.t|in:1|CREATE TABLE ",
            "s.t|in:1|ALTER TABLE \"",
            "s.t|in:1|ALTER TABLE \"");
  }

  @Test
  void doesOnlyWhatItsWordsAllow() throws Exception {
    entry("evolve: [add, widen]");
    assertThat(fit("id:integer").statements()).isEmpty();
    entry("evolve: create");
    fit("id:integer");
    assertThat(fit("id:bigint", "v:text").statements()).isEmpty();
    entry("evolve: add");
    fit("id:bigint", "v:text");
    assertThat(columns()).containsExactly("id integer!", "v text");
    assertThat(
            fit(new TableName("plumline", "jobs"), shape(Origin.MESSAGE, List.of(), "v:text"))
                .problems())
        .containsExactly("evolve changes nothing in the schema plumline");
  }

  @Test
  void widensKeysAndIndexedColumnsWithTheirRows() throws Exception {
    entry("evolve: true");
    fit("id:integer", "day:date", "list:integer[]");
    job.db.execute(
        "CREATE INDEX ON s.t (day); INSERT INTO s.t SELECT i, '2020-01-02', '{1}' FROM generate_series(1, 20) i");
    for (String type : List.of("bigint", "numeric(20,0)", "text")) {
      assertThat(fit("id:" + type, "day:timestamp with time zone", "list:text[]").problems())
          .isEmpty();
      assertThat(columns().get(0)).isEqualTo("id " + type + "!");
      for (int id : List.of(1, 2, 3, 4)) {
        assertThat(job.db.rows("SELECT day, list FROM s.t WHERE id = '" + id + "'"))
            .containsExactly("2020-01-02 00:00:00+00|{1}");
      }
    }
    assertThat(indexes("s.t")).containsExactlyInAnyOrder("t", "f");
  }

  @Test
  void keepsTheKindsOfTypeThatPeopleChoseAndLiftsOnlyTheSourcesNotNulls() throws Exception {
    entry("evolve: true, fields: {seen: $topic}");
    job.db.execute(
        """
        CREATE SCHEMA s;
        CREATE TABLE s.t (id int PRIMARY KEY, username varchar(9) NOT NULL, ref uuid NOT NULL, n smallint, gone int NOT NULL,
                          stamp date NOT NULL DEFAULT now(), seen text NOT NULL)""");
    fit("ID:integer?", "userName:text?", "ref:text", "n:integer");
    assertThat(columns())
        .containsExactly(
            "id integer!",
            "username character varying(9)",
            "ref uuid!",
            "n integer",
            "gone integer",
            "stamp date!",
            "seen text!");
  }

  @Test
  void everyFieldFindsAColumnOfItsOwnAgain() throws Exception {
    entry("evolve: true");
    String stem = "é".repeat(40);
    List<String> fields =
        List.of(
            "NAME",
            "name",
            "Name",
            "nAME",
            "city",
            "CITY",
            stem + 1,
            stem + 2,
            "xmin",
            "CTID",
            "gp_segment_id",
            "$upsert",
            "",
            "a\0b",
            "a\"; --");
    for (String field : fields) {
      assertThat(
              fit(T, shape(Origin.VALUES, List.of("id"), "id:bigint", field + ":text")).problems())
          .isEmpty();
    }
    List<String> names =
        columns().stream().skip(1).map(column -> column.replace(" text", "")).toList();
    assertThat(names)
        .contains("name", "Name", "nAME", "city", "CITY", "a\"; --")
        .doesNotContain("$upsert");
    assertThat(fields.stream().map(field -> Names.indexOf(names, field)))
        .containsExactlyElementsOf(IntStream.range(0, fields.size()).boxed().toList());
    assertThat(
            fit(Stream.concat(Stream.of("id"), fields.stream())
                    .map(field -> field + ":")
                    .toArray(String[]::new))
                .statements())
        .isEmpty();
  }

  @Test
  void honoursTheEntrysColumnsFieldsAndSet() throws Exception {
    entry(
        "evolve: true, key: no, fields: {no: id, at: $source-time}, set: {twice: n * 2, waits: absent + 1}, delete-when: {op: D}");
    fit("op:text", "id:integer", "n:bigint");
    assertThat(columns())
        .containsExactly("no integer!", "n bigint", "at timestamp with time zone", "twice bigint");

    job.db.execute("DROP TABLE s.t");
    entry("evolve: true, mode: copy, columns: [id, b]");
    fit("id:integer", "a:text", "b:text");
    assertThat(columns()).containsExactly("id integer", "b text");
    assertThat(indexes("s.t")).isEmpty();
  }

  @Test
  void refusedChangeCostsOnlyItself() throws Exception {
    entry("evolve: true");
    fit("id:integer", "n:integer");
    job.db.execute("CREATE VIEW v AS SELECT n FROM s.t");
    Fitted fitted = fit("id:integer", "n:bigint", "more:text");
    assertThat(fitted.problems())
        .singleElement()
        .asString()
        .contains("TYPE bigint", "used by a view");
    assertThat(columns()).containsExactly("id integer!", "n integer", "more text");
    assertThat(job.db.count("plumline.ddl WHERE statement LIKE '%bigint%'")).isZero();
  }

  @Test
  void givesWayToAReaderWithAPassingFault() throws Exception {
    entry("evolve: true");
    fit("id:integer");
    try (Session reader = job.db.session()) {
      reader.execute("BEGIN; SELECT * FROM s.t");
      assertThatThrownBy(() -> fit("id:integer", "v:text"))
          .cause()
          .hasMessageContaining("s.t is in use")
          .matches(cause -> Fault.of((SQLException) cause) == Fault.PASSING);
    }
  }

  @Test
  void stopsAtTheLimitsOfColumnsAndTables() throws Exception {
    entry("evolve: true");
    Stream<String> many = IntStream.range(0, 1005).mapToObj(i -> "f" + i + ":text");
    assertThat(fit(Stream.concat(many, Stream.of("id:integer")).toArray(String[]::new)).limit())
        .contains("1,000 columns");
    assertThat(columns()).hasSize(1000).contains("id integer!");

    job.db.execute(
        "INSERT INTO plumline.made_columns SELECT job, 't' || i, true, '{}', '{}', now() FROM plumline.made_columns, generate_series(2, 9999) i");
    SourceShape shape = shape(Origin.MESSAGE, List.of("id"), "id:integer");
    assertThat(fit(new TableName("s", "last"), shape).statements()).hasSize(1);
    assertThat(fit(new TableName("s", "more"), shape).limit()).contains("10,000 tables");
  }

  @Test
  void tableThatCannotHaveAPrimaryKeyGetsAPlainIndex() throws Exception {
    assumeTrue(job.db.server().greenplum(), "needs Greenplum");
    List<String> endings =
        List.of(
            "WITH (appendonly=true, orientation=column) DISTRIBUTED BY ({key})",
            "WITH (appendonly=true)",
            "DISTRIBUTED RANDOMLY",
            "DISTRIBUTED BY (v)");
    for (String ending : endings) {
      entry("evolve: true, create-with: '" + ending + "'");
      job.db.execute("DROP TABLE IF EXISTS s.t");
      assertThat(fit("v:text", "id:integer").problems()).isEmpty();
      job.db.execute("INSERT INTO s.t VALUES ('a', 1)");
      assertThat(fit("v:text", "id:numeric").problems()).isEmpty();
      assertThat(indexes("s.t")).containsExactly("f");
      assertThat(
              fit(
                      new TableName("s", "bag" + endings.indexOf(ending)),
                      shape(Origin.MESSAGE, List.of(), "v:text"))
                  .problems())
          .isEmpty();
    }
  }

  @Test
  void createWithDecidesBetweenPrimaryKeyAndIndex() {
    assertThat(create(null))
        .containsExactly(
            "CREATE TABLE \"s\".\"t\" (\"id\" integer, PRIMARY KEY (\"id\")) WITH (appendonly=false) DISTRIBUTED BY (\"id\")");
    assertThat(create("WITH (appendoptimized = false) DISTRIBUTED REPLICATED")).hasSize(1);
    assertThat(create("USING ao_row DISTRIBUTED BY ({key});"))
        .containsExactly(
            "CREATE TABLE \"s\".\"t\" (\"id\" integer) USING ao_row DISTRIBUTED BY (\"id\")",
            "CREATE INDEX ON \"s\".\"t\" (\"id\")");
    assertThat(create("DISTRIBUTED BY (ID) PARTITION BY RANGE (day) (DEFAULT PARTITION p)"))
        .hasSize(2);
  }

  private static List<String> create(String createWith) {
    return CreateTable.statements(T, Map.of("id", "integer"), List.of("id"), createWith, true);
  }
}
