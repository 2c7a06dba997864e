package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.db.Session;
import dev.plumline.testing.Job;
import dev.plumline.testing.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A large bounded append passes staging by, and ends as it would have through staging. */
class DirectAppendTest {
  private static final String APPEND = "batch: {size: 100}\ntables: [{name: t, mode: copy}]\n";
  private static final String BODY = "a\\tb\\\\" + "x".repeat(11_000);
  private static final String COUNT = "SELECT count(*), count(DISTINCT id) FROM t";
  private static final String NOTE_STAGING =
      "post-sql: INSERT INTO staged SELECT count(*) > 0 FROM pg_attribute WHERE attname = '_nulls'";

  @AutoClose final Relay relay = new Relay(Postgres.sharedServer());
  @RegisterExtension final Job job = new Job(new Postgres(relay.address()));

  @Test
  void rowsAreWrittenOnceWithTheirDefaults() throws Exception {
    load(
        "n serial, id int, fee money, body text, gap int DEFAULT 7, note text, last text DEFAULT 'z'",
        id -> ",'fee':-1.255" + (id % 2 == 0 ? ",'note':'even'" : ""));

    assertThat(job.db.rows("SELECT * FROM staged")).containsExactly("f");
    assertThat(
            job.db.rows(
                """
                SELECT count(DISTINCT n), count(DISTINCT id), count(note), fee::numeric, left(body, 5), gap, last
                FROM t GROUP BY 4, 5, 6, 7"""))
        .containsExactly("300|300|150|-1.26|a\tb\\x|7|z");
    assertThat(job.status().tables().get(0).totals().inserted()).isEqualTo(300);
  }

  @Test
  void defaultThatOnlySomeRowsTakeSendsTheRestThroughStaging() throws Exception {
    load("id int, body text, size int DEFAULT 7", id -> id == 150 ? "" : ",'size':1");

    assertThat(job.db.rows("SELECT size, count(*) FROM t GROUP BY 1"))
        .containsExactlyInAnyOrder("1|299", "7|1");
  }

  @Test
  void refusedRowIsSetAsideWithItsOrigin() throws Exception {
    load("id int CHECK (id <> 250), body text", id -> "");

    assertThat(job.db.rows(COUNT)).containsExactly("299|299");
    assertThat(job.db.rows("SELECT origin FROM plumline.rejects"))
        .singleElement()
        .asString()
        .endsWith("1.jsonl:251");
  }

  @Test
  void ruleIsFollowed() throws Exception {
    job.db.execute("CREATE TABLE t (id int, body text); CREATE TABLE other (id int)");
    job.db.execute("CREATE RULE r AS ON INSERT TO t DO ALSO INSERT INTO other VALUES (new.id)");
    feed(id -> "").define(Job.FILES + APPEND).run();

    assertThat(job.db.count("other")).isEqualTo(300);
  }

  @Test
  void failureAtTheEndLoadsNothing() throws Exception {
    job.db.execute("CREATE TABLE t (id int, body text)");
    Job.Running running = feed(id -> "").define(Job.FILES + APPEND, "post-sql: SELECT 1/0").start();

    assertThat(running.end()).get().asString().contains("target.post-sql", "division by zero");
    assertThat(job.db.count("t")).isZero();
  }

  @Test
  void migrationThatHoldsTheNextTableAndWaitsForThisOneGetsThrough() throws Exception {
    assumeTrue(job.db.server().limitsIdling(), "The rows are staged");
    job.db.execute("CREATE TABLE t (id int, body text); CREATE TABLE u (n serial, id int)");
    feed(id -> "");
    Path in = job.folder().resolve("in");
    Files.move(in.resolve("1.jsonl"), in.resolve("t.jsonl"));
    Files.writeString(in.resolve("u.jsonl"), "{\"id\":1}");
    job.define(Job.FILES + APPEND.replace("name: t", "name: 'public.{table}'"), "retry-for: 6s");

    Job.Running running;
    try (Session migration = job.db.session()) {
      migration.execute("BEGIN; ALTER TABLE u ADD added int");
      running = job.start();
      job.awaitRows(
          "SELECT DISTINCT 1 FROM pg_locks WHERE relation = 't'::regclass AND mode = 'RowExclusiveLock'",
          "1");
      migration.execute("ALTER TABLE t ADD added int; COMMIT");
    }

    assertThat(running.end()).isEmpty();
    assertThat(job.db.rows(COUNT)).containsExactly("300|300");
    assertThat(job.db.count("u")).isOne();
  }

  @ParameterizedTest
  @EnumSource
  void cutConnectionLoadsEverythingOnce(Relay.Cut where) throws Exception {
    Future<Void> cut = relay.cut(where);
    load("id int, body text", id -> "");

    assertThat(cut).isDone();
    assertThat(job.db.rows(COUNT)).containsExactly("300|300");
    assertThat(job.db.count("staged")).isOne();
    assertThat(job.status().commits()).isOne();
  }

  private void load(String columns, IntFunction<String> fields) throws Exception {
    job.db.execute("CREATE TABLE t (%s); CREATE TABLE staged (used boolean)".formatted(columns));
    feed(fields).define(Job.FILES + APPEND, NOTE_STAGING).run();
  }

  private Job feed(IntFunction<String> fields) throws IOException {
    return job.feed(
        IntStream.range(0, 300)
            .mapToObj(id -> "{'id':%d,'body':'%s'%s}".formatted(id, BODY, fields.apply(id)))
            .toArray(String[]::new));
  }
}
