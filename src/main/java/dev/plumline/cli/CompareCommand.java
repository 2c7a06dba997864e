package dev.plumline.cli;

import dev.plumline.config.JobSpec;
import dev.plumline.console.ActivityLine;
import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import dev.plumline.console.FindingsText;
import dev.plumline.verify.Finding;
import dev.plumline.verify.Finding.Verdict;
import dev.plumline.verify.Mending;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The commands that hold the job's tables against {@code upstream}. */
abstract class CompareCommand implements Callable<Integer> {
  @Mixin JobArguments arguments = new JobArguments();
  @Mixin TableArguments tables = new TableArguments();

  @Option(names = "--json", description = "Prints JSON, for scripts.")
  boolean json;

  /** {@code plumline verify}. */
  @Command(name = "verify", description = "Compares each table with upstream.")
  static final class VerifyCommand extends CompareCommand {
    @Override
    public Integer call() throws IOException, InterruptedException, SQLException {
      JobSpec job = arguments.load().existing();
      try (Mending mending = Mending.open(job, new ActivityLine())) {
        List<Finding> findings = mending.verify(tables::among);
        show(new FindingsText(job.name(), findings, false));
        boolean differs = any(findings, Verdict.DIFFERS) || any(findings, Verdict.ABSENT);
        if (differs && mending.jobIsPaused()) {
          Console.note(
              "The job is not running, so changes that it has yet to load count as differences.");
        }
        return differs ? Exit.AMISS : any(findings, Verdict.FAILED) ? Exit.FAILED : Exit.DONE;
      }
    }
  }

  /** {@code plumline sync}. */
  @Command(name = "sync", description = "Makes each table equal to upstream.")
  static final class SyncCommand extends CompareCommand {
    @Option(names = "--allow-deletes", description = "Deletes even most of a table, or all of it.")
    boolean allowDeletes;

    @Override
    public Integer call() throws IOException, InterruptedException, SQLException {
      JobSpec job = arguments.load().reachable();
      try (Mending mending = Mending.open(job, new ActivityLine())) {
        List<Finding> findings = mending.sync(tables::among, allowDeletes);
        show(new FindingsText(job.name(), findings, true));
        boolean differs = any(findings, Verdict.DIFFERS) || any(findings, Verdict.ABSENT);
        return any(findings, Verdict.FAILED) ? Exit.FAILED : differs ? Exit.REJECTS : Exit.DONE;
      }
    }
  }

  void show(FindingsText report) {
    Console.result(json ? report.json() : report.text());
  }

  static boolean any(List<Finding> findings, Verdict verdict) {
    return findings.stream().anyMatch(finding -> finding.verdict() == verdict);
  }
}
