package dev.plumline.benchmark;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.plumline.testing.S3;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiConsumer;

/** An export to far more prefixes than a process may have open files. */
record Prefixes(boolean onS3) implements Scenario {
  private static final int ROWS_A_PREFIX = 100;

  @Override
  public Report run(Bench bench) throws Exception {
    int prefixes = bench.settings.scaled(onS3 ? 20_000 : 10_000);
    int rows = prefixes * ROWS_A_PREFIX;
    Path input =
        bench.input(
            "prefixes-" + prefixes + ".jsonl",
            out -> {
              for (int id = 0; id < rows; id++) {
                out.write(
                    "{\"id\":"
                        + id
                        + ",\"customer\":\"c"
                        + id % prefixes
                        + "\",\"note\":\"the order with the number "
                        + id
                        + "\"}\n");
              }
            });
    BitSet ids = new BitSet();
    BiConsumer<String, Integer> check =
        (prefix, id) -> {
          Bench.requireEqual("A row's prefix", prefix, "c" + id % prefixes);
          Bench.requireEqual("Whether a row came before", ids.get(id), false);
          ids.set(id);
        };
    Timing timing;
    try (Trial trial = bench.trial(List.of("CREATE TABLE t (id int, customer text, note text)"))) {
      if (onS3) {
        timing = exportToS3(trial, input, check);
      } else {
        timing = export(trial, input, "out", "");
        Export.forEachRow(trial.directory.resolve("out"), check);
      }
    }
    Bench.requireEqual("The count of exported rows", ids.cardinality(), rows);
    return new Report(
            "Many prefixes",
            Report.format(
                "One run exports %,d rows, which take turns among the prefixes, to %s.",
                rows, onS3 ? "an S3 server in the benchmark's process" : "a local directory"))
        .row(
            Report.format("%,d prefixes, 1 GiB heap, 1,024 open files", prefixes),
            Report.seconds(timing.seconds()),
            "",
            "it finishes");
  }

  private static Timing exportToS3(Trial trial, Path input, BiConsumer<String, Integer> check)
      throws Exception {
    S3 store = new S3();
    store.start();
    try {
      String flink = "flink: " + new ObjectMapper().writeValueAsString(store.options());
      Timing timing = export(trial, input, "s3://" + S3.BUCKET, flink);
      Export.forEachRow(store, check);
      return timing;
    } finally {
      store.stop();
    }
  }

  private static Timing export(Trial trial, Path input, String path, String more) throws Exception {
    String yaml =
        """
        source: {path: %s}
        tables: [{name: t, mode: export, export: {path: '%s', prefix: '{customer}'}}]
        %s""";
    return new Job(trial, yaml.formatted(Job.quoted(input), path, more))
        .heap("1g")
        .openFiles(1024)
        .run();
  }
}
