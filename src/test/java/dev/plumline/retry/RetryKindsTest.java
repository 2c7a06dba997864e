package dev.plumline.retry;

import static dev.plumline.retry.Stepped.counts;
import static dev.plumline.retry.Stepped.reasons;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.plumline.testing.DuckDb;
import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import dev.plumline.testing.Registry;
import dev.plumline.verify.Mending;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Rejects of each kind of record and table. */
class RetryKindsTest {
  private static final String TABLE = "CREATE TABLE t (id int, code varchar(3))";
  private static final String WIDER = "ALTER TABLE t ALTER code TYPE text";

  @RegisterExtension final Stepped live = new Stepped();
  @RegisterExtension final Registry registry = new Registry();
  private final Job job = live.job;

  private static String change(String op, String before, String after) {
    return "{'op':'%s','before':%s,'after':%s,'source':{'table':'t'}}".formatted(op, before, after);
  }

  private static String insert(int id, String code) {
    return change("c", null, "{'id':%d,'code':'%s'}".formatted(id, code));
  }

  private void load(String source) throws Exception {
    job.db.execute(TABLE);
    job.define("source: {path: in, " + source + "}\ntables: [{name: t, mode: copy}]").run();
  }

  @Test
  void csvRowsAreAppendedOnceUnderTheirHeaderAndAsEdited() throws Exception {
    Files.writeString(job.folder().resolve("in/a.csv"), "code;id\nok;1\n\"lo;ng\";2\nx;three\n");
    load("format: csv, csv: {header: true}");

    assertThat(counts(live.sql(WIDER).retry())).containsExactly("1|0|1");
    assertThat(counts(live.edit("three", "3").retry())).containsExactly("1|0|0");
    assertThat(counts(live.retry())).isEmpty();
    assertThat(live.rows()).containsExactly("1|ok", "2|lo;ng", "3|x");
  }

  @Test
  void rejectFromBeforePreSqlIsNotAppendedBesideItsSecondReading() throws Exception {
    job.db.execute(TABLE);
    job.feed("{'id':1,'code':'long'}", "{'id':2,'code':'ok'}")
        .define(Job.FILES + "tables: [{name: t, mode: copy}]", "pre-sql: DELETE FROM t");
    job.run();
    job.run();

    RetryReport report = live.sql(WIDER).retry();

    assertThat(live.rows()).containsExactly("1|long", "2|ok");
    assertThat(counts(report)).containsExactly("1|0|1");
    assertThat(Stepped.reasons(report)).contains("pre-sql");
  }

  @Test
  void bytesThatAreNoTextLoadOnlyOnceTheirEncodingIsKnown() throws Exception {
    Files.writeString(job.folder().resolve("in/a.csv"), "id,code\n1,ok\n2,é\n", ISO_8859_1);
    load("format: csv, csv: {header: true}");

    assertThat(counts(live.retry())).containsExactly("0|0|1");
    job.define(
        "source: {path: in, format: csv, encoding: ISO-8859-1}\ntables: [{name: t, mode: copy}]");
    assertThat(counts(live.retry())).containsExactly("1|0|0");
    assertThat(live.rows()).containsExactly("1|ok", "2|é");
  }

  @Test
  void avroRecordsKeepTheirTypes() throws Exception {
    Schema schema =
        Registry.schema(
            """
            {'type':'record','name':'r','fields':[{'name':'code','type':'string'},{'name':'bin','type':'bytes'},
              {'name':'at','type':{'type':'long','logicalType':'timestamp-millis'}}]}""");
    try (var file = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      file.create(schema, job.folder().resolve("in/a.avro").toFile());
      file.append(Registry.datum(schema, "{'code':'long','bin':'ab','at':86400000}"));
    }
    job.db.execute("CREATE TABLE t (n int, code varchar(3), bin bytea, at timestamptz)");
    job.define("source: {path: in, format: avro}\ntables: [{name: t, mode: copy}]").run();
    live.sql(WIDER).retry();

    assertThat(job.db.rows("SELECT code, bin::text, extract(epoch FROM at)::int FROM t"))
        .containsExactly("long|\\x6162|86400");
  }

  @Test
  void avroMessageIsUsedAsEditedUnlessATombstoneFollowed() throws Exception {
    Kafka kafka = Kafka.shared();
    String topic = kafka.newTopic(1);
    Schema key = Registry.schema(Registry.record("k", "id 'int'"));
    Schema row = Registry.schema(Registry.record("r", "id 'int'", "code 'string'"));
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (String id : List.of("1", "2")) {
      records.add(
          new ProducerRecord<>(
              topic,
              registry.message(key, "{'id':" + id + "}"),
              registry.message(row, "{'id':" + id + ",'code':'long'}")));
    }
    records.add(new ProducerRecord<>(topic, registry.message(key, "{'id':2}"), null));
    kafka.sendBytes(records);
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, code varchar(3))");
    job.define(
            "source: {type: kafka, bootstrap-servers: '%s', topics: [%s], stop: latest, format: avro, %s}\ntables: [{name: t}]"
                .formatted(kafka.bootstrapServers(), topic, registry.yaml()))
        .run();

    assertThat(counts(live.edit("long", "ok").retry())).containsExactly("1|1|0");
    assertThat(live.rows()).containsExactly("1|ok");
  }

  @Test
  void parquetRowsKeepTheirTypes() throws Exception {
    DuckDb.run(
        "COPY (SELECT 'long' AS code, 'ab'::blob AS bin, DATE '2020-02-03' AS day, 1.50 AS n) TO '%s'"
            .formatted(job.folder().resolve("in/a.parquet")));
    job.db.execute("CREATE TABLE t (n numeric, code varchar(3), bin bytea, day date)");
    job.define("source: {path: in, format: parquet}\ntables: [{name: t, mode: copy}]").run();
    live.sql(WIDER).retry();

    assertThat(job.db.rows("SELECT code, bin::text, day, n FROM t"))
        .containsExactly("long|\\x6162|2020-02-03|1.50");
  }

  @Test
  void recordGoesOnlyToTheTableThatRejectedIt() throws Exception {
    live.start(
            TABLE + "; CREATE TABLE u (id int, code text)",
            "{name: t, mode: copy, from: topic}, {name: u, mode: copy, from: topic}")
        .commit("{'id':1,'code':'long'}")
        .sql(WIDER)
        .retry();

    assertThat(job.db.rows("SELECT * FROM t UNION ALL SELECT * FROM u"))
        .containsExactly("1|long", "1|long");
  }

  @Test
  void retryThatBreaksOffLoadsNothingAndCanBeRunAgain() throws Exception {
    assumeFalse(job.db.server().greenplum(), "Its triggers differ");
    live.start(TABLE, "{name: t, mode: copy}").commit("{'id':1,'code':'long'}").sql(WIDER);
    live.sql(
        """
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE SQLSTATE ''XX000''; END';
        CREATE TRIGGER fail BEFORE DELETE ON plumline.rejects EXECUTE PROCEDURE fail()""");

    assertThatThrownBy(live::retry).isInstanceOf(SQLException.class);
    assertThat(live.rows()).isEmpty();
    live.sql("DROP FUNCTION fail() CASCADE").retry();
    assertThat(live.rows()).containsExactly("1|long");
  }

  @Test
  void keylessChangesCancelEachOtherOut() throws Exception {
    String longer = "{'id':1,'code':'long'}";
    live.start(TABLE, "debezium-json", "{name: t, mode: keyless}")
        .commit(insert(1, "long"), insert(1, "long"), insert(1, "long"))
        .commit(change("d", longer, null), change("u", longer, "{'id':1,'code':'ok'}"));

    assertThat(counts(live.sql(WIDER).retry())).containsExactly("5|0|0");
    assertThat(live.rows()).containsExactlyInAnyOrder("1|long", "1|ok");
  }

  @Test
  void truncateReplacesTheRejectsBeforeItAndNoneAfter() throws Exception {
    job.db.execute(TABLE + "; CREATE TABLE u (id int PRIMARY KEY, code varchar(3))");
    job.feed(insert(1, "long"))
        .define(
            Job.FILES.replace("json", "debezium-json")
                + "tables: [{name: t, mode: keyless, evolve: [truncate]}, {name: u, from: t, evolve: [truncate]}]")
        .run();
    Files.delete(job.folder().resolve("in/1.jsonl"));
    job.feed(insert(2, "long"), change("t", null, null), insert(3, "long")).run();
    live.sql(WIDER + "; " + WIDER.replace(" t ", " u "));

    assertThat(counts(live.retry())).containsExactly("1|2|0", "1|2|0");
    assertThat(job.db.rows("SELECT id FROM t UNION ALL SELECT id FROM u"))
        .containsExactly("3", "3");
  }

  @Test
  void soDoesOneOfAKeylessTableUnderAnEntryThatOrdersItsOthers() throws Exception {
    job.db.execute("CREATE TABLE t (id int, code varchar(3))");
    String change = "{'op':'%s','source':{'table':'t','lsn':%d},'after':{'id':1,'code':'%s'}}";
    job.feed(
            change.formatted("c", 1, "ok"),
            change.formatted("c", 2, "long"),
            change.formatted("t", 3, ""))
        .define(
            Job.FILES.replace("json", "debezium-json")
                + "tables: [{name: 'public.*', order-by: log-position, evolve: [truncate]}]")
        .run();

    assertThat(counts(live.sql(WIDER).retry())).containsExactly("0|1|0");
    assertThat(job.db.count("t")).isZero();
  }

  @Test
  void truncateStaysUntilASyncHasReplacedIt() throws Exception {
    job.db.execute(
        """
        CREATE SCHEMA app; CREATE TABLE app.t (id int PRIMARY KEY, code text); INSERT INTO app.t VALUES (2, 'new');
        CREATE TABLE t (id int PRIMARY KEY, code varchar(3))""");
    job.define(
        Job.WATCHED.replace("json", "debezium-json")
            + "tables: [{name: t}]\nupstream:\n"
            + job.db.targetYaml());
    live.restart(false).commit(insert(1, "long"), insert(2, "long"), change("t", null, null));
    live.attempt.close();
    live.attempt = null;

    assertThat(reasons(live.retry())).contains("the source table was truncated");
    try (Mending mending = Mending.open(job.spec(), (what, rows) -> {})) {
      mending.sync(Set::copyOf, false);
    }
    assertThat(counts(live.sql(WIDER).retry())).containsExactly("0|3|0");
    assertThat(live.rows()).containsExactly("2|new");
  }

  /** Leaves the rejects as format 1 wrote them: with no note, and one time for a statement. */
  private void forgetNotes() {
    String markers =
        job.db.rows("SELECT relname FROM pg_class WHERE relname ~ '^markers_[^_]*$'").get(0);
    live.sql("DROP TABLE plumline.reject_notes, plumline.table_writes, plumline." + markers)
        .sql(
            "UPDATE plumline.rejects SET rejected_at = (SELECT min(rejected_at) FROM plumline.rejects)");
  }

  @Test
  void rejectsOfFormat1LoadInSourceOrderWhereNothingCanBeNewer() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, code varchar(3) CONSTRAINT c CHECK (code <> 'no'))");
    job.feed("{'id':1,'c':'first'}", "{'id':2,'c':'long'}", "{'id':3,'c':'no'}")
        .feed("{'id':1,'c':'second'}", "{'id':2,'c':'new'}")
        .define(Job.FILES + "tables: [{name: t, fields: {code: c}}]")
        .run();
    forgetNotes();
    RetryReport report = live.sql("ALTER TABLE t DROP CONSTRAINT c; " + WIDER).retry();

    assertThat(live.rows()).containsExactly("1|second", "2|new", "3|no");
    assertThat(counts(report)).containsExactly("3|0|1");
    assertThat(reasons(report)).contains("a newer record may have written its row");
  }

  @Test
  void rejectOfFormat1DoesNotReviveARowWhoseDeleteFoundNothing() throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, code varchar(3))");
    job.feed(insert(1, "long"), change("d", "{'id':1}", null))
        .define(Job.FILES.replace("json", "debezium-json") + "tables: [{name: t}]")
        .run();
    forgetNotes();

    assertThat(reasons(live.sql(WIDER).retry())).contains("may have deleted its row");
    assertThat(live.rows()).isEmpty();
  }

  @Test
  void rowThatTheExportRejectedStays() throws Exception {
    job.db.execute("CREATE TABLE t (id int, code text)");
    job.feed("{'id':1,'code':'" + "x".repeat(2000) + "'}")
        .define(
            Job.FILES + "tables: [{name: t, mode: copy, export: {path: out, prefix: '{code}'}}]")
        .run();

    assertThat(reasons(live.retry())).contains("retry writes no files");
    assertThat(job.db.count("t")).isZero();
  }
}
