package dev.plumline.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import dev.plumline.testing.Program;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.util.TimeUtils;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A local run takes the {@link Traffic}, with a {@code sync} now and then, for as long as {@code
 * -Dplumline.soak=2h} says. Shapes change in the first ninth. After that, nothing may grow but the
 * tables, the export and the rejects.
 */
@EnabledIfSystemProperty(named = "plumline.soak", matches = ".+")
class SoakTest {
  private static final long SEED = Long.getLong("plumline.seed", 1);
  private static final int LINES = 9;
  private static final int SAMPLES_A_LINE = 8;
  private static final int SAMPLES = LINES * SAMPLES_A_LINE;
  private static final String TABLE_SIZES =
      """
      SELECT coalesce(sum(pg_total_relation_size(c.oid)), 0) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE relkind = 'r' AND NOT relisshared AND nspname = '%s' AND %s""";

  @RegisterExtension final Job job = new Job();

  /**
   * What is sampled, and by what factor its mean may rise from the middle third to the last. What
   * grows steadily from nothing rises by 1.67.
   */
  private enum Figure {
    HEAP_KB(1.05),
    STATE_KB(1.2),
    STAGING_KB(1.3),
    LEDGER_KB(1.3),
    CATALOG_KB(1.05),
    RELATIONS(1.02),
    CONNECTIONS(1.2);

    final double factor;

    Figure(double factor) {
      this.factor = factor;
    }
  }

  @Test
  void heapStateStagingAndCatalogStayFlat() throws Exception {
    Duration length = TimeUtils.parseDuration(System.getProperty("plumline.soak"));
    boolean gpfdist = DatabaseServer.fetchesFromHere(job.db);
    Path export = job.folder().resolve("out");
    // The oracle's keys are so few that state forgets none of them.
    Journal journal = new Journal(SEED, 10, export.toString(), () -> exported(export));
    try (Traffic traffic = new Traffic(Kafka.shared(), SEED, journal)) {
      traffic.define(
          job,
          "state: {ttl: %ds}\nbatch: {timeout: %dms}"
              .formatted(
                  Math.max(30, length.toSeconds() / 30), Math.min(5000, length.toMillis() / 300)),
          gpfdist ? "gpfdist: {bind: 127.0.0.1}" : "");
      try (Syncs syncs = new Syncs(job.spec());
          Program run =
              Program.plumline(
                  job.folder(), "run", "job.yaml", "--metrics", "0", "-Dparallelism.default=2")) {
        traffic.start(Duration.ofSeconds(1), 20);
        run.meanwhile().until(() -> job.status().commits() > 1);
        List<Map<Figure, Long>> samples = watch(run, traffic, syncs, length);

        run.meanwhile()
            .until(() -> job.status().tables().stream().anyMatch(table -> table.waitingRows() > 0));
        syncs.finish();
        traffic.finish();
        run.meanwhile()
            .until(() -> job.status().records() >= traffic.records() && journal.allExported());
        assertThat(job.status().records()).isEqualTo(traffic.records());
        traffic.assertLanded(job.db);
        assertThat(metric(run, "numRestarts")).isZero();
        System.out.printf(
            "Seed %d on %s%s: %,d records in %,d commits%n",
            SEED,
            job.db.server().title(),
            gpfdist ? " with gpfdist" : "",
            traffic.records(),
            job.status().commits());
        assertFlat(samples);
      }
    }
  }

  private List<Map<Figure, Long>> watch(Program run, Traffic traffic, Syncs syncs, Duration length)
      throws Exception {
    List<Map<Figure, Long>> samples = new ArrayList<>();
    Instant start = Instant.now();
    System.out.print("second");
    Stream.of(Figure.values())
        .forEach(figure -> System.out.printf("%13s", figure.name().toLowerCase(Locale.ROOT)));
    System.out.println();
    for (int sample = 1; sample <= SAMPLES; sample++) {
      Instant due = start.plus(length.multipliedBy(sample).dividedBy(SAMPLES));
      run.meanwhile().forever().until(() -> Instant.now().isAfter(due));
      samples.add(sample(run));
      if (sample < SAMPLES_A_LINE) {
        traffic.shop.reshape();
      } else if (sample % SAMPLES_A_LINE == 0) {
        syncs.add();
        System.out.printf("%6d", Duration.between(start, Instant.now()).toSeconds());
        for (Figure figure : Figure.values()) {
          System.out.printf(
              "%13.1f", mean(samples.subList(sample - SAMPLES_A_LINE, sample), figure));
        }
        System.out.println();
      }
    }
    return samples;
  }

  private Map<Figure, Long> sample(Program run) throws IOException {
    Map<Figure, Long> sample = new EnumMap<>(Figure.class);
    for (Figure figure : Figure.values()) {
      sample.put(
          figure,
          switch (figure) {
            case HEAP_KB -> liveHeap(run) / 1000;
            case STATE_KB -> metric(run, "lastCheckpointFullSize") / 1000;
            case STAGING_KB -> kilobytes("plumline", "relname ~ '^(stage|parked)_'");
            case LEDGER_KB -> kilobytes("plumline", "relname !~ '^(stage_|parked_|reject)'");
            case CATALOG_KB -> kilobytes("pg_catalog", "true");
            case RELATIONS -> job.db.count("pg_class");
            case CONNECTIONS ->
                job.db.count(
                    "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()");
          });
    }
    return sample;
  }

  private long kilobytes(String schema, String which) {
    return Long.parseLong(job.db.rows(TABLE_SIZES.formatted(schema, which)).get(0)) / 1000;
  }

  /** The bytes that a full collection leaves. */
  private static long liveHeap(Program run) throws IOException {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    Process histogram = new ProcessBuilder(jcmd, "" + run.pid(), "GC.class_histogram").start();
    return Long.parseLong(find("Total +\\d+ +(\\d+)", read(histogram.getInputStream())));
  }

  private static long metric(Program run, String name) throws IOException {
    String metrics =
        read(URI.create(find("(http://\\S+/metrics)", run.output())).toURL().openStream());
    return Long.parseLong(find("_job_" + name + "\\{.*} (\\d+)", metrics));
  }

  private static String read(InputStream in) throws IOException {
    try (in) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static String find(String pattern, String text) {
    assertThat(text).containsPattern(pattern);
    return Pattern.compile(pattern).matcher(text).results().findFirst().orElseThrow().group(1);
  }

  private static Stream<String> exported(Path export) {
    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.walk(export)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".jsonl")).toList()) {
        lines.addAll(Files.readAllLines(file));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return lines.stream();
  }

  private static void assertFlat(List<Map<Figure, Long>> samples) {
    SoftAssertions each = new SoftAssertions();
    for (Figure figure : Figure.values()) {
      each.assertThat(mean(samples.subList(2 * SAMPLES / 3, SAMPLES), figure))
          .as(figure.name())
          .isPositive()
          .isLessThanOrEqualTo(
              figure.factor * mean(samples.subList(SAMPLES / 3, 2 * SAMPLES / 3), figure));
    }
    each.assertAll();
  }

  private static double mean(List<Map<Figure, Long>> samples, Figure figure) {
    return samples.stream().mapToLong(sample -> sample.get(figure)).average().orElseThrow();
  }
}
