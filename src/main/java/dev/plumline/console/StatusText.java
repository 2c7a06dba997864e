package dev.plumline.console;

import static dev.plumline.console.LivenessText.time;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Wait;
import dev.plumline.ledger.DdlLog;
import dev.plumline.ledger.Liveness;
import dev.plumline.ledger.Status;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;

/** The report of {@code status}: what the target tells of a job. */
public record StatusText(
    JobSpec job,
    Liveness run,
    Status status,
    List<Wait.Notice> waits,
    Map<String, Long> untaken,
    long ddlCount,
    List<DdlLog.Applied> latestDdl) {
  private static final int JSON_FORMAT = 1;

  public String text() {
    StringJoiner text = new StringJoiner("\n");
    String unit = job.source().input().readsFiles() ? "file" : "record";
    LivenessText.lines(job.name(), run, unit).forEach(text::add);
    text.add(
        status.commits() == 0
            ? job.name() + " has not committed yet."
            : "%s: %s, the last at %s. %s read, %s skipped, %s unreadable."
                .formatted(
                    job.name(),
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
    addDdl(text);
    for (Status.TableStatus table : status.tables()) {
      table.totals().warnings().forEach(warning -> text.add(Tracker.warning(table, warning)));
    }
    UntakenTables.lines(untaken).forEach(text::add);
    for (Wait.Notice wait : waits) {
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

  private void addDdl(StringJoiner text) {
    if (ddlCount > 0) {
      String rest =
          ddlCount > latestDdl.size()
              ? ", all in %s.ddl. The latest".formatted(job.target().workSchema())
              : "";
      text.add("").add("Changed by " + Console.count(ddlCount, "statement") + rest + ":");
      latestDdl.forEach(each -> text.add("  " + time(each.at()) + "  " + DdlText.statement(each)));
      DdlText.caveat(job, latestDdl).ifPresent(text::add);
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
  public String json() {
    Duration lag = run.lag();
    ObjectNode root =
        JsonNodeFactory.instance
            .objectNode()
            .put("format", JSON_FORMAT)
            .put("job", job.name())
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
    ArrayNode ddl = root.put("ddl_count", ddlCount).putArray("ddl");
    for (DdlLog.Applied each : latestDdl) {
      ddl.addObject()
          .put("table", each.table())
          .put("statement", each.statement())
          .put("origin", each.origin())
          .put("applied_at", each.at().toString());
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
          .put("query", query(blocker));
    }
    return root.toPrettyString();
  }
}
