package dev.plumline.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.testing.S3;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** What it costs to write the reference workload's rows to files as well. */
final class Export implements Scenario {
  private static final Way EXPORTING =
      new Way("export", "Plumline with an export", Export::runExporting);

  @Override
  public Report run(Bench bench) throws Exception {
    Workload workload = Workload.reference(bench.settings);
    Layout layout = Layout.usual(bench.server);
    Map<Way, Timing> timings = bench.race.time(workload, layout, List.of(Way.PLUMLINE, EXPORTING));
    double without = timings.get(Way.PLUMLINE).seconds();
    double with = timings.get(EXPORTING).seconds();
    return new Report(
            "Adding an export",
            Report.format(
                "The reference workload's %,d changes (%s). The export writes merged rows as JSON lines to a local directory, with the day as its prefix.",
                workload.changes(), layout.words))
        .row("Without", Report.seconds(without))
        .row("With", Report.seconds(with), Report.times(with / without, "as long"), "at most 1.33");
  }

  private static Timing runExporting(Trial trial, Workload workload) throws Exception {
    Timing timing =
        new Job(
                trial,
                workload.source(trial.bench)
                    + "tables: [{name: t, key: id, order-by: crt_time, export: {path: out, prefix: '{crt_time:yyyy-MM-dd}'}}]")
            .run();
    BitSet ids = new BitSet();
    forEachRow(trial.directory.resolve("out"), (prefix, id) -> ids.set(id));
    Bench.requireEqual("The count of exported ids", ids.cardinality(), workload.ids());
    return timing;
  }

  /** Gives the prefix and the id of each row of a finished export, whose rows begin with the id. */
  static void forEachRow(Path export, BiConsumer<String, Integer> action) throws IOException {
    Bench.requireEqual(
        "Whether there is a _SUCCESS", Files.exists(export.resolve("_SUCCESS")), true);
    try (Stream<Path> files = Files.walk(export)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".jsonl")).toList()) {
        String prefix = export.relativize(file.getParent()).toString();
        try (Stream<String> lines = Files.lines(file)) {
          lines.forEach(line -> action.accept(prefix, id(line)));
        }
      }
    }
  }

  /** The same for an export to the root of a bucket. */
  static void forEachRow(S3 store, BiConsumer<String, Integer> action) {
    List<String> keys = store.keys();
    Bench.requireEqual("Whether there is a _SUCCESS", keys.contains("_SUCCESS"), true);
    for (String key : keys.stream().filter(name -> name.endsWith(".jsonl")).toList()) {
      String prefix = key.substring(0, key.lastIndexOf('/'));
      new String(store.get(key), UTF_8).lines().forEach(line -> action.accept(prefix, id(line)));
    }
  }

  private static int id(String line) {
    return Integer.parseInt(line, "{\"id\":".length(), line.indexOf(','), 10);
  }
}
