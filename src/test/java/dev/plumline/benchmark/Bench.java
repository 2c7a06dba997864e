package dev.plumline.benchmark;

import com.google.errorprone.annotations.FormatMethod;
import dev.plumline.db.Server;
import dev.plumline.db.Sql;
import java.io.IOException;
import java.io.Writer;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.util.FileUtils;

/** What scenarios work with: the server, databases that start alike, and cached input files. */
final class Bench implements AutoCloseable {
  static final Path HOME = Path.of(System.getProperty("plumline.home", "")).toAbsolutePath();

  final Settings settings;
  final Server server;
  final Race race = new Race(this);

  private final URI address;
  private final Path directory;
  private final Database home;
  private final Set<Trial> open = ConcurrentHashMap.newKeySet();
  private Database template;
  private List<String> templateSql;

  /** Writes an input file. */
  interface Content {
    void write(Writer out) throws Exception;
  }

  Bench(URI address, Settings settings, Path directory) throws SQLException {
    this.address = address;
    this.settings = settings;
    this.directory = directory;
    home = new Database(address, address.getPath().substring(1));
    server = Server.of(home.session());
  }

  @FormatMethod
  static void progress(String format, Object... values) {
    System.err.println(String.format(Locale.ROOT, format, values));
  }

  static void requireEqual(String what, Object found, Object expected) {
    if (!found.equals(expected)) {
      throw new IllegalStateException(
          "%s is %s, but should be %s".formatted(what, found, expected));
    }
  }

  void requireGreenplum() {
    if (!server.greenplum()) {
      throw new IllegalStateException("This scenario needs Greenplum; give --server");
    }
  }

  String password() {
    return home.password;
  }

  String conditions() throws SQLException {
    return "%s with fsync %s and %s of shared buffers; %d cores; Java %s; parallelism %d; scale %s; medians of %d runs unless a table says otherwise."
        .formatted(
            server.title(),
            home.text("SHOW fsync"),
            home.text("SHOW shared_buffers"),
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("java.version"),
            settings.parallelism,
            settings.scale,
            settings.runs);
  }

  /** The file of this name, which is written only if no earlier run has. */
  Path input(String name, Content content) throws Exception {
    Path file = Files.createDirectories(directory.resolve("input")).resolve(name);
    if (!Files.exists(file)) {
      progress("  writing %s", name);
      Path draft = file.resolveSibling(name + ".draft");
      try (Writer out = Files.newBufferedWriter(draft)) {
        content.write(out);
      }
      // Otherwise the kernel would write it out during the first timed run.
      try (FileChannel channel = FileChannel.open(draft, StandardOpenOption.WRITE)) {
        channel.force(false);
      }
      Files.move(draft, file);
    }
    return file;
  }

  /**
   * A new database as these statements leave it. Consecutive trials copy one template, but a single
   * run does without, so that its table may fill the disk.
   */
  synchronized Trial trial(List<String> sql) throws SQLException, IOException {
    Trial trial =
        new Trial(
            this,
            create(settings.runs == 1 ? "template0" : template(sql).name),
            Files.createTempDirectory(Files.createDirectories(directory), "run"));
    open.add(trial);
    if (settings.runs == 1) {
      fill(trial.database, sql);
    }
    return trial;
  }

  private Database template(List<String> sql) throws SQLException {
    if (!sql.equals(templateSql)) {
      dropTemplate();
      template = create("template0");
      fill(template, sql);
      templateSql = sql;
    }
    return template;
  }

  private static void fill(Database database, List<String> sql) throws SQLException {
    for (String statement : sql) {
      database.execute(statement);
    }
    database.disconnect();
  }

  private Database create(String from) throws SQLException {
    String name = "plumline_benchmark_" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    home.execute(
        "CREATE DATABASE %s TEMPLATE %s%s"
            .formatted(name, from, server.version() >= 150000 ? " STRATEGY file_copy" : ""));
    return new Database(address, name);
  }

  synchronized void discard(Trial trial) {
    if (open.remove(trial)) {
      drop(trial.database);
      FileUtils.deleteDirectoryQuietly(trial.directory.toFile());
    }
  }

  private void dropTemplate() {
    if (template != null) {
      drop(template);
      template = null;
      templateSql = null;
    }
  }

  private void drop(Database database) {
    database.disconnect();
    try {
      home.text(
          "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = "
              + Sql.literal(database.name));
      home.execute("DROP DATABASE " + database.name);
    } catch (SQLException e) {
      progress("The database %s is left behind: %s", database.name, e.getMessage());
    }
  }

  @Override
  public synchronized void close() {
    open.forEach(Trial::close);
    dropTemplate();
    home.disconnect();
  }
}
