package dev.plumline.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * How the time for the same number of changes grows with the table.
 *
 * @param scattered whether about as many ids are changed once each, all over the table
 */
record FullSize(boolean scattered) implements Scenario {
  @Override
  public Report run(Bench bench) throws Exception {
    Workload first = workload(bench.settings, bench.settings.sizes.get(0));
    Layout layout = Layout.usual(bench.server);
    if (Collections.min(bench.settings.sizes) < 5) {
      throw new IllegalArgumentException(
          "--sizes must be 5 or more, since the changes fall on the first five million rows");
    }
    List<Way> others =
        Way.ALL.stream()
            .filter(way -> !way.equals(Way.PLUMLINE) && bench.settings.only.contains(way.name()))
            .toList();
    Report report =
        new Report(
            scattered ? "At full size, with scattered ids" : "At full size",
            Report.format(
                "%,d changes on %,d ids into tables of growing size (%s).",
                first.changes(), first.ids(), layout.words));
    List<Double> times = new ArrayList<>();
    for (int millions : bench.settings.sizes) {
      Workload workload = workload(bench.settings, millions);
      String rows = Report.format("%,d rows: ", workload.rows());
      Timing timing = bench.race.time(workload, layout, Way.PLUMLINE);
      times.add(timing.seconds());
      report
          .row(
              rows + "Plumline",
              Report.seconds(timing.seconds()),
              Report.times(timing.seconds() / times.get(0), "as long as the first"),
              "")
          .row(rows + "its commit alone", Report.seconds(timing.inner()));
      bench
          .race
          .time(workload, layout, others)
          .forEach(
              (way, other) ->
                  report.row(
                      rows + way.label(),
                      Report.seconds(other.seconds()),
                      "Plumline is " + Report.times(other.seconds() / timing.seconds(), "as fast"),
                      ""));
    }
    return report;
  }

  private Workload workload(Settings settings, int millions) {
    int rows = settings.scaled(Math.multiplyExact(millions, 1_000_000));
    int changes = settings.scaled(scattered ? 3_600_000 : 10_000_000);
    return new Workload(rows, scattered ? rows : changes, changes, 5, 1, scattered);
  }
}
