package dev.plumline.verify;

import static dev.plumline.verify.Pair.counts;
import static dev.plumline.verify.Pair.examples;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.config.SetupException;
import dev.plumline.db.Activity;
import dev.plumline.db.Session;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.testing.MariaDb;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class SyncTest {
  @RegisterExtension final Pair pair = new Pair();

  /** Makes it look as if the job committed to a table just before the mending, after this SQL. */
  private void commitBeforeMending(String table, Runnable change) throws Exception {
    WorkSchema work = new WorkSchema(pair.job.spec());
    try (Session session = pair.target.session()) {
      work.create(session, pair.target.server());
    }
    pair.activity =
        new Activity() {
          boolean done;

          @Override
          public void doing(String what, long rows) {
            if (what.startsWith("Mending") && !done) {
              done = true;
              change.run();
              pair.target.execute(
                  "INSERT INTO plumline.table_commits VALUES ('%s', 1, '%s', now(), 0, 0, 0, 0, 0, 0, 0, '{}')"
                      .formatted(work.job(), table));
            }
          }
        };
  }

  @Test
  void writesOnlyTheRowsThatDifferAndRemovesCopies() throws Exception {
    pair.upstream.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t SELECT n, 'v' || n FROM generate_series(1, 700) n");
    pair.target.execute(
        """
        CREATE TABLE t (id int, v text, touched boolean) %s;
        INSERT INTO t VALUES (1, 'v1'), (2, 'old'), (3, 'v3'), (3, 'v3'), (3, 'other'), (9000, 'ghost')"""
            .formatted(pair.onGreenplum("WITH (appendonly = true) DISTRIBUTED RANDOMLY")));

    Finding found = pair.tables("{name: t, key: id, set: {touched: 'true'}}").sync().get(0);

    assertThat(found.verdict()).isEqualTo(Finding.Verdict.MENDED);
    assertThat(found.differences().extra()).isEqualTo(3);
    assertThat(pair.target.rows("SELECT id, v FROM t ORDER BY id"))
        .isEqualTo(pair.upstream.rows("SELECT * FROM t ORDER BY id"));
    assertThat(pair.target.rows("SELECT id FROM t WHERE touched IS NULL")).containsExactly("1");
    assertThat(counts(pair.sync())).containsExactly("public.t equal 0 0 0");
  }

  @Test
  void rowsAreReadAgainIfTheJobHasCommittedSince() throws Exception {
    pair.both("CREATE TABLE t (code text, day date, v int, PRIMARY KEY (code, day))");
    pair.upstream.execute(
        "INSERT INTO t VALUES ('it''s', '2026-01-01', 1), ('gone', '2026-01-01', 1), ('a\\b', 'infinity', 1)");
    pair.target.execute(
        "INSERT INTO t VALUES ('it''s', '2026-01-01', 0), ('back', '2026-01-02', 1), ('ghost', '2026-01-02', 1)");
    pair.tables("{name: t}");
    commitBeforeMending(
        "public.t",
        () ->
            pair.upstream.execute(
                "UPDATE t SET v = 2; DELETE FROM t WHERE code = 'gone'; INSERT INTO t VALUES ('back', '2026-01-02', 1)"));

    Finding found = pair.sync().get(0);

    pair.assertEqual("t");
    assertThat(found.mended().written()).isEqualTo(3);
  }

  @Test
  void followsForeignKeysAndFreesUniqueValues() throws Exception {
    assumeFalse(pair.target.server().greenplum(), "Greenplum enforces no foreign key");
    pair.both(
        """
        CREATE TABLE parent (id int PRIMARY KEY, name text UNIQUE);
        CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE, boss int REFERENCES child)""");
    pair.upstream.execute(
        """
        INSERT INTO parent VALUES (1, 'a'), (3, 'taken'); INSERT INTO child VALUES (1, 1, NULL), (999, 3, NULL);
        INSERT INTO child SELECT n, 1, 999 FROM generate_series(2, 300) n""");
    pair.target.execute(
        "INSERT INTO parent VALUES (2, 'taken'); INSERT INTO child VALUES (1, 2, NULL), (-1, 2, NULL)");

    assertThat(counts(pair.tables("{name: 'public.*'}").sync()))
        .containsExactly("public.child mended 300 1 1", "public.parent mended 2 1 0");
    pair.assertEqual("parent");
    pair.assertEqual("child");
  }

  @Test
  void rowsThatDoNotFitAreNamedAndTheirTwinsStay() throws Exception {
    pair.upstream.execute(
        "CREATE TABLE t (id bigint PRIMARY KEY, v text, n int); INSERT INTO t VALUES (1, 'long', 1), (2, 'a', -1), (3, 'b', 1), (9999999999, 'c', 1)");
    pair.target.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v varchar(2), n int CHECK (n > 0)); INSERT INTO t VALUES (1, 'lo', 1)");

    Finding found = pair.tables("{name: t}").sync().get(0);

    assertThat(found.verdict()).isEqualTo(Finding.Verdict.DIFFERS);
    assertThat(found.left()).isEqualTo(3);
    assertThat(
            found.differences().first().stream().map(Finding.Example::reason).toList().toString())
        .contains("t_n_check", "\"9999999999\" in column id", "\"long\" in column v");
    assertThat(pair.target.rows("SELECT * FROM t ORDER BY id")).containsExactly("1|lo|1", "3|b|1");
  }

  @Test
  void deletesMostOfATableOrAllOfItOnlyWhenAllowed() throws Exception {
    pair.both("CREATE TABLE big (id int PRIMARY KEY); CREATE TABLE small (id int PRIMARY KEY)");
    pair.upstream.execute("INSERT INTO big SELECT generate_series(1, 500)");
    pair.target.execute(
        "INSERT INTO big SELECT generate_series(1, 1001); INSERT INTO small VALUES (1)");

    assertThatThrownBy(pair.tables("{name: 'public.*'}")::sync)
        .isInstanceOf(SetupException.class)
        .hasMessageContainingAll(
            "501 of the 1,001 rows of public.big",
            "1 of the 1 rows of public.small",
            "--allow-deletes");
    assertThat(pair.target.count("big") + pair.target.count("small")).isEqualTo(1002);

    pair.target.execute("DELETE FROM big WHERE id = 1");
    assertThat(counts(pair.tables("{name: big}").sync()))
        .containsExactly("public.big mended 1 501 0");
    assertThat(counts(pair.tables("{name: small}").sync(true)))
        .containsExactly("public.small mended 0 1 0");
  }

  @Test
  void upstreamWhoseRowsDoNotFitEmptiesNoTable() {
    pair.upstream.execute("CREATE TABLE t (id text PRIMARY KEY); INSERT INTO t VALUES ('x')");
    pair.target.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");

    assertThatThrownBy(pair.tables("{name: t}")::sync).hasMessageContaining("has 0 that fit it");
    assertThat(pair.target.rows("SELECT * FROM t")).containsExactly("1");
  }

  @Test
  void mendsEachLayoutOfGreenplum() throws Exception {
    assumeTrue(pair.target.server().greenplum(), "Only Greenplum has them");
    List<String> layouts =
        List.of(
            "DISTRIBUTED REPLICATED",
            "DISTRIBUTED BY (n)",
            "WITH (appendonly = true, orientation = column) DISTRIBUTED BY (id)",
            "DISTRIBUTED BY (id) PARTITION BY RANGE (n) (START (0) END (9) EVERY (3))");
    pair.upstream.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT n, n FROM generate_series(1, 8) n");
    for (String layout : layouts) {
      pair.target.execute(
          """
          DROP TABLE IF EXISTS t; CREATE TABLE t (id int, n int) %s; DROP SCHEMA IF EXISTS plumline CASCADE;
          INSERT INTO t VALUES (1, 1), (2, 7), (3, 3), (3, 4), (9, 0)"""
              .formatted(layout));
      pair.tables("{name: t, key: id}");
      commitBeforeMending("public.t", () -> {});

      assertThat(pair.sync().get(0).verdict()).as(layout).isEqualTo(Finding.Verdict.MENDED);
      pair.assertEqual("t");
    }
  }

  @Test
  void severalSourceTablesFillOne() throws Exception {
    pair.upstream.execute(
        """
        CREATE TABLE part_1 (id int PRIMARY KEY, v text); INSERT INTO part_1 VALUES (1, 'a');
        CREATE TABLE part_2 (id int PRIMARY KEY); INSERT INTO part_2 VALUES (1), (2)""");
    pair.target.execute(
        """
        CREATE TABLE t (part text, id int, v text, PRIMARY KEY (part, id));
        INSERT INTO t VALUES ('part_2', 1, 'kept'), ('part_1', 2, 'ghost')""");
    pair.tables("{name: t, from: 'part_\\d', fields: {part: $table}}");
    commitBeforeMending("public.t", () -> {});

    assertThat(examples(pair.sync().get(0)))
        .containsExactly("missing 1,part_1", "missing 2,part_2", "extra 2,part_1");
    assertThat(pair.target.rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder("part_1|1|a", "part_2|1|kept", "part_2|2|null");
  }

  @Test
  void makesWhatEvolveAllows() throws Exception {
    pair.upstream.execute(
        """
        CREATE TABLE fresh (id int PRIMARY KEY, v text); INSERT INTO fresh VALUES (1, 'a');
        CREATE TABLE "Fresh" (id int PRIMARY KEY); INSERT INTO "Fresh" VALUES (2), (3);
        CREATE TABLE grown (id int PRIMARY KEY, v varchar(9), added int DEFAULT 7); INSERT INTO grown VALUES (1, 'longer')""");
    pair.target.execute("CREATE TABLE grown (id int PRIMARY KEY, v varchar(2))");
    pair.tables("{name: 'public.*', evolve: true}");

    assertThat(counts(pair.verify()))
        .containsExactly(
            "public.\"Fresh\" absent 0 0 0",
            "public.fresh absent 0 0 0",
            "public.grown differs 1 0 0");
    assertThat(counts(pair.sync()))
        .containsExactly(
            "public.\"Fresh\" mended 2 0 0",
            "public.fresh mended 1 0 0",
            "public.grown mended 1 0 0");
    pair.assertEqual("fresh");
    pair.assertEqual("grown");
    assertThat(pair.target.rows("SELECT DISTINCT origin FROM plumline.ddl"))
        .containsExactly("sync");
  }

  @Test
  void tableThatItsEntryCannotServeFailsAloneAndAKeyMayBeRenamed() throws Exception {
    pair.upstream.execute(
        """
        CREATE TABLE bare (n int); INSERT INTO bare VALUES (1);
        CREATE TABLE keyed (id int PRIMARY KEY); INSERT INTO keyed VALUES (1)""");
    pair.target.execute("CREATE TABLE renamed (number int)");
    pair.tables(
        "{name: 'ods.*', evolve: true, on-delete: ignore, from: '.*'}, {name: renamed, from: keyed, fields: {number: id}}");
    List<Finding> found = pair.sync();

    assertThat(found)
        .extracting(one -> one.table() + " " + one.verdict().word())
        .contains("ods.bare failed", "public.renamed mended");
  }

  @Test
  void widensJustTheColumnsThatAValueOutgrows() throws Exception {
    pair.upstream.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a text, b text); INSERT INTO t VALUES (1, 'longer', 'ok')");
    pair.target.execute("CREATE TABLE t (id int PRIMARY KEY, a varchar(2), b varchar(2))");

    assertThat(counts(pair.tables("{name: t, evolve: true}").sync()))
        .containsExactly("public.t mended 1 0 0");
    pair.assertEqual("t");
    assertThat(pair.target.rows("SELECT pg_typeof(a)::text, pg_typeof(b)::text FROM t"))
        .containsExactly("text|character varying");
  }

  @Test
  void canBeCutOffAndRunAgain() throws Exception {
    pair.both("CREATE TABLE t (id int PRIMARY KEY)");
    pair.upstream.execute("INSERT INTO t SELECT generate_series(1, 1000)");
    pair.tables("{name: t}").activity =
        (what, rows) -> {
          if (what.startsWith("Mending") && rows > 0) {
            throw new CancellationException();
          }
        };

    assertThatThrownBy(pair::sync).isInstanceOf(CancellationException.class);
    assertThat(pair.target.count("t")).isBetween(1L, 999L);
    pair.activity = (what, rows) -> {};
    pair.sync();

    pair.assertEqual("t");
    pair.job.awaitRows("SELECT relname FROM pg_class WHERE relname LIKE 'plumline%'");
  }

  @Test
  void upstreamMayBeMariaDb(@TempDir Path directory) throws Exception {
    pair.target.execute(
        """
        CREATE TABLE t (id uuid, made timestamp(3), flag boolean, big numeric, f real, at timestamptz, span interval, bits int,
                        tags text[], j jsonb, v text, PRIMARY KEY (id, made));
        INSERT INTO t (id, made) VALUES ('00000000-0000-0000-0000-000000000009', 'infinity')""");
    try (MariaDb maria = new MariaDb(directory)) {
      maria.execute(
          """
          CREATE TABLE t (id binary(16), made datetime(3), flag boolean, big bigint unsigned, f float, at timestamp NULL, span time,
                          bits bit(9), tags set('a', 'b'), j json, v varchar(9), PRIMARY KEY (id, made))""");
      maria.execute(
          """
          INSERT INTO t VALUES (x'000000000000000000000000000000ff', '2026-03-08 02:30:00.123', 2, 18446744073709551615, 1.1,
                                '2026-01-01 05:00:00', '-30:00:00', 257, 'a,b', '{"k": [1]}', 'old')""");
      pair.tables("{name: t}", "  url: '%s'\n  username: root\n".formatted(maria.url("mariadb")));
      commitBeforeMending("public.t", () -> execute(maria, "UPDATE t SET v = 'new 😀'"));

      assertThat(counts(pair.sync())).containsExactly("public.t mended 1 1 0");
      assertThat(
              pair.target.rows(
                  "SELECT id, made, flag, big, f::numeric, at, span, bits, tags, j, v FROM t"))
          .containsExactly(
              "00000000-0000-0000-0000-0000000000ff|2026-03-08 02:30:00.123|t|18446744073709551615|1.1|2026-01-01 00:00:00+00|-30:00:00|257|{a,b}|{\"k\": [1]}|new 😀");
      pair.tables("{name: t}", "  url: '%s'\n  username: root\n".formatted(maria.url("mysql")));
      assertThat(counts(pair.verify())).containsExactly("public.t equal 0 0 0");

      // The URL names one database, and from names more.
      maria.execute("CREATE DATABASE db2");
      maria.execute("CREATE TABLE db2.t (id binary(16), made datetime(3))");
      maria.execute("INSERT INTO db2.t VALUES (x'000000000000000000000000000000aa', '2026-01-01')");
      assertThat(counts(pair.verify())).containsExactly("public.t equal 0 0 0");
      pair.tables(
          "{name: t, from: 'db\\d?\\.t'}",
          "  url: '%s'\n  username: root\n".formatted(maria.url("mariadb")));
      assertThat(counts(pair.verify())).containsExactly("public.t differs 1 0 0");

      // Debezium sends the epoch for an all-zero date that may not be null.
      maria.execute("CREATE TABLE zeros (d date PRIMARY KEY, t datetime NOT NULL, n date)");
      maria.execute("INSERT INTO zeros VALUES (0, 0, 0)");
      pair.target.execute("CREATE TABLE zeros (d date PRIMARY KEY, t timestamp, n date)");
      pair.tables(
          "{name: zeros}", "  url: '%s'\n  username: root\n".formatted(maria.url("mariadb")));
      commitBeforeMending("public.zeros", () -> {});
      pair.sync();
      assertThat(pair.target.rows("SELECT * FROM zeros"))
          .containsExactly("1970-01-01|1970-01-01 00:00:00|null");
    }
  }

  private static void execute(MariaDb maria, String sql) {
    try {
      maria.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
