package dev.plumline.benchmark;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What {@code evolve} costs: for new tables, for a new column, and while no shape changes. */
final class Evolving implements Scenario {
  private static final int ROWS_A_TABLE = 100;
  private static final int INTERVAL_SECONDS = 1;
  private static final String TABLES = "tables: [{name: '{schema}.*', evolve: true}]\n";
  private static final String CHANGE =
      """
      {"database":"shop","table":"t%d","type":"INSERT","pkNames":["id"],\
      "mysqlType":{"id":"int","note":"varchar(20)","%s":"decimal(8,2)"},\
      "data":[{"id":"%d","note":"row %3$d","%2$s":"%3$d.50"}]}""";

  private static final Way EVOLVING =
      new Way(
          "evolve",
          "Plumline with evolve",
          (trial, workload) ->
              new Job(
                      trial,
                      workload.source(trial.bench)
                          + Workload.TABLES.replace("}]", ", evolve: true}]"))
                  .run());

  @Override
  public Report run(Bench bench) throws Exception {
    int tables = bench.settings.scaled(500);
    double[][] seconds = new double[3][bench.settings.runs];
    for (int run = 0; run < bench.settings.runs; run++) {
      seconds[0][run] = fill(bench, "psql", tables, Evolving::psql);
      seconds[1][run] = fill(bench, "Plumline", 1, Evolving::plumline);
      seconds[2][run] = fill(bench, "Plumline", tables, Evolving::plumline);
    }
    double psql = Timing.median(Arrays.stream(seconds[0]));
    double start = Timing.median(Arrays.stream(seconds[1]));
    double all = Timing.median(Arrays.stream(seconds[2]));
    double[] waits = newColumns(bench, Math.max(3, bench.settings.scaled(20)));
    double longest = Arrays.stream(waits).max().orElseThrow();
    Map<Way, Timing> reference =
        bench.race.time(
            Workload.reference(bench.settings),
            Layout.usual(bench.server),
            List.of(Way.PLUMLINE, EVOLVING));
    double off = reference.get(Way.PLUMLINE).seconds();
    double on = reference.get(EVOLVING).seconds();
    return new Report(
            "Mirroring",
            Report.format(
                "%,d tables of %d rows are made and filled from one file of Canal's messages. psql runs a CREATE TABLE and a COPY for each. The job's start is a run that makes one table. Then a job with %d s commits meets %d new columns, at even steps through its interval.",
                tables, ROWS_A_TABLE, INTERVAL_SECONDS, waits.length))
        .row("New tables by psql", Report.seconds(psql))
        .row("The job's start", Report.seconds(start))
        .row(
            "New tables by Plumline",
            Report.seconds(all),
            Report.times((all - start) / psql, "psql's, plus the start"),
            "at most 3")
        .row(
            "A new column's first value, median",
            Report.seconds(Timing.median(Arrays.stream(waits))))
        .row(
            "A new column's first value, longest",
            Report.seconds(longest),
            Report.times(longest / INTERVAL_SECONDS, "the interval"),
            "at most 2")
        .row("The reference workload", Report.seconds(off))
        .row(
            "The same with `evolve`",
            Report.seconds(on),
            Report.times(on / off, "as long"),
            "at most 1.05");
  }

  /** Gets its input ready, and times the making and filling of so many tables. */
  private interface Filler {
    double seconds(Trial trial, int tables) throws Exception;
  }

  private static double fill(Bench bench, String who, int tables, Filler filler) throws Exception {
    try (Trial trial = bench.trial(List.of())) {
      double seconds = filler.seconds(trial, tables);
      Bench.progress("  %s, %,d tables: %.2f s", who, tables, seconds);
      for (int table = 0; table < tables; table++) {
        Bench.requireEqual(
            "The count of right rows in t" + table,
            trial.database.number(
                "SELECT count(*) FROM shop.t%d WHERE note = 'row ' || id AND total = id + 0.5"
                    .formatted(table)),
            (long) ROWS_A_TABLE);
      }
      return seconds;
    }
  }

  private static double plumline(Trial trial, int tables) throws Exception {
    Path file =
        trial.bench.input(
            "mirror-" + tables + ".jsonl",
            out -> {
              for (int row = 0; row < tables * ROWS_A_TABLE; row++) {
                out.append(CHANGE.formatted(row / ROWS_A_TABLE, "total", row % ROWS_A_TABLE));
                out.append('\n');
              }
            });
    String source = "source: {path: %s, format: canal-json}\n".formatted(Job.quoted(file));
    return new Job(trial, source + TABLES).run().seconds();
  }

  private static double psql(Trial trial, int tables) throws Exception {
    String rows =
        IntStream.range(0, ROWS_A_TABLE)
            .mapToObj("%d\trow %1$d\t%1$d.50\n"::formatted)
            .collect(joining());
    String each =
        """
        CREATE TABLE shop.t%d (id int PRIMARY KEY, note varchar(20), total numeric(8,2));
        COPY shop.t%1$d FROM STDIN;
        %s\\.
        """;
    Path script =
        trial.bench.input(
            "mirror-" + tables + ".sql",
            out -> {
              out.append("CREATE SCHEMA shop;\n");
              for (int table = 0; table < tables; table++) {
                out.append(each.formatted(table, rows));
              }
            });
    return trial.psql("--file", script.toString());
  }

  /** The seconds from each new column's first record until its value can be read. */
  private static double[] newColumns(Bench bench, int columns) throws Exception {
    try (Trial trial = bench.trial(List.of())) {
      Inbox inbox = new Inbox(trial);
      String batch = "batch: {timeout: %ds}".formatted(INTERVAL_SECONDS);
      Child job = new Job(trial, inbox.source("canal-json") + TABLES + batch).start();
      Commits commits = new Commits(trial.database, job, Duration.ofMillis(10));
      inbox.add(Stream.of(CHANGE.formatted(0, "total", 0)));
      commits.awaitRecords(1);
      double[] waits = new double[columns];
      for (int column = 0; column < columns; column++) {
        job.outlive(Duration.ofSeconds(INTERVAL_SECONDS).multipliedBy(column).dividedBy(columns));
        long start = System.nanoTime();
        inbox.add(Stream.of(CHANGE.formatted(0, "c" + column, 7)));
        commits.awaitRecords(column + 2);
        waits[column] = (System.nanoTime() - start) / 1e9;
        Bench.requireEqual(
            "The new column's value",
            trial.database.text("SELECT c%d FROM shop.t0 WHERE id = 7".formatted(column)),
            "7.50");
      }
      return waits;
    }
  }
}
