package dev.plumline.benchmark;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Changes to the table {@code t (id, c1 … cN, crt_time)}, whose rows begin with only the last of
 * those numbered columns set. Each change is a function of its number, and is a millisecond later
 * than the one before.
 *
 * <p>The changes come in five passes, which draw ids at random from the first 10%, 20% … 50% of
 * {@code span}. With one column a change, each pass sets its own; with more, they are drawn too.
 *
 * @param scattered whether the ids instead cover the whole span, with no id twice in a short time
 */
record Workload(int rows, int span, int changes, int columns, int perChange, boolean scattered) {
  static final String TABLES = "tables: [{name: t, key: id, order-by: crt_time}]\n";

  private static final int PASSES = 5;
  private static final long SEED = 20_260_101;
  private static final long PRIME = 2_654_435_761L;
  private static final int WEIGHTS = 9973;
  private static final LocalDateTime START = LocalDateTime.of(2026, 1, 1, 0, 0);
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS", Locale.ROOT);

  /** One change. It sets {@code columns}, which count from 1, to {@code values}. */
  record Change(int id, int[] columns, int[] values) {}

  static Workload reference(Settings settings) {
    return passes(settings.scaled(2_000_000), settings.scaled(2_000_000));
  }

  static Workload passes(int rows, int changes) {
    return new Workload(rows, rows, changes, PASSES, 1, false);
  }

  static Workload scattered(int rows, int changes) {
    return new Workload(rows, rows, changes, PASSES, 1, true);
  }

  Change change(int number) {
    SplittableRandom random = new SplittableRandom(SEED + number);
    int pass = (int) ((long) number * PASSES / changes);
    int id =
        1
            + (scattered
                ? (int) (number * PRIME % span)
                : random.nextInt(Math.max(1, span / 10 * (pass + 1))));
    int[] set =
        perChange == 1
            ? new int[] {pass + 1}
            : random.ints(1, columns + 1).distinct().limit(perChange).sorted().toArray();
    int[] values = new int[perChange];
    Arrays.setAll(values, i -> random.nextInt(1, 1_000_000));
    return new Change(id, set, values);
  }

  static String time(int number) {
    return TIME.format(START.plusNanos((number + 1L) * 1_000_000));
  }

  String json(int number) {
    Change change = change(number);
    StringBuilder json = new StringBuilder("{\"id\":").append(change.id());
    for (int i = 0; i < perChange; i++) {
      json.append(",\"c").append(change.columns()[i]).append("\":").append(change.values()[i]);
    }
    return json.append(",\"crt_time\":\"").append(time(number)).append("\"}").toString();
  }

  Stream<String> json(int from, int to) {
    return IntStream.range(from, to).mapToObj(this::json);
  }

  /** What the changes depend on, as a file's name. */
  String name() {
    return "%s-%d-in-%d-%d-of-%d"
        .formatted(scattered ? "scattered" : "passes", changes, span, perChange, columns);
  }

  Path jsonFile(Bench bench) throws Exception {
    return bench.input(
        name() + ".jsonl",
        out -> {
          for (int number = 0; number < changes; number++) {
            out.append(json(number)).append('\n');
          }
        });
  }

  /** The job file's source. */
  String source(Bench bench) throws Exception {
    return "source: {path: " + Job.quoted(jsonFile(bench)) + "}\n";
  }

  /** A text for each numbered column, in which {@code #} stands for the number. */
  String eachColumn(String text, String separator) {
    return IntStream.rangeClosed(1, columns)
        .mapToObj(column -> text.replace("#", "" + column))
        .collect(joining(separator));
  }

  Trial trial(Bench bench, Layout layout) throws SQLException, IOException {
    String values =
        eachColumn("NULL::int AS c#", ", ")
            .replace("NULL::int AS c" + columns, "id AS c" + columns);
    return bench.trial(
        layout.create(
            bench.server,
            "t",
            "SELECT id, %s, timestamp '%s' AS crt_time FROM (SELECT generate_series(1, %d) AS id) ids"
                .formatted(values, START, rows)));
  }

  int ids() {
    BitSet ids = new BitSet();
    IntStream.range(0, changes).forEach(number -> ids.set(change(number).id()));
    return ids.cardinality();
  }

  /**
   * Throws unless the table is as all the changes leave it. Every cell counts, by its id and
   * column.
   */
  void check(Database database) throws SQLException {
    String found =
        database
            .session()
            .one(
                """
        SELECT count(*), sum((id %% %d + 1) * (%s + round(date_part('epoch', crt_time - timestamp '%s') * 1000)::bigint))
        FROM t"""
                    .formatted(
                        WEIGHTS,
                        eachColumn("coalesce((# + 1) * (c# + 1::bigint), 0)", " + "),
                        START),
                row ->
                    row.getLong(1)
                        + " rows with checksum "
                        + new BigInteger(row.getString(2)).longValue());
    Bench.requireEqual("The table", found, rows + " rows with checksum " + checksum());
  }

  /**
   * The same sum, worked out without a database: going backwards, a cell's first value is its last.
   */
  private long checksum() {
    BitSet[] settled = Stream.generate(BitSet::new).limit(columns + 1L).toArray(BitSet[]::new);
    long sum = 0;
    for (int number = changes - 1; number >= 0; number--) {
      Change change = change(number);
      sum += settle(settled, change.id(), 0, number);
      for (int i = 0; i < perChange; i++) {
        sum += settle(settled, change.id(), change.columns()[i], change.values()[i]);
      }
    }
    for (int id = 1; id <= rows; id++) {
      sum += settle(settled, id, columns, id);
    }
    return sum;
  }

  /** A cell's share of the sum, unless it has been counted. Column 0 is the time. */
  private static long settle(BitSet[] settled, int id, int column, long value) {
    if (settled[column].get(id)) {
      return 0;
    }
    settled[column].set(id);
    return (id % WEIGHTS + 1L) * (column + 1) * (value + 1);
  }
}
