package dev.plumline.benchmark;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.plumline.testing.Kafka;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/**
 * Loads a {@link ChangeStream} as Greenplum's streaming loader would: it copies the topic's
 * messages as they are, then unpacks and merges them in SQL, once.
 *
 * <p>It takes every short cut that this topic allows. The COPY is binary, into a temporary table,
 * and checks no JSON. Each key's last message is found by its Kafka key and offset, and only that
 * one is parsed.
 */
final class RawJson {
  private static final int BUFFER_BYTES = 1 << 16;

  private RawJson() {}

  static Timing load(Trial trial, Kafka kafka, String topic, int messages) throws Exception {
    boolean greenplum = trial.bench.server.greenplum();
    String spread = greenplum ? "DISTRIBUTED BY (%s)" : "";
    String appended = greenplum ? "WITH (appendonly = true)" : "";
    return SqlWays.transaction(
        trial,
        session -> {
          session.execute(
              "CREATE TEMP TABLE raw (key text, place bigint, value text) %s ON COMMIT DROP %s"
                  .formatted(appended, spread.formatted("key")));
          copy(session.jdbc().unwrap(PGConnection.class), kafka, topic, messages);
          for (String statement : merge(greenplum, spread.formatted("id"))) {
            session.execute(statement);
          }
        });
  }

  private static List<String> merge(boolean greenplum, String spread) {
    List<String> sql = new ArrayList<>();
    sql.add("SET LOCAL enable_mergejoin = off; SET LOCAL enable_nestloop = off");
    sql.add("ANALYZE raw (key, place)");
    sql.add(
        """
        CREATE TEMP TABLE sent (id bigint, customer int, status text, amount numeric, weight float8,
          paid boolean, note text, token uuid, due int, updated timestamptz) ON COMMIT DROP\s"""
            + spread);
    sql.add(
        """
        CREATE TEMP TABLE latest ON COMMIT DROP AS
        SELECT id, (r).id IS NOT NULL AS live, (r).customer, (r).status, (r).amount, (r).weight,
               (r).paid, (r).note, (r).token, date 'epoch' + (r).due AS due, (r).updated
        FROM (SELECT (key::json ->> 'id')::bigint AS id,
                     json_populate_record(NULL::sent, (value::json ->> 'after')::json) AS r
              FROM raw JOIN (SELECT key, max(place) AS place FROM raw GROUP BY key) newest USING (key, place)
              OFFSET 0) unpacked\s"""
            + spread);
    sql.add("ANALYZE latest (id, live)");
    String insert = "INSERT INTO t SELECT " + ChangeStream.COLUMNS + " FROM latest WHERE live";
    sql.add("DELETE FROM t USING latest WHERE t.id = latest.id");
    sql.add(greenplum ? insert : insert + " ORDER BY id");
    return sql;
  }

  private static void copy(PGConnection connection, Kafka kafka, String topic, int messages)
      throws SQLException {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", kafka.bootstrapServers(),
            "max.poll.records", 2000,
            "receive.buffer.bytes", -1);
    var bytes = new ByteArrayDeserializer();
    try (var consumer = new KafkaConsumer<>(settings, bytes, bytes);
        var out =
            new DataOutputStream(
                new BufferedOutputStream(
                    new PGCopyOutputStream(connection, "COPY raw FROM STDIN BINARY"),
                    BUFFER_BYTES))) {
      consumer.assign(
          IntStream.range(0, ChangeStream.PARTITIONS)
              .mapToObj(partition -> new TopicPartition(topic, partition))
              .toList());
      consumer.seekToBeginning(consumer.assignment());
      // The signature, no flags and no extension.
      out.write("PGCOPY\n".getBytes(US_ASCII));
      out.writeInt(0xFF0D0A00);
      out.writeLong(0);
      for (int left = messages; left > 0; ) {
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
          out.writeShort(3);
          out.writeInt(record.key().length);
          out.write(record.key());
          out.writeInt(Long.BYTES);
          out.writeLong(record.offset());
          out.writeInt(record.value().length);
          out.write(record.value());
          left--;
        }
      }
      out.writeShort(-1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
