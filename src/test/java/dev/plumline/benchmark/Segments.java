package dev.plumline.benchmark;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** What staging costs Greenplum's coordinator, by COPY and through the segments. */
final class Segments implements Scenario {
  private static final String GPFDIST = ", gpfdist: {bind: 127.0.0.1}";

  @Override
  public Report run(Bench bench) throws Exception {
    bench.requireGreenplum();
    int rows = bench.settings.scaled(1_000_000);
    Path file = Load.csv(bench, rows);
    String checksum;
    try (Trial trial = bench.trial(List.of(Load.TABLE))) {
      Load.psql(trial, file);
      checksum = trial.database.text(Load.CHECKSUM);
    }
    List<Double> copied = new ArrayList<>();
    List<Double> fetched = new ArrayList<>();
    for (int run = 0; run < bench.settings.runs; run++) {
      copied.add(load(bench, file, rows, "", checksum));
      fetched.add(load(bench, file, rows, GPFDIST, checksum));
    }
    double copy = Timing.median(copied.stream().mapToDouble(Double::doubleValue));
    double gpfdist = Timing.median(fetched.stream().mapToDouble(Double::doubleValue));
    return new Report(
            "Through the segments",
            Report.format(
                "A continuous job appends %,d rows of 15 types. These are the CPU times of its processes on the coordinator, commits included.",
                rows))
        .row("COPY", Report.seconds(copy))
        .row("gpfdist", Report.seconds(gpfdist), Report.times(gpfdist / copy, "as much"), "");
  }

  /** The job is continuous, so that its server processes are still there to be asked. */
  private static double load(Bench bench, Path file, int rows, String target, String checksum)
      throws Exception {
    try (Trial trial = bench.trial(List.of(Load.TABLE))) {
      Path folder = Files.createDirectory(trial.directory.resolve("in"));
      Files.createLink(folder.resolve("rows.csv"), file);
      String yaml =
          "source: {path: in, format: csv, watch: 1s}\ntables: [{name: t, mode: copy, maintain: false}]";
      new Job(trial, yaml, target).follow(Duration.ofMillis(500)).awaitRecords(rows);
      double seconds = coordinatorSeconds(trial.database);
      Bench.progress("  %s: %.2f s", target.isEmpty() ? "COPY" : "gpfdist", seconds);
      Bench.requireEqual("The table", trial.database.text(Load.CHECKSUM), checksum);
      return seconds;
    }
  }

  private static double coordinatorSeconds(Database database) throws SQLException {
    String others =
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
    long millis = 0;
    for (long pid : database.session().list(others, row -> row.getLong(1))) {
      millis +=
          ProcessHandle.of(pid)
              .flatMap(process -> process.info().totalCpuDuration())
              .orElseThrow(() -> new IllegalStateException("Greenplum must be on this machine"))
              .toMillis();
    }
    return millis / 1e3;
  }
}
