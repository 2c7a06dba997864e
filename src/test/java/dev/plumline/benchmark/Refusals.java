package dev.plumline.benchmark;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** A load of which the database refuses a quarter, against a clean one into the same table. */
final class Refusals implements Scenario {
  /** A constraint, with the value of {@code n} that keeps it and the one that breaks it. */
  private record Kind(
      String name,
      String entry,
      List<String> tables,
      IntFunction<String> good,
      IntFunction<String> bad) {}

  private static List<Kind> kinds(boolean greenplum) {
    String spread = greenplum ? " DISTRIBUTED BY (id)" : "";
    String table = "CREATE TABLE t (id int %s, n int %s, note text)";
    List<Kind> kinds = new ArrayList<>();
    kinds.add(
        new Kind(
            "CHECK",
            "key: id",
            List.of(table.formatted("PRIMARY KEY", "CHECK (n > 0)")),
            id -> "1",
            id -> "-1"));
    kinds.add(
        new Kind(
            "NOT NULL",
            "key: id",
            List.of(table.formatted("PRIMARY KEY", "NOT NULL")),
            id -> "1",
            id -> "null"));
    for (String mode : List.of("merge", "copy")) {
      kinds.add(
          new Kind(
              "Unique, mode " + mode,
              mode.equals("merge") ? "key: id" : "mode: copy",
              List.of(table.formatted(greenplum ? "" : "PRIMARY KEY", "UNIQUE")),
              String::valueOf,
              id -> String.valueOf(id - 1)));
    }
    if (!greenplum) {
      kinds.add(
          new Kind(
              "Foreign key",
              "key: id",
              List.of(
                  "CREATE TABLE parent (n int PRIMARY KEY); INSERT INTO parent SELECT generate_series(0, 999)",
                  table.formatted("PRIMARY KEY", "REFERENCES parent")),
              id -> String.valueOf(id % 1000),
              id -> String.valueOf(-id)));
    }
    kinds.add(
        new Kind(
            "No partition",
            "key: id",
            List.of(
                table.formatted("", "")
                    + spread
                    + " PARTITION BY RANGE (n)"
                    + (greenplum
                        ? " (START (0) END (1000) EVERY (500))"
                        : "; CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (500); CREATE TABLE high PARTITION OF t FOR VALUES FROM (500) TO (1000)")),
            id -> String.valueOf(id % 1000),
            id -> "-1"));
    return kinds;
  }

  @Override
  public Report run(Bench bench) throws Exception {
    int rows = 4 * bench.settings.scaled(50_000);
    Report report =
        new Report(
            "Refused rows",
            Report.format(
                "%,d new rows, of which every fourth breaks a constraint, against as many that all keep it.",
                rows));
    for (Kind kind : kinds(bench.server.greenplum())) {
      var timings =
          bench.race.inTurns(List.of(false, true), faulty -> load(bench, kind, rows, faulty));
      double base = timings.get(false).seconds();
      double seconds = timings.get(true).seconds();
      report.row(
          kind.name(),
          Report.seconds(seconds) + " against " + Report.seconds(base),
          Report.times(seconds / base, "as long"),
          "at most 5");
    }
    return report;
  }

  private static Timing load(Bench bench, Kind kind, int rows, boolean faulty) throws Exception {
    Path input =
        bench.input(
            "refusals-%s-%s-%s.jsonl".formatted(kind.name().replaceAll("\\W", ""), rows, faulty),
            out -> {
              for (int id = 0; id < rows; id++) {
                String n = (faulty && id % 4 == 3 ? kind.bad() : kind.good()).apply(id);
                out.write("{\"id\":" + id + ",\"n\":" + n + ",\"note\":\"row " + id + "\"}\n");
              }
            });
    try (Trial trial = bench.trial(kind.tables())) {
      Timing timing =
          new Job(
                  trial,
                  "source: {path: %s}\ntables: [{name: t, %s}]"
                      .formatted(Job.quoted(input), kind.entry()))
              .run(faulty ? 3 : 0);
      Bench.requireEqual(
          "The counts of rows, of those that should be refused, and of rejects",
          trial.database.text(
              "SELECT count(*) || ' ' || sum((id % 4 = 3)::int) || ' ' || (SELECT count(*) FROM plumline.rejects) FROM t"),
          faulty ? rows / 4 * 3 + " 0 " + rows / 4 : rows + " " + rows / 4 + " 0");
      return timing;
    }
  }
}
