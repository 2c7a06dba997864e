package dev.plumline.benchmark;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that scenarios read. */
final class Settings {
  @Option(
      names = "--runs",
      paramLabel = "N",
      description = "Runs to take the median of. Default: ${DEFAULT-VALUE}.")
  int runs = 3;

  @Option(
      names = "--scale",
      paramLabel = "F",
      description = "Multiplies the amounts of data. The targets hold for 1, the default.")
  double scale = 1;

  @Option(
      names = "--parallelism",
      paramLabel = "N",
      description = "For Plumline and the stock job. Default: ${DEFAULT-VALUE}, as in a local run.")
  int parallelism = 1;

  @Option(
      names = "--only",
      paramLabel = "WAY",
      split = ",",
      description =
          "For reference, tenfold, kafka and full-size, any of plumline, jdbc-sink, all-sql, floor and sorted-floor. For load and large-records, plumline, which is then held against psql alone.")
  List<String> only = new ArrayList<>();

  @Option(
      names = "--sizes",
      paramLabel = "MILLIONS",
      split = ",",
      defaultValue = "10,20,40",
      description =
          "The rows of the tables of full-size and whole-rows, in millions. Default: ${DEFAULT-VALUE}.")
  List<Integer> sizes = new ArrayList<>();

  @Option(
      names = "--against",
      paramLabel = "LAUNCHER",
      description = "Another build's bin/plumline, for whole-rows to compare with.")
  Path against;

  @Option(
      names = "--chart",
      paramLabel = "FILE",
      description = "Draws reference as an SVG bar chart.")
  Path chart;

  int scaled(int amount) {
    return Math.max(1, Math.toIntExact(Math.round(amount * scale)));
  }

  boolean includes(Way way) {
    return only.isEmpty() || only.contains(way.name());
  }
}
