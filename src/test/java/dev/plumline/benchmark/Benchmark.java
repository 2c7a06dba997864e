package dev.plumline.benchmark;

import dev.plumline.testing.Postgres;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.net.URI;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The command line. Tables go to standard output, and progress to standard error. */
@Command(
    name = "bin/benchmark",
    description = "Measures Plumline, and prints a Markdown table for each scenario.",
    sortOptions = false)
final class Benchmark implements Callable<Integer> {
  private static final Map<String, Scenario> SCENARIOS =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("reference", new Reference()),
              Map.entry("stock-greenplum", new StockGreenplum()),
              Map.entry("kafka", new FromKafka()),
              Map.entry("stream", new Streaming(false)),
              Map.entry("stream-cluster", new Streaming(true)),
              Map.entry("whole-rows", new WholeRows()),
              Map.entry("tenfold", new Tenfold()),
              Map.entry("wide", new Wide()),
              Map.entry("latency", new Latency()),
              Map.entry("full-size", new FullSize(false)),
              Map.entry("full-size-scattered", new FullSize(true)),
              Map.entry("small", new Small()),
              Map.entry("small-commits", new SmallCommits()),
              Map.entry("health", new Health()),
              Map.entry("decode", new Decode()),
              Map.entry("many-tables", new ManyTables()),
              Map.entry("mirror", new Evolving()),
              Map.entry("export", new Export()),
              Map.entry("parquet", new Parquet()),
              Map.entry("prefixes", new Prefixes(false)),
              Map.entry("prefixes-s3", new Prefixes(true)),
              Map.entry("watched-folder", new WatchedFolder()),
              Map.entry("large-records", new LargeRecords()),
              Map.entry("segments", new Segments()),
              Map.entry("refusals", new Refusals()),
              Map.entry("verify", new Verify()),
              Map.entry("load", new Load())));

  @Spec CommandSpec spec;

  @Option(
      names = "--server",
      paramLabel = "URL",
      description =
          "postgresql://user[:password]@host:port/db, for a role that may create databases and run CHECKPOINT. Default: a private PostgreSQL.")
  URI server;

  @Mixin Settings settings = new Settings();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this.")
  boolean help;

  @Parameters(
      paramLabel = "SCENARIO",
      arity = "1..*",
      completionCandidates = Names.class,
      description = "Any of ${COMPLETION-CANDIDATES}.")
  List<String> names;

  static final class Names implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return SCENARIOS.keySet().iterator();
    }
  }

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Benchmark()).execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    names.forEach(name -> require(SCENARIOS.containsKey(name), "There is no scenario " + name));
    settings.only.forEach(
        name -> require(Way.NAMES.contains(name), "--only takes " + Way.NAMES + ", not " + name));
    require(
        settings.runs > 0 && settings.scale > 0 && settings.parallelism > 0,
        "--runs, --scale and --parallelism must be above 0");
    if (server != null) {
      require(
          server.getUserInfo() != null && server.getPort() > 0, "--server needs a user and a port");
      return measure(server);
    }
    try (EmbeddedPostgres own = Postgres.builder().setServerConfig("fsync", "on").start()) {
      return measure(Postgres.address(own));
    }
  }

  private void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new ParameterException(spec.commandLine(), otherwise);
    }
  }

  /** A scenario that fails does not keep the later ones from running. */
  private int measure(URI address) throws Exception {
    int status = 0;
    try (Bench bench = new Bench(address, settings, Bench.HOME.resolve("target/benchmark"))) {
      Runtime.getRuntime().addShutdownHook(new Thread(bench::close));
      System.out.println(bench.conditions() + "\n");
      Small.warmUp(bench);
      for (String name : names) {
        Bench.progress("%s", name);
        try {
          System.out.println(SCENARIOS.get(name).run(bench).markdown());
        } catch (Exception e) {
          Bench.progress("%s failed: %s", name, e);
          status = 1;
        }
      }
    }
    return status;
  }
}
