package dev.plumline.benchmark;

import dev.plumline.cli.StandaloneCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.util.FileUtils;

/**
 * A session cluster with one task manager, as {@code flink-conf/config.yaml} sets it up. Like a
 * local run, it keeps its checkpoints on this machine's disk.
 */
final class Cluster implements AutoCloseable {
  private static final Path JAR = Bench.HOME.resolve("target/plumline.jar");
  private static final Pattern RUNNING = Pattern.compile("\"id\":\"(\\w+)\",\"status\":\"RUNNING");

  private final Path directory;
  private final StandaloneCluster flink;

  Cluster(Bench bench) throws IOException {
    if (System.getenv("FLINK_HOME") == null || !Files.exists(JAR)) {
      throw new IllegalStateException(
          "This scenario needs a Flink distribution in FLINK_HOME, and the jar of mvn package");
    }
    directory = Files.createTempDirectory("plumline-cluster");
    flink = new StandaloneCluster(directory, Map.of("PGPASSWORD", bench.password()));
    flink.configureForSpeed();
    flink.session();
    flink.taskManager().awaitOutput("Successful registration");
  }

  /** Starts {@code flink run}, which stays until the job ends. */
  Child submit(Trial trial, Job job) throws IOException {
    return trial.start(
        flink.clientCommand("run", "-p", "2", JAR.toString(), job.file().toString()),
        flink.environment());
  }

  void cancel() throws IOException, InterruptedException {
    for (Matcher job = RUNNING.matcher(flink.rest("/jobs")); job.find(); ) {
      flink.client("cancel", job.group(1)).exits(0);
    }
  }

  @Override
  public void close() throws IOException {
    flink.close();
    FileUtils.deleteDirectoryQuietly(directory.toFile());
  }
}
