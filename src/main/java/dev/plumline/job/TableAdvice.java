package dev.plumline.job;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Session;
import dev.plumline.merge.Preview;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Table;
import dev.plumline.schema.Table.Distribution;
import dev.plumline.schema.TableStatistics;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagingSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** What {@code check} says of a table: what would load it faster, and what may surprise. */
final class TableAdvice {
  /** {@code kind} is "advice" or "warning". */
  record Note(String kind, String text) {}

  private final List<Note> notes = new ArrayList<>();

  private TableAdvice() {}

  static List<Note> of(Session session, Plan plan, Feed feed) throws SQLException {
    TableAdvice advice = new TableAdvice();
    Target target = feed.target();
    Table table = target.table();
    if (target.merges()) {
      advice.onSpeed(plan, target);
      advice.onMerge(plan, target);
    }
    if (target.loads() && table.storage() == Table.Storage.VIEW) {
      advice.warn(
          "a column that only some records give is NULL in the others; give it its default with ALTER VIEW");
    }
    if (target.loads()
        && feed.spec().maintain()
        && !plan.bounded()
        && table.stored()
        && !table.owned()) {
      advice.warn("this role does not own the table, so the job cannot vacuum or analyse it");
    }
    if (TableStatistics.crashesAnalysis(session, plan.server(), target)) {
      advice.warn(
          "ANALYZE of a column table that has no index can crash a segment of Greenplum 7, and autovacuum runs it; give the table an index");
    }
    return advice.notes;
  }

  private void onSpeed(Plan plan, Target target) {
    Table table = target.table();
    String key = target.keyColumns().stream().map(Column::sql).collect(joining(", "));
    if (!Preview.indexed(target) && table.storage() != Table.Storage.VIEW) {
      String advice = "small commits would not scan the table after CREATE INDEX ON %s (%s)";
      notes.add(new Note("advice", advice.formatted(table.sql(), key)));
    }
    Distribution.Kind spread = table.distribution().kind();
    if ((spread == Distribution.Kind.HASH || spread == Distribution.Kind.RANDOM)
        && !StagingSql.collocated(plan, target)
        && !Set.copyOf(target.keyNames()).equals(Set.copyOf(table.distribution().columns()))) {
      String advice =
          "every segment gets every staged row; one would after ALTER TABLE %s SET DISTRIBUTED BY (%s)";
      notes.add(new Note("advice", advice.formatted(table.sql(), key)));
    }
  }

  private void onMerge(Plan plan, Target target) {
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
    notes.add(new Note("warning", warning));
  }
}
