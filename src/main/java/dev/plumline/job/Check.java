package dev.plumline.job;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.console.Console;
import dev.plumline.console.TextTable;
import dev.plumline.db.Address;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.export.Exports;
import dev.plumline.merge.Preview;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Table;
import dev.plumline.schema.Table.Distribution;
import dev.plumline.schema.Target;
import dev.plumline.stage.GpfdistCheck;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The report of {@code plumline check}: what a run would do, and what would make it do better. */
public final class Check {
  private final Plan plan;
  private final Map<Feed, List<TableAdvice.Note>> advice = new HashMap<>();
  private final StringBuilder text = new StringBuilder();

  private Check(Session session, Plan plan) throws SQLException {
    this.plan = plan;
    for (Feed feed : plan.feeds()) {
      advice.put(feed, TableAdvice.of(session, plan, feed));
    }
  }

  /**
   * Checks the job as a run would. {@code init-sql} runs in a transaction that is rolled back.
   *
   * @param detailed picks, from the tables' ids, those to show in full in place of the list
   */
  public static String report(
      JobSpec job, Start start, Function<List<String>, Set<String>> detailed) {
    // Under a name of its own, so that status does not take its waits for the job's.
    Waits waits = new Waits(job.target(), "check of " + job.name());
    try (Session session = Session.openOrExplain(job.target());
        Wait unused = waits.watch(session)) {
      session.jdbc().setAutoCommit(false);
      Preflight.runInitSql(session, job);
      Preflight checked = Preflight.of(session, job, start);
      List<String> stateless = StatelessStart.preview(session, checked.plan(), start);
      Outlook outlook = Outlook.of(checked.plan(), session);
      Check check = new Check(session, checked.plan());
      session.jdbc().rollback();
      check.writeStart(start.savepoint(), checked.restore(), stateless);
      check.writeJob();
      Stream<String> planned = checked.plan().tables().stream().map(Target::id);
      Set<String> chosen =
          detailed.apply(Stream.concat(planned, outlook.tables()).distinct().toList());
      check.writeTables(chosen);
      check.text.append(outlook.text(id -> chosen.isEmpty() || chosen.contains(id)));
      return check.text.toString();
    } catch (SQLException e) {
      throw new SetupException(Fault.describe(e), e);
    }
  }

  /** It comes first, since it is what a check of a start is for. */
  private void writeStart(
      @Nullable String savepoint, List<String> restore, List<String> stateless) {
    if (savepoint != null) {
      text.append("Restore from ").append(savepoint).append('\n');
      restore.forEach(change -> text.append(change.indent(2)));
      text.append('\n');
    }
    if (!stateless.isEmpty()) {
      text.append("Start without state\n");
      stateless.forEach(line -> text.append(line.indent(2)));
      text.append('\n');
    }
  }

  private void writeJob() {
    JobSpec job = plan.job();
    text.append("Job ").append(job.name()).append('\n');
    SourceSpec source = job.source();
    line(
        "source", source.input().type() + (source.input().isQuery() ? "" : ", " + source.format()));
    String interval = "every " + job.batch().timeout().toMillis() + " ms";
    line("commits", plan.bounded() ? "once, at the end of the input" : interval);
    line("target", plan.server().title() + " at " + Address.of(job.target().login()));
    Warnings.of(plan).forEach(warning -> line("warning", warning));
    GpfdistCheck.probe(job.target()).ifPresent(untried -> line("warning", untried));
  }

  private void writeTables(Set<String> detailed) {
    if (!detailed.isEmpty()) {
      plan.feeds().stream()
          .filter(feed -> detailed.contains(feed.target().id()))
          .forEach(this::write);
    } else if (!plan.feeds().isEmpty()) {
      TextTable list = new TextTable();
      List.of("table", "mode", "key", "order").forEach(heading -> list.column(heading, false));
      list.numbers("columns").column("notes", false);
      plan.feeds().forEach(feed -> list.add(row(feed)));
      text.append('\n').append(list.take().replaceAll("(?m) +$", ""));
      text.append("\n\n").append(Console.count(plan.tables().size(), "table"));
      text.append(". --table NAME shows the columns, the SQL and any export of one.\n");
    }
  }

  private List<?> row(Feed feed) {
    Target target = feed.target();
    List<String> notes = new ArrayList<>();
    if (feed.spec().export() != null) {
      notes.add("Exported.");
    }
    rules(feed.spec()).forEach(rule -> notes.add(rule + "."));
    advice(feed).forEach(note -> notes.add(note.kind() + ": " + note.text() + "."));
    String order =
        feed.spec().orderBy().isEmpty() ? "source" : String.join(", ", feed.spec().orderBy());
    return List.of(
        feed.name(),
        words(target.mode()),
        target.merges() ? String.join(", ", target.keyNames()) : "",
        target.merges() ? order : "",
        (long) target.tableColumns().size(),
        String.join(" ", notes));
  }

  private List<TableAdvice.Note> advice(Feed feed) {
    return requireNonNull(advice.get(feed));
  }

  private void write(Feed feed) {
    Target target = feed.target();
    Table table = target.table();
    TableSpec spec = feed.spec();
    text.append("\nTable ").append(feed.name()).append('\n');
    line("kind", kind(table));
    line("mode", words(target.mode()));
    var columns =
        target.tableColumns().stream()
            .map(column -> column.name() + " " + column.type().declared());
    line("columns", columns.collect(joining(", ")));
    target.computed().forEach((column, expression) -> line("set", column + " = " + expression));
    line("nulls", words(spec.nulls()));
    if (target.merges()) {
      line("key", String.join(", ", target.keyNames()));
      String order = String.join(", ", spec.orderBy());
      line("order", order.isEmpty() ? "source order" : order + ", then source order");
      rules(spec).forEach(rule -> line("rule", rule));
      line("plan", Preview.lookup(target));
    }
    advice(feed).forEach(note -> line(note.kind(), note.text()));
    if (target.loads()) {
      line("SQL", "");
      Preview.statements(plan, target).forEach(sql -> text.append((sql + ";").indent(4)));
    }
    if (spec.export() != null) {
      text.append(Exports.describe(plan, feed).indent(2));
    }
  }

  /** What sets an entry apart from a table's only one with the usual rules. */
  private static List<String> rules(TableSpec spec) {
    List<String> rules = new ArrayList<>();
    if (spec.share().withOthers() && spec.from() != null) {
      rules.add("from: " + spec.from());
    }
    if (spec.storedRows() != TableSpec.StoredRows.OVERWRITE) {
      rules.add("stored-rows: " + words(spec.storedRows()));
    }
    if (spec.onDelete() != TableSpec.OnDelete.REMOVE) {
      String mark = spec.markColumn() == null ? "" : " in " + spec.markColumn();
      rules.add("on-delete: " + words(spec.onDelete()) + mark);
    }
    return rules;
  }

  private static String kind(Table table) {
    Distribution distribution = table.distribution();
    List<String> partitions = table.partitionColumns();
    return words(table.storage()).replace("append optimized", "append-optimized")
        + switch (distribution.kind()) {
          case NONE -> "";
          case HASH -> ", distributed by (" + String.join(", ", distribution.columns()) + ")";
          case RANDOM -> ", distributed randomly";
          case REPLICATED -> ", replicated";
        }
        + (partitions.isEmpty() ? "" : ", partitioned by (" + String.join(", ", partitions) + ")");
  }

  private static String words(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  private void line(String label, String value) {
    text.append("  %-8s %s".formatted(label, value).stripTrailing()).append('\n');
  }
}
