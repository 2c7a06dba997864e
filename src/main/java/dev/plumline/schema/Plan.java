package dev.plumline.schema;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SourceSpec;
import dev.plumline.db.Server;
import dev.plumline.value.ParseOptions;
import java.io.Serializable;
import java.util.List;

/**
 * A job joined to its target: all that the operators need to know. A table's number is its place in
 * {@code tables}, where parents come before their children. Numbers hold for one run only; what is
 * stored goes by name.
 */
public record Plan(JobSpec job, Server server, List<TablePlan> tables) implements Serializable {
  public boolean bounded() {
    return job.source().input().bounded();
  }

  /** How values for this column are written. */
  public ParseOptions spelling(TablePlan table, Column column) {
    SourceSpec source = job.source();
    String own = table.spec().dateFormats().get(column.name());
    return new ParseOptions(
        source.timeZone(),
        own == null ? source.dateFormats() : List.of(own),
        source.csv().decimalComma(),
        server.encoding(),
        server.version());
  }
}
