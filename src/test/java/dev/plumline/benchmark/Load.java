package dev.plumline.benchmark;

import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** Appending a CSV file of many types: {@code mode: copy}, batched INSERT and psql. */
final class Load implements Scenario {
  private static final int BATCH = 512;
  static final String TABLE =
      """
      CREATE TABLE t (id bigserial, quantity smallint, ratio real, weight float8, price numeric(14, 4), fee money,
      code char(4), name varchar(40), note text, flags bit(8), paid boolean, day date, hour time, stamp timestamp, digest bytea)""";
  private static final String HEADER =
      "id,quantity,ratio,weight,price,fee,code,name,note,flags,paid,day,hour,stamp,digest\n";
  static final String CHECKSUM =
      "SELECT count(*) || ' rows with checksum ' || sum(hashtext(t::text)) FROM t";

  /** Loads the file, and gives the seconds that it took. */
  private interface Loader {
    double load(Trial trial, Path file) throws Exception;
  }

  @Override
  public Report run(Bench bench) throws Exception {
    boolean greenplum = bench.server.greenplum();
    int rows = bench.settings.scaled(2_000_000);
    int inserted = greenplum ? bench.settings.scaled(100_000) : rows;
    Map<Integer, String> checksums = new HashMap<>();
    double psql = time(bench, "psql", rows, Load::psql, checksums);
    double copy =
        time(bench, "Plumline", rows, (trial, file) -> plumline(trial, file, "2g"), checksums);
    Report report =
        new Report(
                "Appending",
                Report.format(
                    "%,d rows of 15 types from CSV into a heap table with no index. Plumline's times include its JVM's start, and INSERT's do not.",
                    rows))
            .row("Plumline, `mode: copy`", Report.seconds(copy))
            .row(
                "psql's `\\copy`",
                Report.seconds(psql),
                "Plumline takes " + Report.times(copy / psql, "as long"),
                "at most 2");
    if (!bench.settings.only.isEmpty()) {
      return report;
    }
    double small =
        time(
            bench,
            "Plumline in 256 MiB",
            rows,
            (trial, file) -> plumline(trial, file, "256m"),
            checksums);
    if (inserted != rows) {
      time(bench, "psql on the slice", inserted, Load::psql, checksums);
    }
    double insert = time(bench, "INSERT", inserted, Load::insert, checksums) * rows / inserted;
    return report
        .row(
            "Plumline in a 256 MiB heap",
            Report.seconds(small),
            Report.times(small / copy, "as long"),
            "about 1")
        .row(
            "INSERT in batches of 512, with `reWriteBatchedInserts`"
                + (inserted == rows ? "" : Report.format(" (scaled up from %,d rows)", inserted)),
            Report.seconds(insert),
            "Plumline is " + Report.times(insert / copy, "as fast"),
            greenplum ? "at least 10" : "at least 2");
  }

  /**
   * The first loader of a file sets the checksum for the others. Working it out takes as long as
   * loading, so later runs of a loader only have their rows counted.
   */
  private static double time(
      Bench bench, String label, int rows, Loader loader, Map<Integer, String> checksums)
      throws Exception {
    Path file = csv(bench, rows);
    double[] seconds = new double[bench.settings.runs];
    for (int run = 0; run < seconds.length; run++) {
      try (Trial trial = bench.trial(List.of(TABLE))) {
        seconds[run] = loader.load(trial, file);
        Bench.progress("  %s, %,d rows: %.2f s", label, rows, seconds[run]);
        Bench.requireEqual(
            "The count of rows", trial.database.number("SELECT count(*) FROM t"), (long) rows);
        if (run == 0) {
          String checksum = trial.database.text(CHECKSUM);
          Bench.requireEqual(
              "The table", checksum, checksums.computeIfAbsent(rows, unused -> checksum));
        }
      }
    }
    return Timing.median(Arrays.stream(seconds));
  }

  static Path csv(Bench bench, int rows) throws Exception {
    return bench.input("load-" + rows + ".csv", out -> write(out, rows));
  }

  private static void write(Writer out, int rows) throws IOException {
    SplittableRandom random = new SplittableRandom(rows);
    out.write(HEADER);
    for (int id = 1; id <= rows; id++) {
      LocalDateTime time =
          LocalDateTime.ofEpochSecond(
              random.nextInt(1_000_000_000, 1_800_000_000),
              1000 * random.nextInt(1_000_000),
              ZoneOffset.UTC);
      String day = time.toLocalDate().toString();
      String hour = DateTimeFormatter.ISO_LOCAL_TIME.format(time);
      out.write(
          String.join(
              ",",
              "" + id,
              "" + random.nextInt(30_000),
              "" + random.nextInt(1000, 100_000) / 100f,
              "" + random.nextDouble(1, 1e6),
              random.nextInt(1_000_000) + "." + random.nextInt(1000, 10_000),
              random.nextInt(1000) + "." + random.nextInt(10, 100),
              "A" + random.nextInt(100, 1000),
              "customer " + random.nextInt(100_000),
              "\"ring twice, then leave it at door " + random.nextInt(500) + "\"",
              Integer.toBinaryString(random.nextInt(128, 256)),
              "" + random.nextBoolean(),
              day,
              hour,
              day + " " + hour,
              "\\x" + HexFormat.of().toHexDigits(random.nextLong())));
      out.write('\n');
    }
  }

  private static double plumline(Trial trial, Path file, String heap) throws Exception {
    return new Job(
            trial,
            "source: {path: "
                + Job.quoted(file)
                + ", format: csv}\ntables: [{name: t, mode: copy}]")
        .heap(heap)
        .run()
        .seconds();
  }

  static double psql(Trial trial, Path file) throws Exception {
    Files.createSymbolicLink(trial.directory.resolve("rows.csv"), file);
    return trial.psql("--command", "\\copy t FROM rows.csv CSV HEADER");
  }

  /** Each batch commits by itself. The server reads the values, as it does for COPY. */
  private static double insert(Trial trial, Path file) throws Exception {
    Database database = trial.database;
    return trial.seconds(
        () -> {
          try (Connection connection =
                  DriverManager.getConnection(
                      database.url + "?reWriteBatchedInserts=true&stringtype=unspecified",
                      database.user,
                      database.password);
              PreparedStatement insert =
                  connection.prepareStatement("INSERT INTO t VALUES (" + "?, ".repeat(14) + "?)");
              CsvReader<CsvRecord> csv = CsvReader.builder().ofCsvRecord(file)) {
            csv.skipLines(1);
            int rows = 0;
            for (CsvRecord row : csv) {
              for (int i = 0; i < row.getFieldCount(); i++) {
                insert.setString(i + 1, row.getField(i));
              }
              insert.addBatch();
              if (++rows % BATCH == 0) {
                insert.executeBatch();
              }
            }
            insert.executeBatch();
          }
        });
  }
}
