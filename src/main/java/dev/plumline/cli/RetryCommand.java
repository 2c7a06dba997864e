package dev.plumline.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.plumline.config.JobSpec;
import dev.plumline.console.ActivityLine;
import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import dev.plumline.console.Passwords;
import dev.plumline.console.TextTable;
import dev.plumline.retry.Retry;
import dev.plumline.retry.RetryReport;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code plumline retry}. */
@Command(name = "retry", description = "Loads the rejects that can now be loaded.")
final class RetryCommand implements Callable<Integer> {
  private static final int JSON_FORMAT = 1;
  private static final int REASONS_SHOWN = 10;

  @Mixin JobArguments arguments = new JobArguments();
  @Mixin TableArguments tables = new TableArguments();

  @Option(names = "--json", description = "Prints JSON, for scripts.")
  boolean json;

  @Override
  public Integer call() throws IOException, InterruptedException, SQLException {
    JobSpec job = arguments.load().existing();
    RetryReport report = Retry.run(job, tables::among, new ActivityLine());
    Console.result(json ? json(job, report) : text(job, report));
    return report.remaining() > 0 ? Exit.REJECTS : Exit.DONE;
  }

  private static String text(JobSpec job, RetryReport report) {
    if (report.tables().isEmpty()) {
      return "There are no rejects.";
    }
    TextTable counts = new TextTable().column("table", false).numbers("loaded", "replaced", "left");
    for (RetryReport.Tally table : report.tables()) {
      counts.add(
          List.of(
              table.table().isEmpty() ? "(none)" : table.table(),
              table.loaded(),
              table.replaced(),
              table.left()));
    }
    StringJoiner text = new StringJoiner("\n").add(counts.take()).add("");
    for (RetryReport.Left left : report.left().stream().limit(REASONS_SHOWN).toList()) {
      String more =
          left.rejects() == 1 ? "" : " and " + Console.number(left.rejects() - 1) + " more";
      text.add(
          TextTable.oneLine("Left " + left.origin() + more + ": " + Passwords.hide(left.reason())));
    }
    report.notes().forEach(text::add);
    return text.add(
            report.remaining() == 0
                ? "No reject is left."
                : "Left in %s.rejects: %s."
                    .formatted(
                        job.target().workSchema(), Console.count(report.remaining(), "reject")))
        .toString();
  }

  private static String json(JobSpec job, RetryReport report) {
    ObjectNode root =
        JsonNodeFactory.instance
            .objectNode()
            .put("format", JSON_FORMAT)
            .put("job", job.name())
            .put("left", report.remaining());
    ArrayNode tables = root.putArray("tables");
    for (RetryReport.Tally table : report.tables()) {
      ArrayNode reasons =
          tables
              .addObject()
              .put("table", table.table().isEmpty() ? null : table.table())
              .put("loaded", table.loaded())
              .put("replaced", table.replaced())
              .put("left", table.left())
              .putArray("reasons");
      for (RetryReport.Left left : report.left()) {
        if (left.table().equals(table.table())) {
          reasons
              .addObject()
              .put("reason", Passwords.hide(left.reason()))
              .put("rejects", left.rejects())
              .put("origin", left.origin());
        }
      }
    }
    report.notes().forEach(root.putArray("notes")::add);
    return root.toPrettyString();
  }
}
