package dev.plumline.local;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.plumline.config.Login;
import dev.plumline.config.Secret;
import dev.plumline.config.SetupException;
import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;

/**
 * The PostgreSQL of {@code url: embedded}, on loopback, with a password that only the owner of the
 * state directory can read.
 *
 * <p>Commands share it: the first starts it and the last stops it. Each holds a shared file lock,
 * which a killed one loses, so the next command takes over a server that was left running. {@code
 * pg_ctl} gives the server a session of its own, where the terminal's Ctrl-C does not reach it.
 */
public final class EmbeddedDatabase implements Closeable {
  // Two bytes of the lock file.
  private static final int STARTING_OR_STOPPING = 0;
  private static final int IN_USE = 1;

  private static final String SETTINGS =
      "-h 127.0.0.1 -k '' -c shared_buffers=256MB -c max_wal_size=4GB -c max_connections=300 -c max_locks_per_transaction=512 -p ";
  private static final String PATIENCE = "--timeout=600";

  private final Path directory;
  private final Path data;
  private final Path password;
  private final PostgresPrograms programs;
  private final FileChannel locks;
  private @Nullable FileLock use;

  private EmbeddedDatabase(Path directory) throws IOException, InterruptedException {
    this.directory = Files.createDirectories(directory);
    data = directory.resolve("data");
    password = directory.resolve("password");
    programs = PostgresPrograms.of(directory);
    locks = FileChannel.open(directory.resolve("lock"), CREATE, READ, WRITE);
  }

  public static boolean exists(StateDirectory state) {
    return Files.exists(state.postgres().resolve("data"));
  }

  /** Makes and starts the database as need be, and keeps it running until this process ends. */
  public static Login use(StateDirectory state) throws IOException, InterruptedException {
    state.open();
    return Exit.closing(new EmbeddedDatabase(state.postgres())).join();
  }

  private synchronized Login join() throws IOException, InterruptedException {
    FileLock turn = locks.lock(STARTING_OR_STOPPING, 1, false);
    try {
      use = locks.lock(IN_USE, 1, true);
      if (!Files.exists(data)) {
        create();
      }
      Integer running = runningPort();
      int port = running != null ? running : start();
      return new Login(
          Secret.literal("jdbc:postgresql://127.0.0.1:" + port + "/postgres?sslmode=disable"),
          Secret.literal("postgres"),
          Secret.literal(Files.readString(password)));
    } finally {
      turn.release();
    }
  }

  private void create() throws IOException, InterruptedException {
    Path partial = directory.resolve("data.new");
    FileUtils.deleteDirectory(partial.toFile());
    Files.setOwner(Files.createDirectory(partial), Files.getOwner(directory));
    StateDirectory.write(password, UUID.randomUUID().toString());
    programs.run(
        "initdb",
        partial,
        "--username=postgres",
        "--auth=password",
        "--pwfile=../password",
        "--encoding=UTF8",
        "--locale=C",
        "--no-sync");
    Files.move(partial, data);
  }

  private int start() throws IOException, InterruptedException {
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    // A crash leaves this behind, and its process id may by now be another program's.
    Files.deleteIfExists(data.resolve("postmaster.pid"));
    Path log = directory.resolve("server.log");
    Files.deleteIfExists(log);
    try {
      programs.run("pg_ctl", data, "start", PATIENCE, "-l", "../server.log", "-o", SETTINGS + port);
    } catch (IOException e) {
      String said = Files.exists(log) ? Files.readString(log).strip() : e.getMessage();
      throw new SetupException(
          "The embedded PostgreSQL in %s did not start:\n%s"
              .formatted(Console.path(directory), said),
          e);
    }
    return port;
  }

  /** The port of a server that is running on this data, once that takes connections. */
  private @Nullable Integer runningPort() throws IOException, InterruptedException {
    while (true) {
      List<String> lines;
      try {
        lines = Files.readAllLines(data.resolve("postmaster.pid"));
      } catch (NoSuchFileException e) {
        return null;
      }
      if (lines.size() < 4 || !serves(Long.parseLong(lines.get(0)), Path.of(lines.get(1)))) {
        return null;
      }
      if (lines.get(lines.size() - 1).startsWith("ready")) {
        return Integer.valueOf(lines.get(3));
      }
      // Whoever was starting or stopping it has been killed.
      Thread.sleep(100);
    }
  }

  /** A copy of the state directory holds a pid file that names the original's server. */
  private boolean serves(long pid, Path served) throws IOException {
    return (!Files.exists(served) || Files.isSameFile(served, data))
        && ProcessHandle.of(pid)
            .flatMap(process -> process.info().command())
            .filter(command -> command.contains("/bin/postgres"))
            .isPresent();
  }

  @Override
  public synchronized void close() throws IOException {
    try (locks) {
      if (use != null) {
        locks.lock(STARTING_OR_STOPPING, 1, false);
        use.release();
        if (locks.tryLock(IN_USE, 1, false) != null && runningPort() != null) {
          programs.run("pg_ctl", data, "stop", PATIENCE, "--mode=fast");
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
