package dev.plumline.testing;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/** A MariaDB server on loopback. Tests that need one are skipped unless it is installed. */
public final class MariaDb implements AutoCloseable {
  private final int port;
  private final Process server;

  public MariaDb(Path directory) throws IOException {
    Optional<Path> program =
        Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":", -1))
            .map(folder -> Path.of(folder, "mariadbd"))
            .filter(Files::isExecutable)
            .findFirst();
    assumeTrue(
        program.isPresent(), "mariadbd is not installed; Debian has it in mariadb-server-core");
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Files.createDirectories(directory.resolve("data/db"));
    ProcessBuilder builder =
        new ProcessBuilder(
                program.get().toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + directory.resolve("data"),
                "--socket=" + directory.resolve("socket"),
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--skip-grant-tables",
                "--skip-name-resolve",
                "--log-bin=binlog",
                "--binlog-format=ROW",
                "--server-id=1",
                "--innodb-log-file-size=4M",
                "--character-set-server=utf8mb4",
                "--default-time-zone=+05:00",
                "--sql-mode=")
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("log").toFile());
    // The zone that the server calls SYSTEM: New York's present rules, in every year.
    builder.environment().put("TZ", "EST5EDT,M3.2.0,M11.1.0");
    server = builder.start();
    await().atMost(Duration.ofMinutes(1)).ignoreExceptions().untilAsserted(() -> execute("DO 1"));
  }

  int port() {
    return port;
  }

  /** The URL for the driver with this scheme: mariadb or mysql. */
  public String url(String scheme) {
    return "jdbc:" + scheme + "://127.0.0.1:" + port + "/db";
  }

  public void execute(String sql) throws SQLException {
    try (Connection connection =
            DriverManager.getConnection(url("mariadb") + "?allowMultiQueries=true", "root", "");
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  @Override
  public void close() throws InterruptedException {
    server.destroyForcibly().waitFor();
  }
}
