package dev.plumline.benchmark;

import java.util.List;
import java.util.stream.DoubleStream;

/**
 * How long a run took.
 *
 * @param seconds wall time, with the start of any JVM; in {@link Segments}, CPU time
 * @param inner a part of that: Plumline's commits, the stock job from its submission to its end, or
 *     in {@link Segments} the writers' share
 */
record Timing(double seconds, double inner) {
  static Timing median(List<Timing> runs) {
    return new Timing(
        median(runs.stream().mapToDouble(Timing::seconds)),
        median(runs.stream().mapToDouble(Timing::inner)));
  }

  static double median(DoubleStream values) {
    double[] sorted = values.sorted().toArray();
    if (sorted.length == 0) {
      throw new IllegalStateException("Nothing was measured");
    }
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
