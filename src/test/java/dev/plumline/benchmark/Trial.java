package dev.plumline.benchmark;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** One run's database, directory and programs. Closing it removes them all. */
final class Trial implements AutoCloseable {
  final Bench bench;
  final Database database;
  final Path directory;

  private final List<Child> children = new CopyOnWriteArrayList<>();

  /** Something to time. */
  interface Work {
    void run() throws Exception;
  }

  Trial(Bench bench, Database database, Path directory) {
    this.bench = bench;
    this.database = database;
    this.directory = directory;
  }

  /** The wall time of the work, which inherits no unwritten pages from the set-up. */
  double seconds(Work work) throws Exception {
    database.execute("CHECKPOINT");
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e9;
  }

  /** The wall time of psql in the database, with one more option. */
  double psql(String option, String value) throws Exception {
    List<String> command =
        List.of(
            "psql",
            "--no-psqlrc",
            "--no-password",
            "--set=ON_ERROR_STOP=1",
            "--username=" + database.user,
            "--dbname=" + database.url.substring("jdbc:".length()),
            option,
            value);
    return seconds(() -> start(command, Map.of()).finish());
  }

  /** Starts a program that finds the password in {@code PGPASSWORD}. */
  Child start(List<String> command, Map<String, String> environment) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().putAll(environment);
    builder.environment().put("PGPASSWORD", database.password);
    Child child = new Child(builder, directory.resolve("output-" + children.size()));
    children.add(child);
    return child;
  }

  @Override
  public void close() {
    children.forEach(Child::kill);
    bench.discard(this);
  }
}
