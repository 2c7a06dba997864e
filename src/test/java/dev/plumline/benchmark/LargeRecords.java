package dev.plumline.benchmark;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.IntFunction;

/** Records that together are more than the heap, each merged under a key of its own. */
final class LargeRecords implements Scenario {
  private static final List<String> TABLE =
      List.of("CREATE TABLE t (id int PRIMARY KEY, body text)");
  private static final String CHECKSUM =
      "SELECT count(*) || ' rows with checksum ' || sum(hashtext(id || ' ' || body)) FROM t";
  private static final int DIGITS = 8;
  private static final int REPEATS = (1 << 20) / DIGITS;
  private static final int LARGEST = 15 << 20;

  @Override
  public Report run(Bench bench) throws Exception {
    Report report =
        new Report(
            "Large records",
            "Records are merged with a key each. Those of 15 MiB are random words, which the database tries to compress and cannot. Those of 1 MiB repeat their text, and are one run.");
    againstCopy(bench, report);
    if (bench.settings.only.isEmpty()) {
      inSmallHeap(bench, report);
    }
    return report;
  }

  private static void againstCopy(Bench bench, Report report) throws Exception {
    int records = bench.settings.scaled(200);
    Path json = json(bench, "largest", records, LargeRecords::words);
    Path csv =
        bench.input(
            "largest-" + records + ".csv",
            out -> {
              out.write("id,body\n");
              for (int id = 0; id < records; id++) {
                out.write(id + "," + words(id) + "\n");
              }
            });
    Set<String> checksums = new HashSet<>();
    double[][] seconds = new double[2][bench.settings.runs];
    for (int run = 0; run < bench.settings.runs; run++) {
      try (Trial trial = bench.trial(TABLE)) {
        seconds[0][run] = Load.psql(trial, csv);
        checksums.add(trial.database.text(CHECKSUM));
      }
      try (Trial trial = bench.trial(TABLE)) {
        seconds[1][run] = job(trial, json).run().seconds();
        checksums.add(trial.database.text(CHECKSUM));
      }
      Bench.progress("  psql: %.2f s, Plumline: %.2f s", seconds[0][run], seconds[1][run]);
    }
    Bench.requireEqual("The count of different tables", checksums.size(), 1);
    double psql = Timing.median(Arrays.stream(seconds[0]));
    double plumline = Timing.median(Arrays.stream(seconds[1]));
    report
        .row(
            Report.format("%,d records of 15 MiB by psql's `\\copy`", records),
            Report.seconds(psql))
        .row(
            "The same by Plumline",
            Report.seconds(plumline),
            Report.times(plumline / psql, "as long"),
            "at most 3");
  }

  private static void inSmallHeap(Bench bench, Report report) throws Exception {
    int records = bench.settings.scaled(2000);
    Path input = json(bench, "large", records, id -> Report.format("%08d", id).repeat(REPEATS));
    try (Trial trial = bench.trial(TABLE)) {
      Timing timing = job(trial, input).heap("512m").run();
      Bench.requireEqual(
          "The count of right rows",
          trial.database.number(
              "SELECT count(*) FROM t WHERE body = repeat(lpad(id::text, %d, '0'), %d)"
                  .formatted(DIGITS, REPEATS)),
          (long) records);
      report.row(
          Report.format("%,d records of 1 MiB, 512 MiB heap", records),
          Report.seconds(timing.seconds()),
          "",
          "it finishes");
    }
  }

  private static Job job(Trial trial, Path input) throws Exception {
    return new Job(trial, "source: {path: " + Job.quoted(input) + "}\ntables: [{name: t}]");
  }

  private static Path json(Bench bench, String name, int records, IntFunction<String> body)
      throws Exception {
    return bench.input(
        name + "-" + records + ".jsonl",
        out -> {
          for (int id = 0; id < records; id++) {
            out.write("{\"id\":" + id + ",\"body\":\"" + body.apply(id) + "\"}\n");
          }
        });
  }

  private static String words(int id) {
    SplittableRandom random = new SplittableRandom(id);
    char[] text = new char[LARGEST];
    for (int at = 0; at < text.length; at++) {
      int letter = random.nextInt(32);
      text[at] = letter < 26 ? (char) ('a' + letter) : ' ';
    }
    return new String(text);
  }
}
