package dev.plumline.console;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;

/**
 * The progress line, fed by the job's own counters. A terminal sees it move; anything else gets a
 * plain line now and then, if something has changed.
 */
public final class Progress implements MetricReporter {
  private static final int BAR = 24;
  private static final Duration FIRST_PLAIN_LINE = Duration.ofSeconds(10);
  private static final Duration BETWEEN_PLAIN_LINES = Duration.ofSeconds(30);
  private static final Duration RATE_WINDOW = Duration.ofSeconds(5);

  // By identifier, so that a restarted task replaces its counter and a finished one keeps it.
  private final Map<String, Counter> records = new ConcurrentHashMap<>();
  private final Map<String, Counter> bytes = new ConcurrentHashMap<>();

  private record Sample(Duration elapsed, long records) {}

  private final Deque<Sample> samples = new ArrayDeque<>(List.of(new Sample(Duration.ZERO, 0)));
  private Duration nextPlainLine = FIRST_PLAIN_LINE;
  private long plainRecords;

  @Override
  public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    if (metric instanceof Counter counter) {
      String identifier = group.getMetricIdentifier(name);
      if (identifier.endsWith(".plumline.records")) {
        records.put(identifier, counter);
      } else if (identifier.endsWith(".plumline.bytesRead")) {
        bytes.put(identifier, counter);
      }
    }
  }

  /** Shows how far the job is. {@code size} is that of the whole input, where it is known. */
  public void show(Duration elapsed, OptionalLong size) {
    long read = sum(records);
    samples.addLast(new Sample(elapsed, read));
    while (samples.size() > 2
        && elapsed.minus(samples.getFirst().elapsed).compareTo(RATE_WINDOW) > 0) {
      samples.removeFirst();
    }
    Sample first = samples.getFirst();
    long rate = rate(Math.max(0, read - first.records), elapsed.minus(first.elapsed));
    String line = line(read, rate, elapsed, sum(bytes), size);
    if (Console.TERMINAL) {
      Console.progress(line);
    } else if (read != plainRecords && elapsed.compareTo(nextPlainLine) >= 0) {
      Console.note(line);
      plainRecords = read;
      nextPlainLine = elapsed.plus(BETWEEN_PLAIN_LINES);
    }
  }

  public static String line(
      long records, long rate, Duration elapsed, long bytes, OptionalLong size) {
    String read = Console.count(records, "record") + " read, ";
    String time = ", " + Console.duration(elapsed);
    String speed = Console.number(rate) + " a second";
    if (size.orElse(0) <= 0) {
      return read + speed + time;
    }
    double done = Math.min(1, (double) bytes / size.getAsLong());
    int filled = (int) (done * BAR);
    String bar = "#".repeat(filled) + ".".repeat(BAR - filled);
    String doing = done < 1 ? speed : "committing";
    return "[%s] %3s%%  %s%s%s".formatted(bar, (int) (done * 100), read, doing, time);
  }

  private static long rate(long records, Duration time) {
    return Math.round(records * 1000.0 / Math.max(1, time.toMillis()));
  }

  private static long sum(Map<String, Counter> counters) {
    return counters.values().stream().mapToLong(Counter::getCount).sum();
  }

  @Override
  public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

  @Override
  public void open(MetricConfig config) {}

  @Override
  public void close() {}
}
