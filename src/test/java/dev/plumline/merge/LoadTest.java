package dev.plumline.merge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.config.SetupException;
import dev.plumline.testing.Job;
import dev.plumline.testing.Oracle;
import java.nio.file.Files;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bounded runs, from files to tables. */
class LoadTest {
  @RegisterExtension final Job job = new Job();

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void filesGiveTheSortedResultAndLeaveNoStaging(int parallelism) throws Exception {
    job.db.execute(Oracle.TABLE);
    Oracle oracle = new Oracle(parallelism);
    for (int file = 0; file < 11; file++) {
      job.feed(oracle.nextLines(200, 100));
    }
    job.define(Job.FILES + "batch: {size: 9}\n" + Oracle.ENTRY).parallelism(parallelism).run();

    assertThat(job.db.rows(Oracle.QUERY)).containsExactlyInAnyOrder(oracle.rows());
    assertThat(job.db.count("pg_class WHERE relname LIKE 'stage\\_%'")).isZero();
    assertThat(job.status().records()).isEqualTo(2200);
  }

  @Test
  void nullAbsentAndDefaultAreThreeThings() throws Exception {
    job.db.execute(
        """
        CREATE DOMAIN code AS varchar(3) DEFAULT 'dom';
        CREATE TABLE t (id int PRIMARY KEY, a text DEFAULT 'da', b code, n serial);
        INSERT INTO t VALUES (1, 'a', 'b', 100), (5, 'a', 'b', 100)""");
    job.feed(
        "{'id':1,'a':null}",
        "{'id':2,'a':null,'n':7}",
        "{'id':3}",
        "{'id':4,'a':'x','b':null,'n':8}",
        "{'id':5,'b':'y'}");
    job.define(Job.FILES + "tables: [{name: t, nulls: overwrite}]").run();

    assertThat(job.db.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder(
            "1|null|b|100", "2|null|dom|7", "3|da|dom|1", "4|x|null|8", "5|a|y|100");
  }

  @Test
  void setIsComputedFromTheMergedRow() throws Exception {
    job.db.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, price numeric DEFAULT 5, qty int, total numeric NOT NULL, day date, luck float8, tag varchar(2));
        INSERT INTO t (id, price, qty, total) SELECT id, 2, 1, 2 FROM generate_series(1, 2) id""");
    job.feed(
        "{'id':1,'qty':4}",
        "{'id':2,'qty':5}",
        "{'id':3,'qty':3}",
        "{'id':4}",
        "{'id':5,'qty':100}");
    job.define(
            Job.FILES
                + "tables: [{name: t, set: {total: t.price * qty -- a comment, day: \"'2020-01-02'\", luck: random(), tag: qty}}]")
        .run();

    assertThat(job.db.rows("SELECT id, total, day FROM t"))
        .containsExactlyInAnyOrder("1|8|2020-01-02", "2|10|2020-01-02", "3|15|2020-01-02");
    assertThat(job.db.rows("SELECT count(DISTINCT luck) FROM t")).containsExactly("3");
    assertThat(job.db.rows("SELECT origin FROM plumline.rejects"))
        .containsExactlyInAnyOrder("1.jsonl:4", "1.jsonl:5");
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy", "insert"})
  void ofAppendedRowsThatClashTheEarliestStays(String mode) throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, a text)");
    job.feed(
        IntStream.range(0, 21_000)
            .mapToObj(id -> "{'id':" + id + ",'a':'first\\t\\\\N'}")
            .toArray(String[]::new));
    job.feed("{'id':20999,'a':'second'}", "{'id':-1}")
        .feed("{'id':3,'a':'third'}", "{'id':-1,'a':'third'}");
    job.define(Job.FILES + "tables: [{name: t, mode: " + mode + "}]").parallelism(3).run();

    assertThat(job.db.rows("SELECT a, count(*) FROM t GROUP BY a"))
        .containsExactlyInAnyOrder("first\t\\N|21000", "null|1");
    assertThat(job.db.rows("SELECT origin FROM plumline.rejects"))
        .containsExactlyInAnyOrder("2.jsonl:1", "3.jsonl:1", "3.jsonl:2");
  }

  @Test
  void valueThatOnlyTheDatabaseCanJudgeCostsItsRowEvenInAKey() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int, x xid, p point, UNIQUE (id)); INSERT INTO t VALUES (1, '1', '(0,0)')");
    job.feed("{'id':1,'x':'1','p':'(1,2)'}", "{'id':2,'x':'2','p':'nowhere'}");
    job.define(Job.FILES + "tables: [{name: t, key: [id, x]}]").run();

    assertThat(job.db.rows("SELECT id, p FROM t")).containsExactly("1|(1,2)");
    assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("nowhere");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "DEFERRABLE INITIALLY DEFERRED"})
  void parentsComeFirstAndLeaveLast(String deferral) throws Exception {
    assumeFalse(job.db.server().greenplum());
    job.db.execute(
        """
        CREATE TABLE parent (p int PRIMARY KEY); CREATE TABLE child (c int PRIMARY KEY, p int REFERENCES parent %s);
        INSERT INTO parent VALUES (1), (2), (4); INSERT INTO child VALUES (1, 1), (2, 2), (4, 4)"""
            .formatted(deferral));
    job.feed("{'c':1,'op':'D'}", "{'c':2,'p':3}", "{'c':3,'p':99}")
        .feed("{'p':1,'op':'D'}", "{'p':2,'op':'D'}", "{'p':3}", "{'p':4,'op':'D'}");
    job.define(
            Job.FILES
                + "tables: [{name: child, from: 1.jsonl, delete-when: {op: D}}, {name: parent, from: 2.jsonl, delete-when: {op: D}}]")
        .run();

    assertThat(job.db.rows("SELECT * FROM parent")).containsExactlyInAnyOrder("3", "4");
    assertThat(job.db.rows("SELECT * FROM child")).containsExactlyInAnyOrder("2|3", "4|4");
    assertThat(job.db.rows("SELECT origin FROM plumline.rejects"))
        .containsExactlyInAnyOrder("1.jsonl:3", "2.jsonl:4");
  }

  @Test
  void childThatMovesToAnotherParentEscapesTheCascade() throws Exception {
    assumeFalse(job.db.server().greenplum());
    job.db.execute(
        """
        CREATE TABLE parent (p int PRIMARY KEY); CREATE TABLE child (c int PRIMARY KEY, p int REFERENCES parent ON DELETE CASCADE, note text);
        INSERT INTO parent VALUES (1), (2); INSERT INTO child VALUES (1, 1, 'stored')""");
    job.feed("{'c':1,'p':2}").feed("{'p':1,'op':'D'}");
    job.define(
            Job.FILES
                + "tables: [{name: child, from: 1.jsonl}, {name: parent, from: 2.jsonl, delete-when: {op: D}}]")
        .run();

    assertThat(job.db.rows("SELECT * FROM parent NATURAL FULL JOIN child"))
        .containsExactly("2|1|stored");
  }

  @Test
  void refusedDeleteIsOneRejectAndOneBadRowSparesAChainOfReferences() throws Exception {
    assumeFalse(job.db.server().greenplum());
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY CHECK (id <> 13), up int REFERENCES t, a text); INSERT INTO t VALUES (7, NULL, 'old'), (8, 7, 'old'), (9, 8, 'old')");
    job.feed(
        "{'id':4,'up':3}",
        "{'id':13}",
        "{'id':3,'up':2}",
        "{'id':2,'up':1}",
        "{'id':1}",
        "{'id':7,'op':'D'}",
        "{'id':7,'a':'new'}",
        "{'id':8,'op':'D'}");
    job.define(Job.FILES + "tables: [{name: t, delete-when: {op: D}}]").run();

    assertThat(job.db.rows("SELECT id FROM t WHERE a IS DISTINCT FROM 'new'"))
        .containsExactlyInAnyOrder("1", "2", "3", "4", "8", "9");
    assertThat(job.db.rows("SELECT id FROM t WHERE a = 'new'")).containsExactly("7");
    assertThat(job.db.rows("SELECT record FROM plumline.rejects"))
        .containsExactlyInAnyOrder("{\"id\":13}", "{\"id\":8,\"op\":\"D\"}");
  }

  @Test
  void reloadUnderADeferredKeySurvivesABadRow() throws Exception {
    assumeFalse(job.db.server().greenplum());
    job.db.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY CHECK (id <> 13)); CREATE TABLE child (id int REFERENCES t DEFERRABLE INITIALLY DEFERRED);
        INSERT INTO t VALUES (1); INSERT INTO child VALUES (1)""");
    job.feed("{'id':13}", "{'id':1}", "{'id':2}")
        .define(Job.FILES + "tables: [{name: t, mode: copy}]", "pre-sql: DELETE FROM t")
        .run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1", "2");
  }

  @Test
  void domainsInArraysAndKeysAreJudgedInTheCommit() throws Exception {
    assumeTrue(job.db.server().version() >= 110000 && !job.db.server().greenplum());
    job.db.execute(
        "CREATE DOMAIN pos AS int CHECK (VALUE > 0); CREATE TYPE e AS ENUM ('a', 'b', 'c'); CREATE DOMAIN de AS e; CREATE TABLE t (id de, a pos[]); INSERT INTO t VALUES ('a', '{9}'), ('c', '{9}')");
    job.feed("{'id':'a','a':[1]}", "{'id':'b','a':[-1]}", "{'id':'c'}")
        .define(Job.FILES + "tables: [{name: t, key: id}]")
        .run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("a|{1}", "c|{9}");
    assertThat(job.db.rows("SELECT origin FROM plumline.rejects")).containsExactly("1.jsonl:2");
  }

  @Test
  void rowTooBigForAPageIsRejectedAndItsDeleteHolds() throws Exception {
    assumeFalse(job.db.server().greenplum(), "Its pages are larger than any such row");
    job.db.execute(
        IntStream.range(0, 400)
            .mapToObj(i -> ", c" + i + " text")
            .collect(
                joining(
                    "", "CREATE TABLE t (id int PRIMARY KEY", "); INSERT INTO t VALUES (1), (2)")));
    String big =
        IntStream.range(0, 400)
            .mapToObj(i -> ",'c" + i + "':'" + "x".repeat(22) + "'")
            .collect(joining("", "", "}"));
    job.feed("{'id':1,'op':'D'}", "{'id':1" + big, "{'id':2" + big, "{'id':3,'c0':'a\\tb'}")
        .define(Job.FILES + "tables: [{name: t, delete-when: {op: D}}]")
        .run();

    assertThat(job.db.rows("SELECT id, c0 FROM t")).containsExactlyInAnyOrder("2|null", "3|a\tb");
    assertThat(
            job.db.rows(
                "SELECT origin FROM plumline.rejects WHERE reason LIKE '%too big%' AND record LIKE '%c399%'"))
        .containsExactlyInAnyOrder("1.jsonl:2", "1.jsonl:3");
  }

  @Test
  void largestRecordThatIsNotTextIsKeptWhole() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    byte[] record = ("{\"id\":\"" + "x".repeat(16_000_000) + "\"}").getBytes(UTF_8);
    record[100] = (byte) 0xFF;
    Files.write(job.feed("{'id':1}").folder().resolve("in/2.jsonl"), record);
    job.define(Job.FILES + "tables: [{name: t}]").run();

    assertThat(job.db.rows("SELECT length(raw) FROM plumline.rejects"))
        .containsExactly("" + record.length);
  }

  @Test
  void identityTakesTheRecordsValueOrElseItsNext() throws Exception {
    assumeTrue(job.db.server().version() >= 120000);
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY, twice int GENERATED ALWAYS AS (id * 2) STORED)");
    job.feed("{'id':1,'n':50,'twice':0}", "{'id':2}")
        .define(Job.FILES + "tables: [{name: t}]")
        .run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|50|2", "2|1|4");
  }

  @Test
  void loadThenSwapIsOneTransaction() throws Exception {
    job.db.execute(
        "CREATE TABLE live (id int); INSERT INTO live VALUES (0); CREATE TABLE next (id int)");
    job.feed("{'id':1}")
        .define(
            Job.FILES + "tables: [{name: next, mode: copy}]",
            "post-sql: [DROP TABLE live, ALTER TABLE next RENAME TO live, SELECT 1 / 0]");
    assertThat(job.start().end()).get().asString().contains("post-sql", "division by zero");
    assertThat(job.db.rows("SELECT * FROM live UNION ALL SELECT * FROM next")).containsExactly("0");

    job.define(
            Job.FILES + "tables: [{name: next, mode: copy}]",
            "post-sql: [DROP TABLE live, ALTER TABLE next RENAME TO live]")
        .run();
    assertThat(job.db.rows("SELECT * FROM live")).containsExactly("1");
  }

  @Test
  void rejectsOfBothKindsCountTowardsTheLimit() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY CHECK (id <> 13))");
    job.feed("{'id':1}", "{'id':13}", "broken")
        .define(Job.FILES + "errors: {limit: 1}\ntables: [{name: t}]");
    assertThat(job.start().end()).get().asString().contains("errors.limit", "errorLimit.record");
    assertThat(job.db.count("t") + job.db.count("plumline.rejects")).isZero();

    job.define(Job.FILES + "errors: {limit: 2}\ntables: [{name: t}]").run();
    assertThat(job.db.count("plumline.rejects")).isEqualTo(2);
  }

  @Test
  void jobWhoseRowsAreAllRefusedGivesUp() throws Exception {

    job.db.execute("CREATE TABLE t (id int, must text NOT NULL)");
    job.feed(IntStream.range(0, 1500).mapToObj(id -> "{'id':" + id + "}").toArray(String[]::new))
        .define(Job.FILES + "tables: [{name: t, mode: copy}]");

    assertThat(job.start().end()).get().asString().contains("1,000 records before", "must");
  }

  @Test
  void documentedGrantsAreEnough() throws Exception {
    String role = "loader_" + Long.toHexString(System.nanoTime());
    job.db.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, a int); INSERT INTO t VALUES (1, 1), (2, 2);
        CREATE ROLE %1$s; CREATE SCHEMA plumline; GRANT USAGE, CREATE ON SCHEMA plumline TO %1$s"""
            .formatted(role));
    try {
      job.feed("{'id':1,'a':5}", "{'id':2,'op':'D'}", "{'id':3}", "broken")
          .define(
              Job.FILES + "tables: [{name: t, delete-when: {op: D}}]",
              "session: SET SESSION AUTHORIZATION " + role);
      assertThatThrownBy(job::run)
          .isInstanceOf(SetupException.class)
          .hasMessageContaining("grant SELECT, INSERT, UPDATE and DELETE");

      job.db.execute("GRANT SELECT, INSERT, UPDATE, DELETE ON t TO " + role);
      job.run();
      assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|5", "3|null");
    } finally {
      job.db.execute("DROP OWNED BY %1$s CASCADE; DROP ROLE %1$s".formatted(role));
    }
  }

  @Test
  void roleThatMayOnlyInsertGetsPastARefusedRow() throws Exception {
    String role = "appender_" + Long.toHexString(System.nanoTime());
    job.db.execute(
        """
        CREATE TABLE log_lines (id int CHECK (id > 0)); CREATE ROLE %1$s; CREATE SCHEMA plumline;
        GRANT USAGE, CREATE ON SCHEMA plumline TO %1$s; GRANT INSERT ON log_lines TO %1$s"""
            .formatted(role));
    try {
      job.feed("{'id':1}", "{'id':0}")
          .define(
              Job.FILES + "tables: [{name: log_lines, mode: copy}]",
              "session: SET SESSION AUTHORIZATION " + role)
          .run();

      assertThat(job.db.rows("TABLE log_lines")).containsExactly("1");
      assertThat(job.status().tables().get(0).totals().warnings())
          .hasSize(job.db.server().title().matches("Greenplum Database 7\\.[01]\\..*") ? 1 : 0);
    } finally {
      job.db.execute("DROP OWNED BY %1$s CASCADE; DROP ROLE %1$s".formatted(role));
    }
  }
}
