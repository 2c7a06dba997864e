package dev.plumline.cli;

import static dev.plumline.console.LivenessText.time;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.plumline.change.JobFailure;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.console.Console;
import dev.plumline.console.DdlText;
import dev.plumline.console.Exit;
import dev.plumline.console.LivenessText;
import dev.plumline.console.Passwords;
import dev.plumline.console.TextTable;
import dev.plumline.console.Tracker;
import dev.plumline.console.UntakenTables;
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
import java.util.Objects;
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
  private static final int JSON_FORMAT = 1;
  private static final int DDL_SHOWN = 20;

  @Mixin JobArguments arguments = new JobArguments();

  @Option(names = "--json", description = "Prints JSON, for scripts.")
  boolean json;

  @Option(
      names = "--max-lag",
      paramLabel = "TIME",
      description = "Exits 4 if the job is dead, or further behind its source than this, as in 5m.")
  @Nullable String maxLag;

  /** What the target tells of the job. */
  private record Report(
      JobSpec job,
      Liveness run,
      Status status,
      List<Wait.Notice> waits,
      Map<String, Long> untaken,
      long ddlCount,
      List<DdlLog.Applied> latestDdl) {}

  @Override
  public Integer call() throws IOException, InterruptedException, SQLException {
    Duration allowed = maxLag == null ? null : duration(maxLag);
    JobSpec job = arguments.load().existing();
    Report report;
    try (Session session = Session.openOrExplain(job.target())) {
      report = read(session, job, WaitBoard.read(session, job));
    }
    Console.result(json ? json(report) : text(report));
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
  private static Report read(Session session, JobSpec job, List<Wait.Notice> waits)
      throws SQLException {
    session.execute("SET lock_timeout = '3s'");
    try {
      Status status = Status.read(session, job);
      Map<String, Long> untaken = SourceTables.untaken(session, job, status.commits());
      DdlLog ddl = new DdlLog(new WorkSchema(job));
      long count = ddl.count(session);
      List<DdlLog.Applied> latest = ddl.after(session, Math.max(0, count - DDL_SHOWN));
      return new Report(job, Liveness.read(session, job), status, waits, untaken, count, latest);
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

  private static String text(Report report) {
    String job = report.job().name();
    Status status = report.status();
    StringJoiner text = new StringJoiner("\n");
    String unit = report.job().source().input().readsFiles() ? "file" : "record";
    LivenessText.lines(job, report.run(), unit).forEach(text::add);
    text.add(
        status.commits() == 0
            ? job + " has not committed yet."
            : "%s: %s, the last at %s. %s read, %s skipped, %s unreadable."
                .formatted(
                    job,
                    Console.count(status.commits(), "commit"),
                    time(status.lastCommit()),
                    Console.count(status.records(), "record"),
                    Console.number(status.skipped()),
                    Console.number(status.unreadable())));
    if (!status.tables().isEmpty()) {
      text.add("").add(tables(status.tables()));
    }
    if (status.stagedRejects() > 0) {
      text.add("Staged for the next commit: " + Console.count(status.stagedRejects(), "reject"));
    }
    addDdl(report, text);
    for (Status.TableStatus table : status.tables()) {
      table.totals().warnings().forEach(warning -> text.add(Tracker.warning(table, warning)));
    }
    UntakenTables.lines(report.untaken()).forEach(text::add);
    for (Wait.Notice wait : report.waits()) {
      text.add(Passwords.hide(wait.text()) + " (for " + Console.duration(wait.lasted()) + ")");
    }
    for (Status.Blocker blocker : status.blockers()) {
      String query = TextTable.oneLine(query(blocker));
      text.add(
          "Blocked by session %s (user %s, application %s): %s"
              .formatted(blocker.pid(), blocker.user(), blocker.application(), query));
    }
    return text.toString();
  }

  private static void addDdl(Report report, StringJoiner text) {
    if (report.ddlCount() > 0) {
      String rest =
          report.ddlCount() > DDL_SHOWN
              ? ", all in %s.ddl. The latest".formatted(report.job().target().workSchema())
              : "";
      text.add("").add("Changed by " + Console.count(report.ddlCount(), "statement") + rest + ":");
      report
          .latestDdl()
          .forEach(each -> text.add("  " + time(each.at()) + "  " + DdlText.statement(each)));
      DdlText.caveat(report.job(), report.latestDdl()).ifPresent(text::add);
    }
  }

  private static String tables(List<Status.TableStatus> tables) {
    TextTable text =
        new TextTable()
            .column("table", false)
            .column("last commit", false)
            .numbers(
                "took",
                "inserted",
                "updated",
                "deleted",
                "rejected",
                "dropped fields",
                "staged",
                "waiting");
    for (Status.TableStatus table : tables) {
      text.add(
          List.of(
              table.table(),
              time(table.lastCommit()),
              Console.duration(Duration.ofMillis(table.commitMillis())),
              table.totals().inserted(),
              table.totals().updated(),
              table.totals().deleted(),
              table.totals().rejected(),
              table.totals().droppedFields(),
              table.stagedRows(),
              table.waitingRows()));
    }
    return text.take();
  }

  /** Another session's statement may hold the job's password. */
  private static String query(Status.Blocker blocker) {
    return Passwords.hide(blocker.query());
  }

  /** Scripts rely on these names, so they are written out and not taken from the records. */
  private static String json(Report report) {
    Status status = report.status();
    Liveness run = report.run();
    Duration lag = run.lag();
    ObjectNode root =
        JsonNodeFactory.instance
            .objectNode()
            .put("format", JSON_FORMAT)
            .put("job", report.job().name())
            .put("alive", run.alive())
            .put("state", run.state().word())
            .put("last_heard", Objects.toString(run.heardAt(), null))
            .put("lag_seconds", lag == null ? null : lag.toMillis() / 1000.0)
            .put("caught_up_at", Objects.toString(run.caughtUpAt(), null))
            .put("backlog", run.backlog())
            .put("commits", status.commits())
            .put("last_commit", Objects.toString(status.lastCommit(), null))
            .put("records", status.records())
            .put("skipped", status.skipped())
            .put("unreadable", status.unreadable())
            .put("staged_rejects", status.stagedRejects());
    Liveness.LastFailure failure = run.failure();
    root.put("failure", failure == null ? null : Passwords.hide(failure.message()))
        .put("failed_at", failure == null ? null : failure.at().toString());
    ArrayNode tables = root.putArray("tables");
    for (Status.TableStatus table : status.tables()) {
      ArrayNode warnings =
          tables
              .addObject()
              .put("table", table.table())
              .put("last_commit", Objects.toString(table.lastCommit(), null))
              .put("commit_millis", table.commitMillis())
              .put("records", table.totals().records())
              .put("inserted", table.totals().inserted())
              .put("updated", table.totals().updated())
              .put("deleted", table.totals().deleted())
              .put("rejected", table.totals().rejected())
              .put("dropped_fields", table.totals().droppedFields())
              .put("staged_rows", table.stagedRows())
              .put("waiting_rows", table.waitingRows())
              .putArray("warnings");
      table.totals().warnings().forEach(warnings::add);
    }
    ArrayNode ddl = root.put("ddl_count", report.ddlCount()).putArray("ddl");
    for (DdlLog.Applied each : report.latestDdl()) {
      ddl.addObject()
          .put("table", each.table())
          .put("statement", each.statement())
          .put("origin", each.origin())
          .put("applied_at", each.at().toString());
    }
    ArrayNode skipped = root.putArray("untaken");
    report
        .untaken()
        .forEach(
            (name, records) -> skipped.addObject().put("source", name).put("records", records));
    ArrayNode waiting = root.putArray("waits");
    for (Wait.Notice wait : report.waits()) {
      waiting
          .addObject()
          .put("for", Passwords.hide(wait.subject()))
          .put("reason", Passwords.hide(wait.reason()))
          .put("seconds", wait.lasted().toSeconds());
    }
    ArrayNode blockers = root.putArray("blockers");
    for (Status.Blocker blocker : status.blockers()) {
      blockers
          .addObject()
          .put("pid", blocker.pid())
          .put("user", blocker.user())
          .put("application", blocker.application())
          .put("query", query(blocker));
    }
    return root.toPrettyString();
  }
}
