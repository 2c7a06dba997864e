package dev.plumline.benchmark;

import dev.plumline.testing.DuckDb;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Parquet against CSV, in and out, on the rows of {@link Load}. */
final class Parquet implements Scenario {
  private static final String TYPED =
      """
      SELECT id::bigint id, quantity::smallint quantity, ratio::float ratio, weight::double weight,
        price::decimal(14, 4) price, fee::decimal(18, 2) fee, code, name, note, flags,
        paid::boolean paid, "day"::date "day", "hour"::time "hour", stamp::timestamp stamp,
        unhex(digest[3:]) digest
      FROM read_csv(%s, all_varchar = true)""";

  @Override
  public Report run(Bench bench) throws Exception {
    int rows = bench.settings.scaled(2_000_000);
    Path csv = Load.csv(bench, rows);
    Path parquet = csv.resolveSibling("load-" + rows + ".parquet");
    if (!Files.exists(parquet)) {
      DuckDb.run(
          "COPY (%s) TO %s".formatted(TYPED.formatted(Job.quoted(csv)), Job.quoted(parquet)));
    }
    Set<String> checksums = new HashSet<>();
    double[][] seconds = new double[4][bench.settings.runs];
    for (int run = 0; run < bench.settings.runs; run++) {
      seconds[0][run] = load(bench, csv, "csv", checksums);
      seconds[1][run] = load(bench, parquet, "parquet", checksums);
      seconds[2][run] = export(bench, csv, "format: csv, compression: gzip", rows);
      seconds[3][run] = export(bench, csv, "format: parquet", rows);
    }
    Bench.requireEqual("The count of different tables", checksums.size(), 1);
    double[] median =
        Arrays.stream(seconds).mapToDouble(runs -> Timing.median(Arrays.stream(runs))).toArray();
    return new Report(
            "Parquet",
            Report.format(
                "%,d rows of 15 types. DuckDB wrote the Parquet file, with its defaults. Both exports read the CSV file, and write to a local directory with `mode: export`.",
                rows))
        .row("Loading CSV", Report.seconds(median[0]))
        .row(
            "Loading Parquet",
            Report.seconds(median[1]),
            Report.times(median[1] / median[0], "as long"),
            "at most 1")
        .row("Exporting CSV with gzip", Report.seconds(median[2]))
        .row(
            "Exporting Parquet with zstd",
            Report.seconds(median[3]),
            Report.times(median[3] / median[2], "as long"),
            "at most 1.5");
  }

  private static double load(Bench bench, Path file, String format, Set<String> checksums)
      throws Exception {
    try (Trial trial = bench.trial(List.of(Load.TABLE))) {
      double seconds = time(trial, file, format, "mode: copy");
      checksums.add(trial.database.text(Load.CHECKSUM));
      return seconds;
    }
  }

  private static double export(Bench bench, Path csv, String settings, int rows) throws Exception {
    try (Trial trial = bench.trial(List.of(Load.TABLE))) {
      double seconds =
          time(trial, csv, "csv", "mode: export, export: {path: out, " + settings + "}");
      String files =
          trial.directory + (settings.contains("csv") ? "/out/*.csv.gz" : "/out/*.parquet");
      Bench.requireEqual(
          "The count of exported ids",
          DuckDb.run("SELECT count(DISTINCT id) FROM " + Job.quoted(files)),
          List.of(Integer.toString(rows)));
      return seconds;
    }
  }

  private static double time(Trial trial, Path file, String format, String table) throws Exception {
    String job = "source: {path: %s, format: %s}\ntables: [{name: t, %s}]";
    double seconds = new Job(trial, job.formatted(Job.quoted(file), format, table)).run().seconds();
    Bench.progress("  %s, %s: %.2f s", format, table, seconds);
    return seconds;
  }
}
