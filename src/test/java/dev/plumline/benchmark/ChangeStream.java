package dev.plumline.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.testing.Kafka;
import java.io.IOException;
import java.math.BigDecimal;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Whole-row changes to a table {@code t} of ten mixed columns, as Debezium's PostgreSQL connector
 * writes them without schemas. A row is a function of its id and its version, which is 0 at first
 * and then the number of its latest change, from 1.
 */
final class ChangeStream {
  static final int PARTITIONS = 4;
  static final String COLUMNS =
      "id, customer, status, amount, weight, paid, note, token, due, updated";

  private static final long PRIME = 2_654_435_761L;
  private static final int WEIGHTS = 9973;
  private static final int ABSENT = -1;
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
  private static final long FIRST_DAY = LocalDate.of(2026, 1, 1).toEpochDay();
  private static final List<String> STATUS = List.of("new", "paid", "packed", "sent", "returned");

  /** The same as {@link #row}, over {@code id} and {@code version}. */
  private static final List<String> VALUES =
      List.of(
              "(# % 1000000)::int",
              "(ARRAY['" + String.join("', '", STATUS) + "'])[(# % 5)::int + 1]",
              "(# % 10000000 * 0.01)::numeric(12, 2)",
              "(# % 100000)::float8 / 8",
              "# % 2 = 0",
              "CASE WHEN # % 4 > 0 THEN 'Leave it at gate ' || # || ' before noon' END",
              "md5(#::text)::uuid",
              "date '2026-01-01' + (# % 365)::int",
              "timestamptz '" + START + "' + version * interval '1 ms'")
          .stream()
          .map(value -> value.replace("#", "((id + version) * " + PRIME + " % 2147483647)"))
          .toList();

  final int rows;
  final int changes;

  /** Each change's id. It is negative for a delete. */
  private final int[] ids;

  /** By id, as all the changes leave it. */
  private final int[] versions;

  /** Ids are drawn from a pool, a tenth of which the table lacks. */
  ChangeStream(Settings settings) {
    rows = settings.scaled(4_000_000);
    changes = settings.scaled(1_500_000);
    int pool = settings.scaled(735_000);
    ids = new int[changes];
    versions = new int[rows + pool / 10 + 2];
    Arrays.fill(versions, rows + 1, versions.length, ABSENT);
    SplittableRandom random = new SplittableRandom(20_260_101);
    for (int number = 0; number < changes; number++) {
      int drawn = random.nextInt(pool);
      int id = 1 + (drawn % 10 == 0 ? rows + drawn / 10 : (int) (drawn * PRIME % rows));
      // Only a row that is there can go, which makes this a twentieth of all changes.
      boolean delete = versions[id] != ABSENT && random.nextInt(1000) < 54;
      ids[number] = delete ? -id : id;
      versions[id] = delete ? ABSENT : number + 1;
    }
  }

  long keys() {
    return Arrays.stream(ids).map(Math::abs).distinct().count();
  }

  long deletes() {
    return Arrays.stream(ids).filter(id -> id < 0).count();
  }

  /** Makes a topic that holds every change. One that is lost fails the check of the table. */
  String publish(Kafka kafka) throws NoSuchAlgorithmException {
    String topic = kafka.newTopic(PARTITIONS);
    MessageDigest md5 = MessageDigest.getInstance("MD5");
    boolean[] stored = new boolean[versions.length];
    Arrays.fill(stored, 0, rows + 1, true);
    try (KafkaProducer<String, String> producer =
        kafka.producer(Map.of("batch.size", "262144", "linger.ms", "20"))) {
      for (int number = 0; number < changes; number++) {
        int id = Math.abs(ids[number]);
        String key = "{\"id\":" + id + "}";
        String value =
            ids[number] < 0
                ? message(key, "null", 'd', number)
                : message("null", row(id, number + 1, md5), stored[id] ? 'u' : 'c', number);
        stored[id] = ids[number] > 0;
        var unused = producer.send(new ProducerRecord<>(topic, key, value));
      }
    }
    return topic;
  }

  private static String row(long id, int version, MessageDigest md5) {
    long mixed = (id + version) * PRIME % Integer.MAX_VALUE;
    StringBuilder token =
        new StringBuilder(
            HexFormat.of().formatHex(md5.digest(Long.toString(mixed).getBytes(UTF_8))));
    IntStream.of(20, 16, 12, 8).forEach(at -> token.insert(at, '-'));
    return ("{\"id\":" + id + ",\"customer\":" + mixed % 1_000_000)
        + (",\"status\":\"" + STATUS.get((int) (mixed % 5)))
        + ("\",\"amount\":\"" + BigDecimal.valueOf(mixed % 10_000_000, 2))
        + ("\",\"weight\":" + mixed % 100_000 / 8.0 + ",\"paid\":" + (mixed % 2 == 0))
        + ",\"note\":"
        + (mixed % 4 > 0 ? "\"Leave it at gate " + mixed + " before noon\"" : "null")
        + (",\"token\":\"" + token + "\",\"due\":" + (FIRST_DAY + mixed % 365))
        + (",\"updated\":\"" + START.plusMillis(version) + "\"}");
  }

  private static String message(String before, String after, char op, int number) {
    long millis = START.toEpochMilli() + number;
    long lsn = 24_000_000_000L + 184L * number;
    return ("{\"before\":" + before + ",\"after\":" + after)
        + ",\"source\":{\"version\":\"3.7.1.Final\",\"connector\":\"postgresql\",\"name\":\"shop\""
        + (",\"ts_ms\":" + millis + ",\"snapshot\":\"false\",\"db\":\"shop\"")
        + (",\"sequence\":\"[\\\"" + (lsn - 56) + "\\\",\\\"" + lsn + "\\\"]\"")
        + (",\"ts_us\":" + millis + "000,\"ts_ns\":" + millis + "000000")
        + (",\"schema\":\"public\",\"table\":\"t\",\"txId\":" + (7_000_000 + number / 3))
        + (",\"lsn\":" + lsn + ",\"xmin\":null},\"transaction\":null,\"op\":\"" + op)
        + ("\",\"ts_ms\":" + (millis + 40) + ",\"ts_us\":" + (millis + 40) + "000")
        + (",\"ts_ns\":" + (millis + 40) + "000000}");
  }

  Trial trial(Bench bench, Layout layout) throws SQLException, IOException {
    String[] names = COLUMNS.split(", ", -1);
    String values =
        IntStream.range(0, VALUES.size())
            .mapToObj(i -> VALUES.get(i) + " AS " + names[i + 1])
            .collect(Collectors.joining(", "));
    return bench.trial(
        layout.create(
            bench.server,
            "t",
            "SELECT id, %s FROM (SELECT generate_series(1, %d)::bigint AS id, 0 AS version) ids"
                .formatted(values, rows)));
  }

  /** Throws unless each id has its last version, and every column the value of that version. */
  void check(Database database) throws SQLException {
    long count = 0;
    long sum = 0;
    for (int id = 1; id < versions.length; id++) {
      count += versions[id] == ABSENT ? 0 : 1;
      sum += (id % WEIGHTS + 1L) * (versions[id] + 1);
    }
    String found =
        database.text(
            """
            SELECT count(*) || ' rows with checksum ' || sum((id %% %d + 1) * (version + 1)) || ', of which '
                   || count(nullif((%s) IS DISTINCT FROM (id, %s), false)) || ' are wrong'
            FROM (SELECT *, round(date_part('epoch', updated - '%s') * 1000)::int AS version FROM t OFFSET 0) t"""
                .formatted(WEIGHTS, COLUMNS, String.join(", ", VALUES), START));
    Bench.requireEqual(
        "The table", found, count + " rows with checksum " + sum + ", of which 0 are wrong");
  }
}
