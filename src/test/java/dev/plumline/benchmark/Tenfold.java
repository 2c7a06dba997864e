package dev.plumline.benchmark;

import java.util.Map;
import java.util.stream.Stream;

/** The reference workload with ten times the changes, keys and rows. */
final class Tenfold implements Scenario {
  @Override
  public Report run(Bench bench) throws Exception {
    Layout layout = Layout.usual(bench.server);
    Workload reference = Workload.reference(bench.settings);
    Workload large = Workload.passes(10 * reference.rows(), 10 * reference.changes());
    double usual = bench.race.time(reference, layout, Way.PLUMLINE).seconds();
    Map<Way, Timing> timings =
        bench.race.time(
            large,
            layout,
            Stream.of(Way.PLUMLINE, Way.ALL_SQL, Way.FLOOR)
                .filter(way -> way.equals(Way.PLUMLINE) || bench.settings.includes(way))
                .toList());
    Timing own = timings.get(Way.PLUMLINE);
    Report report =
        new Report(
                "Ten times the reference workload",
                Report.format(
                    "%,d changes on %,d ids into %,d rows (%s). Plumline has a 2 GiB heap, and every way left the same table.",
                    large.changes(), large.ids(), large.rows(), layout.words))
            .row("Plumline, at a tenth of this", Report.seconds(usual))
            .row(
                "Plumline",
                Report.seconds(own.seconds()),
                Report.times(own.seconds() / 10 / usual, "as long a change"),
                "at most 1.5")
            .row("Plumline's commit alone", Report.seconds(own.inner()));
    Timing sql = timings.get(Way.ALL_SQL);
    if (sql != null) {
      report.row(
          Way.ALL_SQL.label(),
          Report.seconds(sql.seconds()),
          "Plumline is " + Report.times(sql.seconds() / own.seconds(), "as fast"),
          "above 1, aiming at 2");
    }
    Timing floor = timings.get(Way.FLOOR);
    if (floor != null) {
      report.row(
          Way.FLOOR.label(),
          Report.seconds(floor.seconds()),
          "Plumline takes " + Report.times(own.seconds() / floor.seconds(), "as long"),
          "at most 2, aiming at 1.25");
    }
    return report;
  }
}
