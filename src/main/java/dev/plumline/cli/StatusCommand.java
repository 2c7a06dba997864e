package dev.plumline.cli;

import dev.plumline.change.JobFailure;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import dev.plumline.console.StatusText;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.db.Wait;
import dev.plumline.db.WaitBoard;
import dev.plumline.ledger.DdlLog;
import dev.plumline.ledger.Liveness;
import dev.plumline.ledger.SourceTables;
import dev.plumline.ledger.Status;
import dev.plumline.ledger.WorkSchema;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code plumline status}. */
@Command(
    name = "status",
    description = "Shows whether the job runs, what it has committed, and what holds it up.")
final class StatusCommand implements Callable<Integer> {
  private static final int DDL_SHOWN = 20;

  @Mixin JobArguments arguments = new JobArguments();

  @Option(names = "--json", description = "Prints JSON, for scripts.")
  boolean json;

  @Option(
      names = "--max-lag",
      paramLabel = "TIME",
      description = "Exits 4 if the job is dead, or further behind its source than this, as in 5m.")
  @Nullable String maxLag;

  @Override
  public Integer call() throws IOException, InterruptedException, SQLException {
    Duration allowed = maxLag == null ? null : duration(maxLag);
    JobSpec job = arguments.load().existing();
    StatusText report;
    try (Session session = Session.openOrExplain(job.target())) {
      report = read(session, job, WaitBoard.read(session, job));
    }
    Console.result(json ? report.json() : report.text());
    if (allowed == null || report.run().isWithin(allowed)) {
      return Exit.DONE;
    }
    Console.note(
        report.run().isWithin(ChronoUnit.FOREVER.getDuration())
            ? "The job is further behind than --max-lag " + maxLag + "."
            : "The job is not alive.");
    return Exit.AMISS;
  }

  private static Duration duration(String text) {
    String wrong =
        "--max-lag: \"%s\" is not a duration; write a whole number and a unit: ms, s, m, h or d";
    if (!text.matches("\\d{1,9} ?(ms|s|m|min|h|d)")) {
      throw new SetupException(wrong.formatted(text));
    }
    return TimeUtils.parseDuration(text);
  }

  /** A lock that holds the job up must not hold up the answer to why. */
  private static StatusText read(Session session, JobSpec job, List<Wait.Notice> waits)
      throws SQLException {
    session.execute("SET lock_timeout = '3s'");
    try {
      Status status = Status.read(session, job);
      Map<String, Long> untaken = SourceTables.untaken(session, job, status.commits());
      DdlLog ddl = new DdlLog(new WorkSchema(job));
      long count = ddl.count(session);
      List<DdlLog.Applied> latest = ddl.after(session, Math.max(0, count - DDL_SHOWN));
      return new StatusText(
          job, Liveness.read(session, job), status, waits, untaken, count, latest);
    } catch (SQLException e) {
      if (!Fault.lockBusy(e)) {
        throw e;
      }
      StringJoiner text = new StringJoiner("\n");
      text.add("Another session has locked the work schema, so the job's counts cannot be read.");
      waits.forEach(wait -> text.add(wait.text()));
      throw new JobFailure(text.toString(), e);
    }
  }
}
