package dev.plumline.cli;

import static java.util.stream.Collectors.joining;

import dev.plumline.change.JobFailure;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import dev.plumline.console.Failure;
import dev.plumline.console.Log;
import dev.plumline.console.Progress;
import dev.plumline.console.Summary;
import dev.plumline.console.Tracker;
import dev.plumline.db.Database;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.flink.InProcessCluster;
import dev.plumline.flink.ObjectStores;
import dev.plumline.job.FailureRecorder;
import dev.plumline.job.Launch;
import dev.plumline.job.Start;
import dev.plumline.local.Aftermath;
import dev.plumline.local.LocalJob;
import dev.plumline.local.LocalOptions;
import dev.plumline.local.RunHistory;
import dev.plumline.local.StateDirectory;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.source.Connector;
import dev.plumline.stage.GpfdistCheck;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code plumline run}. */
@Command(name = "run", description = "Runs the job on Flink inside this process.")
final class RunCommand implements Callable<Integer> {
  private static final Logger LOG = LoggerFactory.getLogger(RunCommand.class);
  private static final int TABLES_SHOWN = 3;
  private static final int ROWS_SHOWN = 10;

  @Mixin JobArguments arguments = new JobArguments();
  @Mixin RestoreArguments restore = new RestoreArguments();
  @Mixin MetricsArguments metrics = new MetricsArguments();

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException, SQLException {
    long start = System.nanoTime();
    JobArguments.Loaded loaded = arguments.load();
    ObjectStores.prepare(loaded.job(), loaded.flink());
    StateDirectory state = loaded.state();
    Exit.closing(state.lock());
    Log.open(state.log(), loaded.job().traceId());
    LOG.info("Running job {}", loaded.job().name());

    boolean bounded = loaded.job().source().input().bounded();
    Configuration flink = LocalOptions.of(loaded.flink(), state, bounded);
    Progress progress = new Progress();
    List<MetricReporter> reporters = new ArrayList<>(List.of(progress));
    metrics.open().ifPresent(reporters::add);
    Future<InProcessCluster> cluster = InProcessCluster.start(flink, loaded.plugins(), reporters);

    LocalOptions.preloadRocksDb(state);

    RunHistory history = new RunHistory(state);
    String from = restore.start(flink).savepoint();
    if (!bounded) {
      history.place(flink);
      if (restore.fromTarget && history.hasRuns()) {
        Console.note(
            "--from-target passes over the state in %s. Leave the flag out to resume from that."
                .formatted(state));
      } else if (from == null) {
        from = history.resumePoint();
      }
      if (from != null) {
        Console.note("Resuming from " + RunHistory.shown(from));
        flink.set(StateRecoveryOptions.SAVEPOINT_PATH, from);
      }
    }

    JobSpec job = loaded.reachable();
    Optional<String> cannotListen = GpfdistCheck.probe(job.target());
    if (cannotListen.isPresent()) {
      throw new SetupException(cannotListen.get());
    }
    Launch launch =
        Launch.prepare(job, flink, new Start(from, restore.allowReplay, restore.fromTarget));
    launch.notes().forEach(Console::note);

    StreamGraph graph = Submit.graph(launch);
    Tracker tracker = new Tracker(job, launch.run());
    OptionalLong size = Connector.of(job).size();
    if (!bounded) {
      history.begin(graph.getJobID(), flink, from);
      tracker.follow();
    }

    LocalJob.Outcome outcome =
        new LocalJob(cluster.get(), graph, bounded).run(elapsed -> progress.show(elapsed, size));
    Console.eraseProgress();
    if (bounded) {
      outcome = Aftermath.ofLoad(launch, outcome);
    }
    Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
    if (outcome instanceof LocalJob.Failed failed) {
      int status = Failure.report(failed.cause());
      // Not every failure is a task's.
      new FailureRecorder(job, launch.run()).failed(failed.cause());
      if (!bounded) {
        Aftermath.ofStream(launch, failed.cause(), new RunHistory(state));
      }
      return status;
    }
    Summary summary = summarize(tracker, job, bounded && outcome instanceof LocalJob.Finished);
    int status = conclude(outcome, summary, launch.plan(), elapsed);
    if (status != Exit.FAILED && summary != null && loaded.job().target().embedded()) {
      preview(job, launch.plan(), summary);
    }
    return status;
  }

  /**
   * What the run committed, or null if the database is away. A finished load waits for it, since
   * its exit status depends on the count of rejects.
   */
  private static @Nullable Summary summarize(Tracker tracker, JobSpec job, boolean wait)
      throws InterruptedException {
    try (Database database = new Database(job.target())) {
      return wait ? database.retrying(tracker::end) : database.once(tracker::end);
    } catch (SQLException e) {
      if (wait) {
        throw new JobFailure(
            "The tables are loaded, so do not run the job again, but the summary could not be read: "
                + Fault.describe(e),
            e);
      }
      Console.note("The summary could not be read: " + Fault.describe(e));
      return null;
    }
  }

  /** A table that the plan lacks was found through a template. */
  private static boolean isOnlyExported(Plan plan, String id) {
    return plan.targets().stream()
        .filter(target -> target.id().equals(id))
        .findAny()
        .map(target -> !target.loads())
        .orElseGet(
            () ->
                plan.job().tables().stream()
                    .filter(entry -> !entry.requiresTable())
                    .allMatch(entry -> entry.mode() == TableSpec.Mode.EXPORT));
  }

  /** Says how the run ended, and gives its exit status. */
  private static int conclude(
      LocalJob.Outcome outcome, @Nullable Summary summary, Plan plan, Duration elapsed) {
    JobSpec job = plan.job();
    boolean bounded = job.source().input().bounded();
    if (bounded && outcome instanceof LocalJob.Cancelled) {
      Console.note(
          summary == null
              ? "Cancelled. The status command tells whether the load had been committed."
              : summary.commits() == 0
                  ? "Cancelled. Nothing was loaded."
                  : "Cancelled after the commit: the tables are loaded, but an export may be incomplete.");
      return Exit.FAILED;
    }
    boolean rejects = summary != null && summary.rejected() > 0;
    if (summary != null) {
      Console.result(summary.text(elapsed, id -> isOnlyExported(plan, id)));
    }
    job.tables().stream()
        .map(TableSpec::export)
        .filter(Objects::nonNull)
        .map(export -> "The exported files are in " + export.path())
        .distinct()
        .forEach(Console::result);
    if (rejects) {
      Console.result("The rejects are in the table " + job.target().workSchema() + ".rejects.");
    }
    if (outcome instanceof LocalJob.Cancelled) {
      Console.note("Cancelled. The next run resumes from the last checkpoint.");
      return Exit.FAILED;
    }
    if (outcome instanceof LocalJob.Stopped stopped) {
      Console.result("Stopped with the savepoint " + RunHistory.shown(stopped.savepoint()));
      Console.result("The next run resumes from it.");
    }
    return bounded && rejects ? Exit.REJECTS : Exit.DONE;
  }

  /** An embedded database is out of sight once the run ends, so this shows what is in it. */
  private void preview(JobSpec job, Plan plan, Summary summary) {
    Set<String> changed = summary.tables().keySet();
    List<Target> tables =
        plan.tables().stream()
            .filter(Target::loads)
            .sorted(Comparator.comparing(table -> !changed.contains(table.id())))
            .limit(TABLES_SHOWN)
            .toList();
    for (Target table : tables) {
      String key = table.keyNames().stream().map(Sql::identifier).collect(joining(", "));
      Console.result("\nThe first rows of " + table.id() + ":\n");
      try (Session session = Session.open(job.target())) {
        String order = key.isEmpty() ? "" : " ORDER BY " + key;
        SqlCommand.print(
            session, "SELECT * FROM " + table.table().sql() + order + " LIMIT " + ROWS_SHOWN);
      } catch (SQLException e) {
        // post-sql may have renamed it.
        Console.note(Fault.describe(e));
      }
    }
    if (!tables.isEmpty()) {
      List<String> words = new ArrayList<>(List.of("sql"));
      words.addAll(arguments.words());
      words.add("SELECT * FROM " + tables.get(0).id());
      Console.result("\nTo look further:\n  " + Console.command(words));
    }
  }
}
