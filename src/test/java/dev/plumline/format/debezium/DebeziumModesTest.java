package dev.plumline.format.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.plumline.testing.Job;
import dev.plumline.testing.Postgres;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a real connector writes with structured times and with each string form of bytes. */
class DebeziumModesTest {
  private static final String COLUMNS =
      """
      (id int PRIMARY KEY, d date, t time, tz timetz, ts timestamp, at timestamptz, i interval,
       ds date[], tss timestamp[], b bytea, bs bytea[], big bytea, m mood NOT NULL, u uuid NOT NULL)""";
  private static final String ROWS =
      """
      INSERT INTO t (id, d, t, tz, ts, at, i, ds, tss, b, bs, m, u)
      SELECT n + %d, d::date, t::time, tz::timetz, ts::timestamp, (ts || zone)::timestamptz, i::interval,
        ARRAY['2024-02-29'::date, NULL], ARRAY['2024-02-29 12:00:00.5'::timestamp], b::bytea, ARRAY[b::bytea], 'ok', md5(d)::uuid
      FROM (VALUES
        (1, '2024-02-29', '23:59:59.999999', '10:00:00.5+05:30', '1969-12-31 23:59:59.000001', '-03', '1 year -2 mons 3 days -04:05:06.789', '\\xfbff00'),
        (2, '0044-03-15 BC', '00:00', '24:00-01', '0044-03-15 12:00 BC', ' UTC', '-00:00:00.5', ''),
        (3, 'infinity', '12:00', '00:00+00', '-infinity', '', '-1 mon +1000:00:00', '\\x1234'),
        (4, '12345-01-01', '12:00', '00:00+00', '12345-01-01 00:00', ' UTC', '0', '\\x00')) v (n, d, t, tz, ts, zone, i, b)""";
  private static final String CELLS = "SELECT id, key, value FROM %s r, json_each_text(to_json(r))";

  private static EmbeddedPostgres server;

  @RegisterExtension final Postgres source = new Postgres(Postgres.address(server));
  @RegisterExtension final Job job = new Job(new Postgres(Postgres.address(server)));

  private final List<String> messages = new CopyOnWriteArrayList<>();

  @BeforeAll
  static void startServer() throws IOException {
    server = Postgres.builder().setServerConfig("wal_level", "logical").start();
  }

  @AfterAll
  static void stopServer() throws IOException {
    server.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"hex", "base64-url-safe"})
  void tablesEqualTheSourceWithAndWithoutSchemas(String binary) throws Exception {
    String mood = "CREATE TYPE mood AS ENUM ('ok');";
    source.execute(mood + "CREATE TABLE t " + COLUMNS);
    source.execute("ALTER TABLE t ALTER big SET STORAGE EXTERNAL");
    source.execute(ROWS.formatted(0));
    try (DebeziumEngine<ChangeEvent<String, String>> engine = engine(binary)) {
      new Thread(engine, "debezium").start();
      awaitMessageWith("\"snapshot\":\"last\"");
      source.execute(ROWS.formatted(10));
      // With base64 strings, Debezium sends null for an unchanged TOAST value.
      if (binary.equals("hex")) {
        source.execute("UPDATE t SET big = repeat('x', 9000)::bytea WHERE id = 1");
      }
      source.execute("UPDATE t SET t = '01:02' WHERE id = 1");
      source.execute(
          "INSERT INTO t (id, m, u) VALUES (20, 'ok', md5('')::uuid); DELETE FROM t WHERE id = 20");
      awaitMessageWith("\"op\":\"d\"");
    }
    List<String> lines = new ArrayList<>(messages);
    for (String message : messages) {
      String payload = new JsonMapper().readTree(message).get("payload").toString();
      lines.add(payload.replace("\"table\":\"t\"", "\"table\":\"bare\""));
    }

    job.db.execute(
        mood
            + "CREATE TABLE t %s; CREATE TABLE bare (LIKE t INCLUDING ALL);".formatted(COLUMNS)
            + "CREATE TABLE log (id int, m mood, u uuid, op text)");
    job.define(
            """
            source: {format: debezium-json, path: in, debezium: {binary: %s}}
            tables: [{name: t}, {name: bare}, {name: log, from: t, mode: copy, fields: {op: $op}}]
            """
                .formatted(binary))
        .feed(lines.toArray(String[]::new))
        .run();

    assertThat(job.db.rows("SELECT reason FROM plumline.rejects")).isEmpty();
    for (String table : List.of("t", "bare")) {
      List<String> wrong = new ArrayList<>(job.db.rows(CELLS.formatted(table)));
      assertThat(job.db.count(table)).isEqualTo(8);
      wrong.removeAll(source.rows(CELLS.formatted("t")));
      assertThat(wrong).as("cells of %s that differ from the source's", table).isEmpty();
    }
    assertThat(job.db.rows("SELECT id FROM log WHERE op = 'delete'")).containsExactly("20");
  }

  private void awaitMessageWith(String text) {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> messages.stream().anyMatch(message -> message.contains(text)));
  }

  private DebeziumEngine<ChangeEvent<String, String>> engine(String binary) {
    Properties settings = new Properties();
    settings.put("name", binary);
    settings.put("topic.prefix", binary);
    // The engine demands a broker's address, and never uses it.
    settings.put("bootstrap.servers", "127.0.0.1:" + server.getPort());
    settings.put("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore");
    settings.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
    settings.put("plugin.name", "pgoutput");
    settings.put("slot.drop.on.stop", "true");
    settings.put("database.hostname", "127.0.0.1");
    settings.put("database.port", Integer.toString(server.getPort()));
    settings.put("database.user", source.username());
    settings.put("database.dbname", source.rows("SELECT current_database()").get(0));
    settings.put("time.precision.mode", "structured");
    settings.put("binary.handling.mode", binary);
    settings.put("tombstones.on.delete", "false");
    settings.put("poll.interval.ms", "50");
    return DebeziumEngine.create(Json.class)
        .using(settings)
        .notifying(event -> messages.add(event.value()))
        .build();
  }
}
