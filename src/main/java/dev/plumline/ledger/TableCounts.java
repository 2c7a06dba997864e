package dev.plumline.ledger;

import dev.plumline.change.Event;
import dev.plumline.db.Server;
import java.util.List;
import java.util.stream.Stream;

/** What happened to one table, in a commit or in all of them. */
public record TableCounts(
    long records,
    long inserted,
    long updated,
    long deleted,
    long rejected,
    long droppedFields,
    List<String> warnings) {
  public static final TableCounts NONE = written(0, 0, 0);
  private static final int MOST_WARNINGS = 100;

  public static TableCounts written(long inserted, long updated, long deleted) {
    return new TableCounts(0, inserted, updated, deleted, 0, 0, List.of());
  }

  public static TableCounts rejected(long rows) {
    return new TableCounts(0, 0, 0, 0, rows, 0, List.of());
  }

  public static TableCounts warned(String warning) {
    return new TableCounts(0, 0, 0, 0, 0, 0, List.of(warning));
  }

  public static TableCounts read(Event.TableTally tally, Server server) {
    List<String> warnings = tally.warnings().stream().map(server::storable).toList();
    return new TableCounts(tally.records(), 0, 0, 0, 0, tally.droppedFields(), warnings);
  }

  public long written() {
    return inserted + updated + deleted;
  }

  /** What has been read, written and rejected, apart from the earlier totals. */
  public TableCounts since(TableCounts earlier) {
    return new TableCounts(
        records - earlier.records,
        inserted - earlier.inserted,
        updated - earlier.updated,
        deleted - earlier.deleted,
        rejected - earlier.rejected,
        0,
        List.of());
  }

  public TableCounts plus(TableCounts other) {
    return plus(other, MOST_WARNINGS);
  }

  TableCounts plus(TableCounts other, int mostWarnings) {
    return new TableCounts(
        records + other.records,
        inserted + other.inserted,
        updated + other.updated,
        deleted + other.deleted,
        rejected + other.rejected,
        droppedFields + other.droppedFields,
        Stream.concat(warnings.stream(), other.warnings.stream())
            .distinct()
            .limit(mostWarnings)
            .toList());
  }
}
