package dev.plumline.db;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.config.SetupException;
import dev.plumline.testing.Job;
import dev.plumline.testing.Postgres;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The target behind a PgBouncer on loopback. Skipped unless that is installed. */
class PoolingTest {
  private static final String TABLES = "tables: {name: t}\n";

  @RegisterExtension final Job job = new Job();
  private Process pooler;

  @BeforeEach
  void createTable() throws IOException {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, zone text DEFAULT current_setting('x.y'))");
    job.feed("{'id':1}");
  }

  @Test
  void sessionPoolingServesBoundedAndContinuousRunsAndKeepsNoLock() throws Exception {
    String target = pooled("pool_mode = session");
    job.defineWhole(Job.FILES + TABLES + target).run();
    Job.Running running = job.defineWhole(Job.WATCHED + TABLES + target).parallelism(2).start();
    job.feed("{'id':2}").awaitRows("SELECT * FROM t", "1|mine", "2|mine");
    try (Wait wait = Waits.of(job.spec()).begin("the broker");
        Session status = Session.open(job.spec().target())) {
      wait.because("it is away");
      await().until(() -> WaitBoard.read(status, job.spec()).size() == 1);
    }
    running.stop();

    await()
        .until(
            () ->
                job.db.count(
                        "pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()")
                    == 0);
  }

  @ParameterizedTest
  @CsvSource({"transaction, 0", "transaction, 1", "statement, 0"})
  void sharedServerConnectionsAreRefused(String mode, int roundRobin) throws Exception {
    job.defineWhole(
        Job.FILES
            + TABLES
            + pooled(
                "pool_mode = %s\nserver_round_robin = %s\nmin_pool_size = 2"
                    .formatted(mode, roundRobin)));

    assertThatThrownBy(job::start)
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("pool_mode = session");
  }

  @Test
  void sourceBehindSharedServerConnectionsIsRefused() throws Exception {
    String source =
        pooled("pool_mode = transaction")
            .replace("target: {", "source: {type: jdbc, query: SELECT 1 AS id, ")
            .replaceFirst(", session: .*", "}\n");
    job.define(source + TABLES);

    assertThatThrownBy(job::start).hasMessageContainingAll("source.url", "pool_mode = session");
  }

  /** Starts a pooler, and gives the target section that leads through it. */
  private String pooled(String settings) throws IOException {
    Optional<Path> program =
        Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":", -1))
            .map(folder -> Path.of(folder, "pgbouncer"))
            .filter(Files::isExecutable)
            .findFirst();
    assumeTrue(program.isPresent(), "pgbouncer is not installed");
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    URI server = Postgres.sharedServer();
    Path file =
        Files.writeString(
            job.folder().resolve("pgbouncer.ini"),
            """
            [databases]
            pooled = host=%s port=%s dbname=%s user=%s %s
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = %s
            unix_socket_dir =
            auth_type = any
            %s
            """
                .formatted(
                    server.getHost(),
                    server.getPort(),
                    job.db.rows("SELECT current_database()").get(0),
                    job.db.username(),
                    job.db.password().isEmpty() ? "" : "password=" + job.db.password(),
                    port,
                    settings));
    List<String> command = new ArrayList<>(List.of(program.get().toString(), file.toString()));
    if (System.getProperty("user.name").equals("root")) {
      command.add("--user=nobody");
    }
    Path log = job.folder().resolve("pgbouncer.log");
    pooler =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    await().untilAsserted(() -> assertThat(log).content().contains("process up"));
    return "target: {url: 'jdbc:postgresql://127.0.0.1:%s/pooled', username: any, session: SET x.y = 'mine'}"
        .formatted(port);
  }

  @AfterEach
  void stopPooler() {
    if (pooler != null) {
      pooler.destroyForcibly().onExit().join();
    }
  }
}
