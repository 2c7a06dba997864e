package dev.plumline.stage;

import dev.plumline.change.Event;
import dev.plumline.change.MarkedRow;
import dev.plumline.db.Sql;
import java.util.List;
import org.apache.flink.util.function.FunctionUtils;

/** The fold's reports on markers, as they are staged. Only a marker's first has a {@code note}. */
final class MarkerRows {
  static final StagingSql.StagingTable TABLE =
      new StagingSql.StagingTable(
          List.of(
              "_id bigint",
              "_after bigint",
              "marker bigint",
              "overtaken text[]",
              "deleted boolean",
              "latest bytea",
              "done boolean",
              "note bigint",
              "table_name text",
              "key_columns text",
              "key text[]",
              "marked bytea"),
          "BY (marker)");

  private static final int OF_SUBJECT = 5;

  private MarkerRows() {}

  static void stage(Event.MarkerReport report, long lastCheckpoint, CopyText out) {
    out.beginRow();
    out.add(lastCheckpoint);
    out.add(report.marker());
    out.add(Sql.array(report.columns()));
    out.add(report.deleted());
    out.addBytea(report.latest());
    out.add(report.done());
    Event.MarkerReport.Subject subject = report.subject();
    if (subject == null) {
      for (int column = 0; column < OF_SUBJECT; column++) {
        out.addNull();
      }
    } else {
      out.add(subject.note());
      out.add(subject.table());
      out.add(String.join(",", subject.keyColumns()));
      out.add(Sql.array(subject.key()));
      out.addBytea(FunctionUtils.uncheckedFunction(MarkedRow.FORMAT::toBytes).apply(subject.row()));
    }
    out.endRow();
  }
}
