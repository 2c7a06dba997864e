package dev.plumline.benchmark;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.function.FunctionWithException;

/**
 * Times ways on a workload, in turns, so that a slow minute falls on all of them. Every run starts
 * from the same table and has its result checked. Scenarios that need the same timing share it.
 */
final class Race {
  private final Bench bench;
  private final Map<Entry, Timing> known = new HashMap<>();

  private record Entry(Workload workload, Layout layout, Way way) {}

  Race(Bench bench) {
    this.bench = bench;
  }

  Timing time(Workload workload, Layout layout, Way way) throws Exception {
    return time(workload, layout, List.of(way)).get(way);
  }

  /** The median timing of each way, in their order. */
  Map<Way, Timing> time(Workload workload, Layout layout, List<Way> ways) throws Exception {
    inTurns(
            ways.stream()
                .filter(way -> !known.containsKey(new Entry(workload, layout, way)))
                .toList(),
            way -> once(workload, layout, way))
        .forEach((way, timing) -> known.put(new Entry(workload, layout, way), timing));
    Map<Way, Timing> medians = new LinkedHashMap<>();
    ways.forEach(way -> medians.put(way, known.get(new Entry(workload, layout, way))));
    return medians;
  }

  /** The same for ways of any kind, which set up and check their own runs. */
  <W> Map<W, Timing> inTurns(List<W> ways, FunctionWithException<W, Timing, Exception> once)
      throws Exception {
    Map<W, List<Timing>> runs = new HashMap<>();
    for (int run = 0; run < bench.settings.runs; run++) {
      for (W way : ways) {
        runs.computeIfAbsent(way, unused -> new ArrayList<>()).add(once.apply(way));
      }
    }
    Map<W, Timing> medians = new HashMap<>();
    runs.forEach((way, timings) -> medians.put(way, Timing.median(timings)));
    return medians;
  }

  private Timing once(Workload workload, Layout layout, Way way) throws Exception {
    try (Trial trial = workload.trial(bench, layout)) {
      Timing timing = way.runner().run(trial, workload);
      Bench.progress(
          "  %s, %,d changes into %,d rows: %.2f s",
          way.label(), workload.changes(), workload.rows(), timing.seconds());
      workload.check(trial.database);
      return timing;
    }
  }
}
