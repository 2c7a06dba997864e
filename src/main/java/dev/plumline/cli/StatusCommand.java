package dev.plumline.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.plumline.change.JobFailure;
import dev.plumline.config.JobSpec;
import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import dev.plumline.console.Passwords;
import dev.plumline.console.TextTable;
import dev.plumline.console.Tracker;
import dev.plumline.console.UntakenTables;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.db.Wait;
import dev.plumline.db.WaitBoard;
import dev.plumline.ledger.SourceTables;
import dev.plumline.ledger.Status;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code plumline status}. */
@Command(name = "status", description = "Shows what the job has committed, and what holds it up.")
final class StatusCommand implements Callable<Integer> {
  private static final int JSON_FORMAT = 1;

  @Mixin JobArguments arguments = new JobArguments();

  @Option(names = "--json", description = "Prints JSON, for scripts.")
  boolean json;

  @Override
  public Integer call() throws IOException, InterruptedException, SQLException {
    JobSpec job = arguments.load().existing();
    try (Session session = Session.openOrExplain(job.target())) {
      List<Wait.Notice> waits = WaitBoard.read(session, job);
      Status status = read(session, job, waits);
      Map<String, Long> untaken = SourceTables.untaken(session, job, status.commits());
      String name = job.name();
      Console.result(
          json ? json(name, status, waits, untaken) : text(name, status, waits, untaken));
    }
    return Exit.DONE;
  }

  /** A lock that holds the job up must not hold up the answer to why. */
  private static Status read(Session session, JobSpec job, List<Wait.Notice> waits)
      throws SQLException {
    session.execute("SET lock_timeout = '3s'");
    try {
      return Status.read(session, job);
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

  private static String text(
      String job, Status status, List<Wait.Notice> waits, Map<String, Long> untaken) {
    StringJoiner text = new StringJoiner("\n");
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
    for (Status.TableStatus table : status.tables()) {
      table.totals().warnings().forEach(warning -> text.add(Tracker.warning(table, warning)));
    }
    UntakenTables.lines(untaken).forEach(text::add);
    for (Wait.Notice wait : waits) {
      text.add(Passwords.hide(wait.text()) + " (for " + Console.duration(wait.lasted()) + ")");
    }
    for (Status.Blocker blocker : status.blockers()) {
      String query = TextTable.oneLine(blocker.query());
      text.add(
          "Blocked by session %s (user %s, application %s): %s"
              .formatted(blocker.pid(), blocker.user(), blocker.application(), query));
    }
    return text.toString();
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

  private static String time(@Nullable Instant time) {
    return time == null ? "never" : time.truncatedTo(ChronoUnit.SECONDS).toString();
  }

  /** Scripts rely on these names, so they are written out and not taken from the records. */
  private static String json(
      String job, Status status, List<Wait.Notice> waits, Map<String, Long> untaken) {
    ObjectNode root =
        JsonNodeFactory.instance
            .objectNode()
            .put("format", JSON_FORMAT)
            .put("job", job)
            .put("commits", status.commits())
            .put("last_commit", Objects.toString(status.lastCommit(), null))
            .put("records", status.records())
            .put("skipped", status.skipped())
            .put("unreadable", status.unreadable())
            .put("staged_rejects", status.stagedRejects());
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
    ArrayNode skipped = root.putArray("untaken");
    untaken.forEach(
        (name, records) -> skipped.addObject().put("source", name).put("records", records));
    ArrayNode waiting = root.putArray("waits");
    for (Wait.Notice wait : waits) {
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
          .put("query", blocker.query());
    }
    return root.toPrettyString();
  }
}
