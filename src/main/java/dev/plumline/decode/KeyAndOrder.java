package dev.plumline.decode;

import dev.plumline.change.Event;
import dev.plumline.format.Dialect;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Op;
import dev.plumline.schema.Feed;
import dev.plumline.value.Bytes;
import java.util.Arrays;

/**
 * Reads which row of a merged table a change is to, and where it stands among that row's changes. A
 * value that the new row gives for either also becomes its cell, so that none is converted twice.
 */
final class KeyAndOrder {
  private static final byte[] NONE = {};

  private final Feed feed;
  private final FeedMapping mapping;
  private final Dialect dialect;
  private final TableDecoder.Scratch scratch;
  private final DecodeCounts counts;
  private final RowFields row;
  private final RowFields old;

  /** By place: whether the row's cell is made already. */
  private final boolean[] made;

  @SuppressWarnings("NullAway.Init")
  private RecordValues values;

  private Op op = Op.INSERT;

  KeyAndOrder(
      Feed feed,
      FeedMapping mapping,
      Dialect dialect,
      TableDecoder.Scratch scratch,
      DecodeCounts counts,
      RowFields row,
      RowFields old) {
    this.feed = feed;
    this.mapping = mapping;
    this.dialect = dialect;
    this.scratch = scratch;
    this.counts = counts;
    this.row = row;
    this.old = old;
    made = new boolean[mapping.columns.length];
  }

  /** Turns to a row, of which no cell is made yet. */
  void over(RecordValues values, Op op) {
    this.values = values;
    this.op = op;
    scratch.cells().clear();
    Arrays.fill(made, false);
  }

  boolean madeCell(int place) {
    return made[place];
  }

  byte[] key() throws BadRecordException {
    return key(row, old);
  }

  byte[] keyCells() throws BadRecordException {
    return keyCells(row, old);
  }

  /** Whether the old row has another key than this, the new row's. */
  boolean movedTo(byte[] key) throws BadRecordException {
    return hasOldKey() && !Arrays.equals(key, oldKey());
  }

  byte[] oldKey() throws BadRecordException {
    return key(old, row);
  }

  byte[] oldKeyCells() throws BadRecordException {
    return keyCells(old, row);
  }

  byte[] order() throws BadRecordException {
    Bytes order = scratch.built().clear();
    if (mapping.byLogPosition) {
      dialect.position(order);
    } else if (dialect.clock() > 0 && values.place().file() == Event.Change.BY_ARRIVAL) {
      order.append(Event.Change.CLOCK).appendSortable(dialect.clock());
    }
    for (int i = 0; i < mapping.order.size(); i++) {
      OrderValue each = mapping.order.get(i);
      ColumnMapping column = each.column();
      Stored stored =
          column == null
              ? values.readUntyped(each.selector(), row, op, scratch.value().clear())
              : readAndKeep(column, row);
      if (stored != Stored.VALUE) {
        throw lacking("order-by field " + each.selector().written(), stored);
      }
      each.appendSortKey(scratch.value(), order, counts);
    }
    return order.length() == 0 ? NONE : order.toArray();
  }

  private boolean hasOldKey() {
    for (ColumnMapping column : mapping.key) {
      try {
        if (readKey(column, old, row) != Stored.VALUE) {
          return false;
        }
      } catch (BadRecordException e) {
        // No row was ever stored under a key that the column cannot hold.
        return false;
      }
    }
    return true;
  }

  private byte[] key(RowFields first, RowFields second) throws BadRecordException {
    Bytes key = scratch.built().clear();
    Bytes value = scratch.value();
    for (ColumnMapping column : mapping.key) {
      Stored stored = readKey(column, first, second);
      if (stored != Stored.VALUE) {
        throw lacking("key column " + column.name(), stored);
      }
      Bytes form = scratch.form().clear();
      column.target().converter().key(value.array(), 0, value.length(), form);
      key.appendSized(form.array(), 0, form.length());
    }
    return key.toArray();
  }

  private byte[] keyCells(RowFields first, RowFields second) throws BadRecordException {
    Bytes cells = scratch.built().clear();
    for (int place : feed.target().key()) {
      readKey(mapping.columns[place], first, second);
      scratch.appendCell(cells, place);
    }
    return cells.toArray();
  }

  /** Reads a key column. An update may give it in either image alone. */
  private Stored readKey(ColumnMapping column, RowFields first, RowFields second)
      throws BadRecordException {
    Stored stored = readAndKeep(column, first);
    return stored == Stored.ABSENT || stored == Stored.UNAVAILABLE
        ? readAndKeep(column, second)
        : stored;
  }

  private Stored readAndKeep(ColumnMapping column, RowFields image) throws BadRecordException {
    Stored stored = values.read(column, image, op, scratch.value());
    if (stored == Stored.VALUE && image == row && column.place() >= 0 && !made[column.place()]) {
      made[column.place()] = true;
      scratch.appendCell(scratch.cells(), column.place());
    }
    return stored;
  }

  private static BadRecordException lacking(String what, Stored stored) {
    return new BadRecordException(what + (stored == Stored.NULL ? " is null" : " is missing"));
  }
}
