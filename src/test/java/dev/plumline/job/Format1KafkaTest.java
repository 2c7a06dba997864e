package dev.plumline.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import dev.plumline.testing.S3;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Restores what release 1.0 stored for two Kafka jobs that share a work schema: a savepoint of
 * each, taken on RocksDB at parallelism 2, and a dump of their database. Never make them again.
 *
 * <p>{@code records.tsv} has what they had read: its fate, topic, partition and value. Each
 * savepoint holds two commits that are staged and not yet made. That of {@code shop} also holds
 * unfinished export files; its earlier files were published, and are not here.
 */
class Format1KafkaTest {
  private static final Path FIXTURE = Path.of("src/test/resources/format-1/kafka").toAbsolutePath();
  private static final Kafka KAFKA = Kafka.shared();

  @RegisterExtension final S3 s3 = new S3();
  @RegisterExtension final Job job = new Job();

  @BeforeAll
  static void fillTopics() throws IOException {
    fill(KAFKA);
  }

  private static void fill(Kafka kafka) throws IOException {
    kafka.createTopic("shop", 4);
    kafka.createTopic("tickets", 2);
    kafka.createTopic("stock", 2);
    for (String line : Files.readAllLines(FIXTURE.resolve("records.tsv"))) {
      String[] fields = line.split("\t", -1);
      kafka.sendTo(fields[1], Integer.parseInt(fields[2]), fields[3]);
    }
  }

  @BeforeEach
  void fillDatabase() throws IOException {
    assumeFalse(job.db.server().greenplum(), "The dump is PostgreSQL's");
    job.db.execute(Files.readString(FIXTURE.resolve("database.sql")));
    job.flink.setString("state.backend.type", "rocksdb");
  }

  @Test
  void debeziumJobKeepsLogPositionsPendingCommitsAndUnfinishedFiles() throws Exception {
    change(0, "accounts", "u", 250, "{'id':2,'owner':'late'}");
    change(0, "accounts", "u", 215, "{'id':3,'owner':'late'}");
    change(0, "accounts", "u", 400, "{'id':1,'owner':'newer'}");
    change(1, "notes", "u", 410, "{'id':1,'body':'newer'}");

    Job.Running running = resume(KAFKA, "shop", "format: debezium-json, topics: shop");
    job.awaitRows("SELECT * FROM accounts", "1|newer", "2|pending", "4|four", "5|quiet");
    job.awaitRows("SELECT * FROM notes", "1|newer");
    running.stop();

    assertThat(job.db.rows("SELECT origin FROM account_log"))
        .containsExactlyInAnyOrder(
            "shop-0@0",
            "shop-0@3",
            "shop-0@6",
            "shop-0@7",
            "shop-0@8",
            "shop-1@0",
            "shop-1@1",
            "shop-1@2",
            "shop-1@3",
            "shop-2@0");
    assertThat(job.db.rows("SELECT record FROM plumline.rejects WHERE job = 'shop'"))
        .containsExactly("broken");
    assertThat(job.status().records()).isEqualTo(16);
    assertThat(
            s3.keys().stream()
                .filter(key -> key.endsWith(".jsonl"))
                .flatMap(key -> new String(s3.get(key), UTF_8).lines())
                .map(line -> line.replaceFirst(",\"_seq\":\\d+", "")))
        .noneMatch(line -> line.contains("late"))
        .contains("{\"id\":2,\"owner\":\"pending\",\"_op\":\"upsert\"}")
        .containsOnlyOnce(
            "{\"id\":1,\"owner\":\"newer\",\"_op\":\"upsert\"}",
            "{\"id\":4,\"owner\":\"four\",\"_op\":\"upsert\"}");
  }

  @Test
  void jobTurnsIntoAMirrorThroughItsSavepoint() throws Exception {
    KAFKA.createTopic("mirrored", 1);
    job.define(
        """
        name: shop
        source: {type: kafka, bootstrap-servers: '%s', format: debezium-json, topics: [shop, mirrored]}
        batch: {timeout: 200ms}
        tables:
          - {name: "{schema}.*", evolve: true, order-by: log-position}
          - {name: account_log, from: accounts, mode: copy, unknown-fields: ignore}
          - {name: notes, evolve: true}
        """
            .formatted(KAFKA.bootstrapServers()));

    job.start(FIXTURE.resolve("shop").toString(), false);
    job.awaitRows("SELECT * FROM accounts WHERE id > 1", "2|pending", "4|four", "5|quiet");
    send("mirrored", 0, message("accounts", "u", 250, "{'id':2,'owner':'late'}"));
    send("mirrored", 0, message("accounts", "u", 500, "{'id':4,'owner':'four','tier':2}"));
    send("mirrored", 0, message("visits", "c", 510, "{'id':7}"));

    job.awaitRows("SELECT table_name FROM plumline.ddl", "public.accounts", "public.visits");
    job.awaitRows("SELECT * FROM visits", "7");
    job.awaitRows(
        "SELECT * FROM accounts WHERE id > 1", "2|pending|null", "4|four|2", "5|quiet|null");
    assertThat(job.db.rows("SELECT record FROM plumline.rejects WHERE job = 'shop'"))
        .containsExactly("broken");
  }

  @Test
  void jsonJobKeepsEnumOrderAndColumnsThatTheDatabaseRefused() throws Exception {
    send("tickets", 1, "{'id':2,'stage':'open','title':'late'}");
    send("tickets", 0, "{'id':4,'stage':'new','title':'late'}");
    send("tickets", 0, "{'id':1,'stage':'done'}");
    send("stock", 0, "{'id':1,'qty':4}");

    Job.Running running = resume(KAFKA, "desk", "format: json, topics: [tickets, stock]");
    job.awaitRows("SELECT * FROM stock", "1|4|came with the bad quantity|A", "2|6|stored|A");
    job.awaitRows("SELECT id FROM ticket_log", "1", "2", "4", "3", "4", "2", "4", "1");
    running.stop();

    assertThat(job.db.rows("SELECT * FROM tickets"))
        .containsExactlyInAnyOrder("1|done|one", "2|done|two", "3|open|three", "4|done|four");
    assertThat(job.db.count("ticket_log")).isEqualTo(8);
    assertThat(job.db.rows("SELECT origin FROM plumline.rejects WHERE job = 'desk'"))
        .containsExactly("stock-0@1");
    assertThat(job.status().records()).isEqualTo(13);

    // The partition stock-1 has had no record since format 1.
    send("tickets", 1, "{'id':5,'stage':'new'}");
    running = job.startFromTarget();
    job.awaitRows("SELECT stage FROM ticket_log WHERE id = 5", "new");
    running.stop();
    assertThat(job.status().records()).isEqualTo(14);
  }

  @Test
  void offsetThatExpiredBeforeTheUpgradeFailsTheJobAndLeavesAWayOn() throws Exception {
    try (Kafka own = new Kafka()) {
      fill(own);
      own.sendTo("tickets", 1, "{\"id\":8}", "{\"id\":9,\"stage\":\"new\"}");
      own.expire("tickets", 1, 3);

      assertThat(resume(own, "desk", "format: json, topics: [tickets, stock]").end())
          .get()
          .asString()
          .contains("tickets-1@2", "--from-target");
      job.startFromTarget();
      job.awaitRows("SELECT id FROM ticket_log", "1", "2", "4", "3", "4", "9");
    }
  }

  private Job.Running resume(Kafka kafka, String name, String source) throws Exception {
    job.define(
        "source: {type: kafka, bootstrap-servers: '%s', %s}\nbatch: {timeout: 200ms}\n"
                .formatted(kafka.bootstrapServers(), source)
            + Files.readString(FIXTURE.resolve(name + ".yaml")));
    assertThatThrownBy(job::start).hasMessageContaining("a second time");
    assertThatThrownBy(job::startFromTarget).hasMessageContaining("recorded no source positions");
    return job.parallelism(3).start(FIXTURE.resolve(name).toString(), false);
  }

  private static void change(int partition, String table, String op, long lsn, String row) {
    send("shop", partition, message(table, op, lsn, row));
  }

  private static String message(String table, String op, long lsn, String row) {
    return "{'op':'%s','after':%s,'source':{'connector':'postgresql','db':'shop','schema':'public','table':'%s','lsn':%d,'snapshot':'false'}}"
        .formatted(op, row, table, lsn);
  }

  private static void send(String topic, int partition, String value) {
    KAFKA.sendTo(topic, partition, value.replace('\'', '"'));
  }
}
