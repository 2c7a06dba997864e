package dev.plumline.job;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Address;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.export.Exports;
import dev.plumline.merge.Preview;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Table;
import dev.plumline.schema.Table.Distribution;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagingSql;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The report of {@code plumline check}: what a run would do, and what would make it do better. */
public final class Check {
  private final Plan plan;
  private final StringBuilder text = new StringBuilder();

  private Check(Plan plan) {
    this.plan = plan;
  }

  /** Checks the job as a run would. {@code init-sql} runs in a transaction that is rolled back. */
  public static String report(JobSpec job, Start start) {
    // Under a name of its own, so that status does not take its waits for the job's.
    Waits waits = new Waits(job.target(), "check of " + job.name());
    try (Session session = Session.openOrExplain(job.target());
        Wait unused = waits.watch(session)) {
      session.jdbc().setAutoCommit(false);
      Preflight.runInitSql(session, job);
      Preflight checked = Preflight.of(session, job, start);
      List<String> stateless = StatelessStart.preview(session, checked.plan(), start);
      session.jdbc().rollback();
      return new Check(checked.plan()).write(start.savepoint(), checked.restore(), stateless);
    } catch (SQLException e) {
      throw new SetupException(Fault.describe(e), e);
    }
  }

  private String write(@Nullable String savepoint, List<String> restore, List<String> stateless) {
    JobSpec job = plan.job();
    text.append("Job ").append(job.name()).append('\n');
    SourceSpec source = job.source();
    line(
        "source", source.input().type() + (source.input().isQuery() ? "" : ", " + source.format()));
    String interval = "every " + job.batch().timeout().toMillis() + " ms";
    line("commits", plan.bounded() ? "once, at the end of the input" : interval);
    line("target", plan.server().title() + " at " + Address.of(job.target().login()));
    Warnings.of(plan).forEach(this::warn);
    plan.feeds().forEach(this::write);
    if (savepoint != null) {
      text.append("\nRestore from ").append(savepoint).append('\n');
      restore.forEach(change -> text.append(change.indent(2)));
    }
    if (!stateless.isEmpty()) {
      text.append("\nStart without state\n");
      stateless.forEach(line -> text.append(line.indent(2)));
    }
    return text.toString();
  }

  private void write(Feed feed) {
    Target target = feed.target();
    Table table = target.table();
    TableSpec spec = feed.spec();
    text.append("\nTable ").append(feed.id()).append('\n');
    line("kind", kind(table));
    line("mode", words(spec.mode()));
    var columns =
        target.columns().stream().map(column -> column.name() + " " + column.type().declared());
    line("columns", columns.collect(joining(", ")));
    target.computed().forEach((column, expression) -> line("set", column + " = " + expression));
    line("nulls", words(spec.nulls()));
    if (target.merges()) {
      line("key", String.join(", ", target.keyNames()));
      String order = String.join(", ", spec.orderBy());
      line("order", order.isEmpty() ? "source order" : order + ", then source order");
      line("plan", Preview.lookup(target));
      advise(target);
      warnOfMerge(target);
    }
    if (target.loads()) {
      if (table.storage() == Table.Storage.VIEW) {
        warn(
            "a column that only some records give is NULL in the others; give it its default with ALTER VIEW");
      }
      if (spec.maintain() && !plan.bounded() && table.stored() && !table.owned()) {
        warn("this role does not own the table, so the job cannot vacuum or analyse it");
      }
      line("SQL", "");
      Preview.statements(plan, target).forEach(sql -> text.append((sql + ";").indent(4)));
    }
    if (spec.export() != null) {
      text.append(Exports.describe(plan, feed).indent(2));
    }
  }

  private void advise(Target target) {
    Table table = target.table();
    String key = target.keyColumns().stream().map(Column::sql).collect(joining(", "));
    if (!Preview.indexed(target) && table.storage() != Table.Storage.VIEW) {
      String advice = "small commits would not scan the table after CREATE INDEX ON %s (%s)";
      line("advice", advice.formatted(table.sql(), key));
    }
    Distribution.Kind spread = table.distribution().kind();
    if ((spread == Distribution.Kind.HASH || spread == Distribution.Kind.RANDOM)
        && !StagingSql.collocated(plan, target)
        && !Set.copyOf(target.keyNames()).equals(Set.copyOf(table.distribution().columns()))) {
      String advice =
          "every segment gets every staged row; one would after ALTER TABLE %s SET DISTRIBUTED BY (%s)";
      line("advice", advice.formatted(table.sql(), key));
    }
  }

  private void warnOfMerge(Target target) {
    String parents = String.join(", ", target.table().parents());
    if (!parents.isEmpty() && !plan.server().greenplum()) {
      warn(
          "a row that commits before its parent in %s waits for it, and is rejected after errors.wait"
              .formatted(parents));
    }
    for (var index : target.table().indexes()) {
      if (index.unique() && !index.columns().containsAll(target.keyNames())) {
        String unique = String.join(", ", index.columns());
        warn("two rows that swap their unique (" + unique + ") are rejected");
      }
    }
    for (Column column : target.columns()) {
      if (column.filling() == Column.Filling.IDENTITY_ALWAYS
          && !target.keyNames().contains(column.name())) {
        warn(
            column.name()
                + " is GENERATED ALWAYS AS IDENTITY, so it is set in new rows and never updated");
      }
    }
  }

  private void warn(String warning) {
    line("warning", warning);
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
