package dev.plumline.benchmark;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One commit of whole rows that lie all over a large table, and the same by another build. */
final class WholeRows implements Scenario {
  @Override
  public Report run(Bench bench) throws Exception {
    Layout layout = Layout.usual(bench.server);
    int changes = bench.settings.scaled(3_600_000);
    List<Way> ways = new ArrayList<>(List.of(Way.PLUMLINE));
    Path against = bench.settings.against;
    if (against != null) {
      ways.add(
          new Way(
              "against",
              "The other build",
              (trial, workload) ->
                  new Job(trial, workload.source(bench) + Workload.TABLES).by(against).run()));
    }
    Report report =
        new Report(
            "A commit of scattered whole rows",
            Report.format(
                "%,d changes that give every column, each to another id (%s). The times are the commit's alone.",
                changes, layout.words));
    for (int millions : bench.settings.sizes) {
      int rows = bench.settings.scaled(Math.multiplyExact(millions, 1_000_000));
      Map<Way, Timing> timings =
          bench.race.time(new Workload(rows, rows, changes, 5, 5, true), layout, ways);
      double own = timings.get(Way.PLUMLINE).inner();
      timings.forEach(
          (way, timing) -> {
            boolean other = !way.equals(Way.PLUMLINE);
            report.row(
                Report.format("%,d rows: %s", rows, way.label()),
                Report.seconds(timing.inner()),
                other ? "Plumline is " + Report.times(timing.inner() / own, "as fast") : "",
                other ? "against release 1.0 at 160,000,000 rows: at least 2, aiming at 4" : "");
          });
    }
    return report;
  }
}
