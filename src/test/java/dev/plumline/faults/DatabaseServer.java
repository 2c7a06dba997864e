package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.testing.Postgres;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.util.FileUtils;

/**
 * A database server that a test may crash: an embedded one of its own, or the one that {@code
 * plumline.test.server} names. That one is only touched through the shell commands in these
 * properties:
 *
 * <ul>
 *   <li>{@code plumline.faults.restart} stops it abruptly and starts it again;
 *   <li>{@code plumline.faults.kill} kills the Greenplum segment process with pid {@code $1} on
 *       host {@code $2}.
 * </ul>
 */
final class DatabaseServer implements AutoCloseable {
  private static final String NAMED = System.getProperty("plumline.test.server", "");
  private static final String RESTART = System.getProperty("plumline.faults.restart", "");
  private static final String KILL = System.getProperty("plumline.faults.kill", "");

  private Path directory;
  private EmbeddedPostgres embedded;

  DatabaseServer() throws IOException {
    if (NAMED.isEmpty()) {
      directory = Files.createTempDirectory("plumline-faults");
      start(0);
    }
  }

  private void start(int port) throws IOException {
    embedded =
        Postgres.builder()
            .setDataDirectory(directory)
            .setCleanDataDirectory(false)
            .setPort(port)
            .start();
  }

  URI address() {
    return embedded == null ? URI.create(NAMED) : Postgres.address(embedded);
  }

  /**
   * Whether jobs stage through gpfdist: on a Greenplum on this machine, unless {@code
   * plumline.faults.copy} is true.
   */
  static boolean fetchesFromHere(Postgres db) {
    return NAMED.contains("@127.0.0.1:")
        && db.server().greenplum()
        && !Boolean.getBoolean("plumline.faults.copy");
  }

  boolean restarts() {
    return embedded != null || !RESTART.isEmpty();
  }

  boolean losesSegments() {
    return embedded == null && !KILL.isEmpty();
  }

  /** Shuts down in immediate mode, so that the next start must recover from the log. */
  void restart() throws Exception {
    if (embedded == null) {
      assertThat(shell(RESTART)).as(RESTART).isZero();
      return;
    }
    Path lock = directory.resolve("postmaster.pid");
    assertThat(shell("kill -QUIT $1", Files.readAllLines(lock).get(0))).isZero();
    await().atMost(Duration.ofMinutes(1)).until(() -> Files.notExists(lock));
    embedded.close();
    start(embedded.getPort());
  }

  /** Kills one of the segment processes that serve the job, and says whether there was one. */
  boolean killSegmentProcess(Postgres db, long choice) throws Exception {
    List<String> processes =
        db.rows(
            """
            SELECT a.pid, s.hostname
            FROM (SELECT gp_execution_segment() AS content, pid FROM gp_dist_random('pg_stat_activity')
                  WHERE datname = current_database() AND sess_id > 0 AND sess_id <> current_setting('gp_session_id')::int) a
            JOIN gp_segment_configuration s ON s.content = a.content AND s.role = 'p' ORDER BY 1""");
    return !processes.isEmpty()
        && shell(KILL, processes.get(Math.floorMod(choice, processes.size())).split("\\|", -1))
            == 0;
  }

  private static int shell(String command, String... arguments) throws Exception {
    List<String> line = new ArrayList<>(List.of("sh", "-c", command, "sh"));
    line.addAll(List.of(arguments));
    return new ProcessBuilder(line)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start()
        .waitFor();
  }

  @Override
  public void close() throws IOException {
    if (embedded != null) {
      embedded.close();
      FileUtils.deleteDirectoryQuietly(directory.toFile());
    }
  }
}
