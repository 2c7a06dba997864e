package dev.plumline.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A Plumline job in a trial's database, started through {@code bin/plumline} as users do. */
final class Job {
  private final Trial trial;
  private final Path file;
  private final List<String> prefix = new ArrayList<>();
  private Path launcher = Bench.HOME.resolve("bin/plumline");
  private String heap = "2g";

  /** The text is the job file without its target. */
  Job(Trial trial, String yaml) throws IOException {
    this(trial, yaml, "");
  }

  /** The same with more settings of the target, each after a comma. */
  Job(Trial trial, String yaml, String target) throws IOException {
    this.trial = trial;
    file =
        Files.writeString(
            trial.directory.resolve("job.yaml"),
            "%s\ntarget: {url: %s, username: %s, password: '${PGPASSWORD:-}'%s}\n"
                .formatted(yaml, quoted(trial.database.url), quoted(trial.database.user), target));
  }

  /** A value as a job file must spell it. */
  static String quoted(Object value) {
    return "'" + value.toString().replace("'", "''").replace("${", "$${") + "'";
  }

  Path file() {
    return file;
  }

  /** Has another build's launcher start it. */
  Job by(Path other) {
    launcher = other.toAbsolutePath();
    return this;
  }

  Job heap(String size) {
    heap = size;
    return this;
  }

  Job openFiles(int limit) {
    prefix.addAll(List.of("bash", "-c", "ulimit -n " + limit + " && exec \"$@\"", "bash"));
    return this;
  }

  Child start() throws IOException {
    return start("run");
  }

  /** Starts one of the commands on it. */
  Child start(String name) throws IOException {
    List<String> command = new ArrayList<>(prefix);
    command.addAll(
        List.of(
            launcher.toString(),
            name,
            file.toString(),
            "-Dparallelism.default=" + trial.bench.settings.parallelism));
    return trial.start(
        command,
        Map.of(
            "PLUMLINE_OPTS",
            "-Xmx" + heap + " " + System.getenv().getOrDefault("PLUMLINE_OPTS", "")));
  }

  /** Runs a bounded job to its end. */
  Timing run() throws Exception {
    return run(0);
  }

  Timing run(int status) throws Exception {
    double seconds = trial.seconds(() -> start().finish(status));
    return new Timing(seconds, Commits.lastSeconds(trial.database));
  }

  /**
   * Starts a continuous job, which runs until the trial ends, and looks at its ledger this often.
   */
  Commits follow(Duration every) throws IOException {
    return new Commits(trial.database, start(), every);
  }
}
