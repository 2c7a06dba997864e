package dev.plumline.verify;

import static dev.plumline.verify.Pair.counts;
import static dev.plumline.verify.Pair.examples;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a table should hold depends on its entries' rules. */
class EntryRulesTest {
  @RegisterExtension final Pair pair = new Pair();

  private void assertMendedTo(String query, String... rows) throws Exception {
    assertThat(pair.sync().get(0).verdict()).isEqualTo(Finding.Verdict.MENDED);
    assertThat(pair.target.rows(query)).containsExactlyInAnyOrder(rows);
    assertThat(counts(pair.verify())).containsExactly("public.t equal 0 0 0");
  }

  @Test
  void keylessTableIsAMultiset() throws Exception {
    pair.upstream.execute(
        """
        CREATE TABLE t (n numeric, j json, r real);
        INSERT INTO t VALUES (1.0, '{"a": 1}', 0.1), (2, '[2]', 0), (3, NULL, NULL), (3, NULL, NULL), (3, NULL, NULL)""");
    pair.target.execute(
        """
        CREATE TABLE t (n numeric, j json, r float8, op text);
        INSERT INTO t VALUES (1.00, '{"a":1}', 0.1::real, 'x'), (3, NULL, NULL, 'x'),
          (2.0, '[ 2]', 0, 'y'), (2.00, '[2 ]', 0, 'z'), (2, '[2]', 0, NULL), (NULL, NULL, NULL, 'x')""");
    pair.tables("{name: t, mode: keyless, fields: {op: $op}}");

    assertThat(counts(pair.verify())).containsExactly("public.t differs 2 3 0");
    assertMendedTo(
        "SELECT n::int, op IS NOT DISTINCT FROM 'insert' FROM t",
        "1|f",
        "2|f",
        "3|f",
        "3|t",
        "3|t");
  }

  @ParameterizedTest
  @CsvSource({"boolean, true, gone IS TRUE", "timestamptz, now(), gone IS NOT NULL"})
  void markedRowCountsAsAbsent(String type, String mark, String marked) throws Exception {
    pair.upstream.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')");
    pair.target.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, v text NOT NULL, gone %s);
        INSERT INTO t VALUES (1, 'a', NULL), (2, 'old', %s), (4, 'deleted', %2$s), (5, 'ghost', NULL)"""
            .formatted(type, mark));
    pair.tables("{name: t, on-delete: mark, mark-column: gone}");

    Finding found = pair.verify().get(0);

    assertThat(examples(found)).containsExactly("missing 2", "missing 3", "extra 5");
    assertThat(found.notes()).isEmpty();
    assertMendedTo(
        "SELECT id, v, " + marked + " FROM t",
        "1|a|f",
        "2|b|f",
        "3|c|f",
        "4|deleted|t",
        "5|ghost|t");

    pair.upstream.execute("DELETE FROM t");
    assertThatThrownBy(pair::sync).hasMessageContaining("3 of the 3 rows");
  }

  @Test
  void markColumnIsAddedIfEvolveAllows() throws Exception {
    pair.both("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
    pair.target.execute("INSERT INTO t VALUES (2)");

    Finding found = pair.tables("{name: t, on-delete: mark, evolve: [add]}").verify().get(0);

    assertThat(found.verdict()).isEqualTo(Finding.Verdict.DIFFERS);
    assertThat(found.notes()).containsExactly("the target lacks the mark column deleted_at");
    assertMendedTo("SELECT id, deleted_at IS NULL FROM t", "1|t", "2|f");
  }

  @ParameterizedTest
  @CsvSource({"clear, 1, 3|null|mine", "ignore, 0, 3|c|mine"})
  void rowsThatADeleteWouldHaveLeftStay(String rule, int extra, String left) throws Exception {
    pair.upstream.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')");
    pair.target.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, v text, own text);
        INSERT INTO t VALUES (1, 'old', NULL), (2, NULL, NULL), (3, 'c', 'mine')""");
    pair.tables("{name: t, columns: [id, v], on-delete: %s}".formatted(rule));

    assertThat(counts(pair.verify())).containsExactly("public.t differs 0 %d 1".formatted(extra));
    assertMendedTo("SELECT * FROM t", "1|a|null", "2|null|null", left);
  }

  @Test
  void upstreamWinsOverAStoredRowThatClaimsToBeNewer() throws Exception {
    pair.upstream.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')");
    pair.target.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text, lsn text); INSERT INTO t VALUES (1, 'old', 'ffff')");
    pair.tables(
        "{name: t, order-by: log-position, stored-rows: compare, fields: {lsn: $position}}");

    assertMendedTo("SELECT * FROM t", "1|a|ffff", "2|b|null");
  }

  @Test
  void wideRowIsTheFullJoinOfItsSources() throws Exception {
    pair.upstream.execute(
        """
        CREATE TABLE profiles (id int PRIMARY KEY, name text);
        INSERT INTO profiles VALUES (1, 'a'), (2, 'b'), (3, 'c'), (7, 'g');
        CREATE TABLE scores (id int PRIMARY KEY, score int, level int);
        INSERT INTO scores VALUES (1, 10, 1), (4, 40, 4), (7, 70, 7)""");
    pair.target.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, name text, score int, level int DEFAULT 0);
        INSERT INTO t VALUES (1, 'a', 11, 1), (2, 'b', NULL, 0), (3, 'c', 30, NULL), (5, 'e', 50, 5), (6, NULL, NULL, NULL)""");
    pair.tables(
        """
        {name: t, from: profiles, columns: [id, name]},
        {name: t, from: scores, columns: [id, score, level], on-delete: clear}""");

    List<Finding> found = pair.verify();

    assertThat(examples(found.get(0)))
        .containsExactly(
            "missing 4", "missing 7", "extra 5", "different 1 [score]", "different 3 [score]");
    assertMendedTo(
        "SELECT * FROM t",
        "1|a|10|1",
        "2|b|null|0",
        "3|c|null|null",
        "4|null|40|4",
        "6|null|null|null",
        "7|g|70|7");
  }
}
