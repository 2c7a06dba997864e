package dev.plumline.benchmark;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** What staging costs Greenplum's coordinator, by COPY and through the segments. */
final class Segments implements Scenario {
  private static final String GPFDIST = ", gpfdist: {bind: 127.0.0.1}";

  /** Only a writer waits for a commit, and it does so after its last window. */
  private static final String WRITERS_LAST_WORDS = "pg_advisory_xact_lock_shared";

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
    var timings =
        bench.race.inTurns(
            List.of("", GPFDIST), target -> load(bench, file, rows, target, checksum));
    Timing copy = timings.get("");
    Timing gpfdist = timings.get(GPFDIST);
    return new Report(
            "Through the segments",
            Report.format(
                "A continuous job appends %,d rows of 15 types. These are CPU times on the coordinator.",
                rows))
        .row("Staging by COPY", Report.seconds(copy.inner()))
        .row(
            "Staging through gpfdist",
            Report.seconds(gpfdist.inner()),
            Report.times(gpfdist.inner() / copy.inner(), "as much"),
            "")
        .row("The whole job, by COPY", Report.seconds(copy.seconds()))
        .row(
            "The whole job, through gpfdist",
            Report.seconds(gpfdist.seconds()),
            Report.times(gpfdist.seconds() / copy.seconds(), "as much"),
            "");
  }

  /**
   * The CPU time of all the job's server processes, and of its writers'. The job is continuous, so
   * that they are still there to be asked.
   */
  private static Timing load(Bench bench, Path file, int rows, String target, String checksum)
      throws Exception {
    try (Trial trial = bench.trial(List.of(Load.TABLE))) {
      Path folder = Files.createDirectory(trial.directory.resolve("in"));
      Files.createLink(folder.resolve("rows.csv"), file);
      String yaml =
          "source: {path: in, format: csv, watch: 1s}\ntables: [{name: t, mode: copy, maintain: false}]";
      new Job(trial, yaml, target).follow(Duration.ofMillis(500)).awaitRecords(rows);
      Timing seconds =
          new Timing(
              cpuSeconds(trial.database, ""), cpuSeconds(trial.database, WRITERS_LAST_WORDS));
      Bench.progress("  %s: %.2f s", target.isEmpty() ? "COPY" : "gpfdist", seconds.inner());
      Bench.requireEqual("The table", trial.database.text(Load.CHECKSUM), checksum);
      return seconds;
    }
  }

  private static double cpuSeconds(Database database, String lastWords) throws SQLException {
    String others =
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND query ~ ?";
    long millis = 0;
    for (long pid : database.session().list(others, row -> row.getLong(1), lastWords)) {
      millis +=
          ProcessHandle.of(pid)
              .flatMap(process -> process.info().totalCpuDuration())
              .orElseThrow(() -> new IllegalStateException("Greenplum must be on this machine"))
              .toMillis();
    }
    Bench.requireEqual("Whether a process was measured", millis > 0, true);
    return millis / 1e3;
  }
}
