package dev.plumline.verify;

import static dev.plumline.verify.Pair.counts;
import static dev.plumline.verify.Pair.examples;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.SetupException;
import dev.plumline.testing.Job;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class VerifyTest {
  @RegisterExtension final Pair pair = new Pair();

  @Test
  void countsEachKindAndNamesItsFirstTenKeysAndColumns() throws Exception {
    pair.both(
        """
        CREATE TABLE t (id int PRIMARY KEY, "odd ""name?" text, n int);
        INSERT INTO t SELECT n, 'v' || n, n FROM generate_series(1, 50) n""");
    pair.target.execute(
        """
        DELETE FROM t WHERE id BETWEEN 8 AND 19; INSERT INTO t VALUES (-1, 'ghost', 0);
        UPDATE t SET n = NULL WHERE id = 30; UPDATE t SET "odd ""name?" = 'V31', n = 0 WHERE id = 31""");
    List<String> before = pair.target.rows("SELECT * FROM t ORDER BY id");

    List<Finding> found = pair.tables("{name: t}").verify();

    assertThat(counts(found)).containsExactly("public.t differs 12 1 2");
    assertThat(examples(found.get(0)))
        .hasSize(13)
        .startsWith("missing 8", "missing 9", "missing 10")
        .endsWith("missing 17", "extra -1", "different 30 [n]", "different 31 [odd \"name?, n]");
    assertThat(found.get(0).differences().columns()).containsExactly("odd \"name?", "n");
    assertThat(found.get(0).rows()).isEqualTo(50);
    assertThat(pair.target.rows("SELECT * FROM t ORDER BY id")).isEqualTo(before);
    assertThat(pair.target.count("pg_namespace WHERE nspname = 'plumline'")).isZero();
  }

  @Test
  void valuesAreComparedAsTheTableWouldHoldThem() throws Exception {
    String rest =
        "j json, js json[], p point, b box, tags text[], m money, raw bytea, mood mood, c char(4)";
    pair.both("CREATE TYPE mood AS ENUM ('sad', 'glad')");
    pair.upstream.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, price numeric, at timestamptz, r real, d float8, flag boolean, list int[], %s);
        INSERT INTO t SELECT n, 1.005, '2026-01-01 10:00:00.6Z', 0.1, 'NaN', true, '{1,2}', '{"a": 1, "b": 2}', ARRAY['[1]'::json],
          '(1,2)', '(0,0),(1,4)', '{a,NULL}', 1234.5, '\\x00ff', 'glad', 'ab' FROM generate_series(1, 2) n"""
            .formatted(rest));
    pair.target.execute(
        """
        CREATE DOMAIN cents AS numeric(8, 2) NOT NULL;
        CREATE TABLE t (id bigint PRIMARY KEY, price cents, at timestamptz(0), r float8, d float8, flag text, list jsonb, %s);
        INSERT INTO t VALUES
          (1, 1.01, '2026-01-01 10:00:01Z', 0.1::real, 'NaN', 'true', '[1,2]', '{"b":2,"a":1}', ARRAY['[ 1 ]'::json],
           '(1,2)', '(0,0),(1,4)', '{a,NULL}', 1234.5, '\\x00ff', 'glad', 'ab'),
          (2, 1.00, '2026-01-01 10:00:00Z', 0.1001, 0, 't', '[2,1]', '{"a":1}', ARRAY['[2]'::json],
           '(2,1)', '(0,0),(2,2)', '{a,"NULL"}', 1234.51, '\\x00', 'sad', 'aB')"""
            .formatted(rest));

    assertThat(examples(pair.tables("{name: t}").verify().get(0)))
        .containsExactly(
            "different 2 [price, at, r, d, flag, list, j, js, p, b, tags, m, raw, mood, c]");
    assertThat(counts(pair.sync())).containsExactly("public.t mended 0 0 1");
    assertThat(counts(pair.verify())).containsExactly("public.t equal 0 0 0");
  }

  @Test
  void roundedValueDiffersIfEvolveWouldWidenItsColumn() throws Exception {
    String table =
        "CREATE TABLE t (id int PRIMARY KEY, n numeric(8, %d)); INSERT INTO t VALUES (1, 1.2345), (2, 2.5)";
    pair.upstream.execute(table.formatted(4));
    pair.target.execute(table.formatted(2));
    pair.tables("{name: t, evolve: [widen]}");

    assertThat(counts(pair.verify())).containsExactly("public.t differs 0 0 1");
    assertThat(counts(pair.sync())).containsExactly("public.t mended 0 0 1");
    pair.assertEqual("t");
  }

  @Test
  void goesByTheJobsFieldsAndLeavesOutWhatUpstreamCannotKnow() throws Exception {
    pair.upstream.execute(
        """
        CREATE TABLE people (pid int PRIMARY KEY, full_name text, address jsonb, secret text, age int);
        INSERT INTO people VALUES (1, 'Ann', '{"city": "Oslo"}', 's', 30), (2, 'Bob', NULL, 's', 40)""");
    pair.target.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, name text, city text, op text NOT NULL, loaded int, own text DEFAULT 'new', age int);
        INSERT INTO t VALUES (1, 'An', 'Oslo', 'update', 0, 'mine', 99)""");
    pair.tables(
        """
        {name: t, from: people, columns: [id, name, city, op, own], set: {loaded: '7'}, unknown-fields: fail,
         fields: {id: pid, name: full_name, city: /address/city, op: $op}}""");

    Finding found = pair.verify().get(0);
    pair.sync();

    assertThat(examples(found)).containsExactly("missing 2", "different 1 [name]");
    assertThat(found.notes()).containsExactly("not compared, since upstream lacks them: own");
    assertThat(pair.target.rows("SELECT * FROM t ORDER BY id"))
        .containsExactly("1|Ann|Oslo|update|7|mine|99", "2|Bob|null|insert|7|new|null");
  }

  @Test
  void namesTheTablesThatItCannotJudgeAndThoseThatAreMissing() throws Exception {
    pair.upstream.execute(
        """
        CREATE TABLE history (id int); CREATE TABLE lost (id int PRIMARY KEY); CREATE TABLE fine (id int PRIMARY KEY);
        CREATE TABLE twice (id int); INSERT INTO twice VALUES (5), (5); CREATE TABLE other_key (code int);
        CREATE TABLE not_wanted (id int); CREATE SCHEMA app; CREATE TABLE app.fresh (id int PRIMARY KEY)""");
    pair.target.execute(
        """
        CREATE TABLE history (id int); CREATE SCHEMA ods; CREATE TABLE ods.fine (id int PRIMARY KEY);
        CREATE TABLE ods.own (id int PRIMARY KEY); INSERT INTO ods.own VALUES (1);
        CREATE TABLE ods.twice (id int PRIMARY KEY); CREATE TABLE ods.other_key (id int PRIMARY KEY, code int)""");

    List<Finding> found =
        pair.tables(
                "{name: history, mode: copy}, {name: lost}, {name: 'ods.*'}, {name: 'new.{table}', from: 'app\\..*'}")
            .verify();

    assertThat(
            found.stream().map(one -> one.table() + " " + one.verdict().word() + " " + one.notes()))
        .satisfiesExactly(
            line -> assertThat(line).startsWith("new.fresh absent"),
            line -> assertThat(line).isEqualTo("ods.fine equal []"),
            line -> assertThat(line).startsWith("ods.other_key unjudged").contains("has no id"),
            line ->
                assertThat(line).startsWith("ods.own unjudged").contains("no table of upstream"),
            line -> assertThat(line).startsWith("ods.twice unjudged").contains("have the key (5)"),
            line -> assertThat(line).startsWith("public.history unjudged").contains("appended"),
            line -> assertThat(line).startsWith("public.lost absent"));
  }

  @Test
  void targetIsNotItsOwnUpstream() throws Exception {
    pair.target.execute(
        """
        CREATE SCHEMA app; CREATE TABLE app.t (id int PRIMARY KEY); INSERT INTO app.t VALUES (1);
        CREATE SCHEMA ods; CREATE TABLE ods.t (id int PRIMARY KEY); INSERT INTO ods.t VALUES (2)""");

    assertThat(counts(pair.tables("{name: 'ods.*'}", pair.target.targetYaml()).verify()))
        .containsExactly("ods.t differs 1 1 0");
    assertThatThrownBy(pair.tables("{name: '{schema}.*'}", pair.target.targetYaml())::verify)
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("Check upstream.url");
  }

  @Test
  void needsAnUpstream() {
    pair.job.define(Job.WATCHED + "tables: [{name: t}]");

    assertThatThrownBy(pair::verify)
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("set upstream.url");
  }
}
