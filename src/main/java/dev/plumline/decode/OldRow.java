package dev.plumline.decode;

import dev.plumline.change.Cells;
import dev.plumline.decode.Selector.Field;
import dev.plumline.format.Dialect;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Op;
import dev.plumline.schema.Feed;
import dev.plumline.value.Bytes;

/** The cells by which a table without a key finds the row that a record removes. */
record OldRow(Feed feed, FeedMapping mapping, Dialect dialect, TableDecoder.Scratch scratch) {
  /**
   * Of a deleted row. A column that it leaves out is taken to be none of the source's only if the
   * table fills it, or follows the source's shape.
   */
  byte[] ofDelete(RecordValues values, RowFields row) throws BadRecordException {
    Bytes cells = scratch.built().clear();
    boolean follows = !feed.spec().evolve().isEmpty() && !dialect.partialUpdates();
    for (ColumnMapping column : mapping.columns) {
      if (column.selector() instanceof Field) {
        var own = feed.target().columns().get(column.place());
        boolean needed = !follows && own.defaultSql() == null && !own.identity();
        append(column, values.read(column, row, Op.DELETE, scratch.value()), needed, cells);
      }
    }
    if (cells.length() == 0) {
      throw partial("any column");
    }
    return cells.toArray();
  }

  /** Of a row as it was before an update. It needs all that the new row has. */
  byte[] ofUpdate(RecordValues values, RowFields row, RowFields old) throws BadRecordException {
    Bytes cells = scratch.built().clear();
    for (ColumnMapping column : mapping.columns) {
      if (column.selector() instanceof Field field) {
        Stored stored = values.read(column, old, Op.UPDATE, scratch.value());
        if (stored == Stored.ABSENT && dialect.oldRowsAreDifferences()) {
          stored = values.read(column, row, Op.UPDATE, scratch.value());
        }
        append(column, stored, field.in(row) != null, cells);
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
    }
  }

  BadRecordException partial(String missing) {
    return new BadRecordException(
        "%s has no key, so a change needs its whole old row, and this one lacks %s; have the source log whole rows (REPLICA IDENTITY FULL, binlog_row_image=FULL), or leave a column that it does not have out of columns"
            .formatted(feed.id(), missing));
  }
}
