package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import dev.plumline.testing.Oracle;
import dev.plumline.testing.Postgres;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Every path of a commit, on the oldest PostgreSQL that is supported and on a current one. */
class PostgresVersionsTest {
  @Test
  @EnabledOnOs(value = OS.LINUX, architectures = "amd64")
  void worksOnPostgres96() throws Exception {
    try (ZipFile binaries = new ZipFile("target/test-servers/postgres-9.6.jar")) {
      exercise(
          Postgres.builder()
              .setPgBinaryResolver(
                  (system, machine) ->
                      binaries.getInputStream(binaries.getEntry("postgres-linux-x86_64.txz"))),
          "PostgreSQL 9.6");
    }
  }

  @Test
  void worksOnACurrentRelease() throws Exception {
    exercise(Postgres.builder(), "PostgreSQL 17");
  }

  private static void exercise(EmbeddedPostgres.Builder builder, String title) throws Exception {
    try (EmbeddedPostgres server = builder.start()) {
      Job job = new Job(new Postgres(Postgres.address(server)));
      try {
        assertThat(job.db.server().title()).startsWith(title);
        mergeDeleteAppendAndReject(job);
      } finally {
        job.afterEach(null);
      }
    }
  }

  private static void mergeDeleteAppendAndReject(Job job) throws Exception {
    job.db.execute(
        Oracle.TABLE
            + """
            ; CREATE TABLE copied (id int, v bigint, at timestamptz DEFAULT now());
            CREATE TABLE firsts (id int PRIMARY KEY, v bigint)""");
    String tables =
        """
        tables:
          - {name: t, from: .*, order-by: v, delete-when: {op: D}}
          - {name: copied, from: .*, mode: copy, unknown-fields: ignore}
          - {name: firsts, from: 1.jsonl, mode: insert, unknown-fields: ignore}
        """;
    Oracle oracle = new Oracle(96);
    List<Oracle.Made> first = oracle.next(60, 40);
    Job.Running running =
        job.feed(first.stream().map(Oracle.Made::json).toArray(String[]::new))
            .define(Job.WATCHED + tables)
            .start();
    job.awaitRows(Oracle.QUERY, oracle.rows());
    // A commit into a large table, and then a small one, look rows up in different ways.
    job.feed(oracle.nextLines(30_000, 20_000)).awaitRows("SELECT count(*) FROM copied", "30060");
    job.db.execute("ALTER TABLE t ADD CHECK (id >= 0); ANALYZE t");
    job.feed(oracle.nextLines(200, 40)).feed("{'id':-1,'v':1}", "broken");
    job.awaitRows("SELECT count(*) FROM copied", "30261");
    running.stop();

    Map<Integer, String> earliest = new HashMap<>();
    first.forEach(
        change -> earliest.putIfAbsent(change.id(), change.id() + "|" + change.version()));
    assertThat(new HashSet<>(job.db.rows(Oracle.QUERY)).equals(Set.of(oracle.rows())))
        .as("t equals the oracle")
        .isTrue();
    assertThat(job.db.rows("SELECT id, v FROM firsts"))
        .containsExactlyInAnyOrderElementsOf(earliest.values());
    assertThat(job.db.rows("SELECT table_name, count(*) FROM plumline.rejects GROUP BY 1"))
        .containsExactlyInAnyOrder(
            "null|1", "public.t|1", "public.firsts|" + (first.size() - earliest.size()));
    assertThat(job.status().tables())
        .anySatisfy(table -> assertThat(table.totals().deleted()).isPositive());
  }
}
