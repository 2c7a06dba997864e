package dev.plumline.decode;

import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.config.SourceSpec;
import dev.plumline.decode.Selector.Field;
import dev.plumline.format.Dialect;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.Message;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.value.Bytes;
import java.util.HashSet;
import java.util.Set;

/** The cells by which a table without a key finds the row that a record removes. */
final class OldRow {
  private final SourceSpec.Input input;
  private final Feed feed;
  private final FeedMapping mapping;
  private final Dialect dialect;
  private final TableDecoder.Scratch scratch;
  private final DecodeCounts counts;

  /** The columns that an old row has lacked, and that no new row has given since. */
  private final Set<ColumnMapping> lacked = new HashSet<>();

  OldRow(
      SourceSpec.Input input,
      Feed feed,
      FeedMapping mapping,
      Dialect dialect,
      TableDecoder.Scratch scratch,
      DecodeCounts counts) {
    this.input = input;
    this.feed = feed;
    this.mapping = mapping;
    this.dialect = dialect;
    this.scratch = scratch;
    this.counts = counts;
  }

  /**
   * Of a deleted row. A column that it leaves out is taken to be none of the source's only if the
   * table fills it, or follows the source's shape.
   */
  byte[] ofDelete(RecordValues values, RowFields row) throws BadRecordException {
    Bytes cells = scratch.built().clear();
    boolean follows = !feed.spec().evolve().isEmpty() && !dialect.partialUpdates();
    for (ColumnMapping column : mapping.columns) {
      if (column.selector() instanceof Field) {
        Stored stored = values.read(column, row, Op.DELETE, scratch.value());
        append(column, stored, !follows && !fillsItself(column), cells);
      }
    }
    if (cells.length() == 0) {
      throw partial("any column");
    }
    return cells.toArray();
  }

  /**
   * Of a row as it was before an update. It needs all that the new row has, or leaves out as
   * unchanged.
   */
  byte[] ofUpdate(RecordValues values, RowFields row, RowFields old) throws BadRecordException {
    Bytes cells = scratch.built().clear();
    for (ColumnMapping column : mapping.columns) {
      if (column.selector() instanceof Field field) {
        Stored stored = values.read(column, old, Op.UPDATE, scratch.value());
        if (stored == Stored.ABSENT && dialect.oldRowsAreDifferences()) {
          stored = values.read(column, row, Op.UPDATE, scratch.value());
        }
        boolean needed =
            field.in(row) != null || (dialect.partialUpdates() && !fillsItself(column));
        append(column, stored, needed, cells);
      }
    }
    return cells.toArray();
  }

  private void append(ColumnMapping column, Stored stored, boolean needed, Bytes cells)
      throws BadRecordException {
    if (stored == Stored.VALUE) {
      scratch.appendCell(cells, column.place());
    } else if (stored == Stored.NULL) {
      Cells.appendNull(cells, column.place());
    } else if (needed || stored == Stored.UNAVAILABLE) {
      throw partial("column " + column.name());
    } else if (!fillsItself(column)) {
      lacked.add(column);
    }
  }

  private boolean fillsItself(ColumnMapping column) {
    Column own = feed.target().columns().get(column.place());
    return own.defaultSql() != null || own.identity();
  }

  /**
   * Warns if a new row hides an old one, or shows that an old one was from before a column was
   * added. In another partition, that may have overtaken its own row, and matched a newer one.
   */
  void meetNew(Message.Place place, RowFields row) {
    if (dialect.hidesUpdates()) {
      counts.warn(
          "updates",
          unused ->
              "it has no key, and its records do not say which are updates, so each adds a row; give it a key, or send whole change events");
    }
    boolean added =
        !lacked.isEmpty()
            && lacked.removeIf(
                column ->
                    column.selector() instanceof Field field && row.get(field.input()) != null);
    if (added && place.file() == Event.Change.BY_ARRIVAL && !input.keepsOrder(place.topic())) {
      counts.warn(
          "old rows",
          unused ->
              "it has no key, and a column was added while its topic has several partitions, so a delete may have removed the wrong one of two similar rows; run plumline sync");
    }
  }

  BadRecordException partial(String missing) {
    return new BadRecordException(
        "%s has no key, so a change needs its whole old row, and this one lacks %s; have the source log whole rows (REPLICA IDENTITY FULL, binlog_row_image=FULL), or leave a column that it does not have out of columns"
            .formatted(feed.id(), missing));
  }
}
