package dev.plumline.decode;

import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.config.TableSpec;
import dev.plumline.decode.Selector.Field;
import dev.plumline.format.Dialect;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns one row of a record into what it does to one table. */
final class TableDecoder {
  private static final byte[] NONE = {};

  /** The buffers that all tables share to build a change. */
  record Scratch(Bytes value, Bytes form, Bytes built, Bytes cells) {
    Scratch() {
      this(new Bytes(), new Bytes(), new Bytes(), new Bytes());
    }

    void shrink() {
      value.shrink();
      form.shrink();
      built.shrink();
      cells.shrink();
    }
  }

  final Feed feed;
  final FeedMapping mapping;
  final DecodeCounts counts;

  private final int number;
  private final long keyspace;
  private final Dialect dialect;
  private final Scratch scratch;

  private final RowFields row;
  private final RowFields old;
  private final OldRow oldRow;
  private final RuleCells rules;
  private final boolean ignoresDeletes;
  private final boolean overwrite;

  private final boolean readsFields;
  private final boolean adds;
  private final boolean widens;
  private final List<String> lost = new ArrayList<>();

  /** By place: whether the row's cell is made already. */
  private final boolean[] made;

  // The record and the operation of the row at hand.
  @SuppressWarnings("NullAway.Init")
  private RecordValues values;

  private Op op = Op.INSERT;

  TableDecoder(
      Plan plan, Feed feed, int number, Dialect dialect, Scratch scratch, DecodeCounts counts) {
    this.number = number;
    this.dialect = dialect;
    this.scratch = scratch;
    this.feed = feed;
    this.counts = counts;
    keyspace = feed.keyspace();
    mapping = new FeedMapping(plan, feed);

    row = new RowFields(mapping.names);
    old = new RowFields(mapping.names);

    overwrite = feed.spec().nulls() == TableSpec.Nulls.OVERWRITE || feed.target().keyless();
    oldRow = new OldRow(feed, mapping, dialect, scratch);
    rules = new RuleCells(feed, mapping);
    ignoresDeletes = feed.target().rules().onDelete() == TableSpec.OnDelete.IGNORE;
    readsFields = !FeedMapping.fields(mapping.columns).isEmpty();
    made = new boolean[mapping.columns.length];
    adds = feed.spec().evolve().contains(TableSpec.Evolve.ADD);
    widens = feed.spec().evolve().contains(TableSpec.Evolve.WIDEN);
    mapping.setExact(widens);
  }

  /** Whether it skips a record, all of whose rows have this one's operation. */
  boolean ignores(Edit edit) {
    if (!ignoresDeletes || edit.op() == Op.DELETE || edit.op() == Op.TOMBSTONE) {
      return ignoresDeletes;
    }
    try {
      over(edit);
      return deletes();
    } catch (BadRecordException e) {
      // It is rejected when it is decoded.
      return false;
    }
  }

  /** Turns to a row, and gives those of its fields that have no column. */
  List<String> over(Edit edit) throws BadRecordException {
    JsonValue image = image(edit);
    old.over(edit.old());
    if (image.is(JsonKind.OBJECT)) {
      row.over(image);
    } else {
      row.overKey(onlyKeyField(image), image);
    }
    return row.unknown();
  }

  /** Whether it refuses a value that it would round, so that the column can be widened first. */
  boolean widens() {
    return widens;
  }

  /** The values of the row that it has just refused which their columns cannot hold as they are. */
  List<Fitter.Misfit> misfits(RecordValues values) throws BadRecordException {
    boolean keyOnly = feed.target().merges() && (op == Op.DELETE || op == Op.TOMBSTONE);
    List<Fitter.Misfit> misfits = new ArrayList<>();
    for (ColumnMapping column : keyOnly ? mapping.key : mapping.columns) {
      values.misfit(column, row, op, scratch.value).ifPresent(misfits::add);
    }
    return misfits;
  }

  /**
   * The change of the row that it has turned to. If the row has a new key, the delete of the old
   * one goes to {@code vacated}. A row that is refused gives neither.
   *
   * @param firstPart the part of the record's deletes of old keys, which come before its rows
   */
  Event.Change decode(
      RecordValues values, Edit edit, int firstPart, int part, List<Event.Change> vacated)
      throws BadRecordException {
    this.values = values;
    scratch.cells.clear();
    Arrays.fill(made, false);
    op = deletes() ? Op.DELETE : edit.op();
    if (feed.target().keyless() && op == Op.DELETE) {
      return change(true, NONE, NONE, part, oldRow.ofDelete(values, row));
    }
    if (!feed.target().merges()) {
      byte[] was =
          feed.target().keyless() && op == Op.UPDATE ? oldRow.ofUpdate(values, row, old) : null;
      byte[] cells = cells(false);
      if (was != null) {
        vacated.add(change(true, NONE, NONE, firstPart, was));
      }
      return change(false, NONE, NONE, part, cells);
    }
    byte[] key = key(row, old);
    byte[] order = order();
    if (op == Op.DELETE || op == Op.TOMBSTONE) {
      return change(true, key, order, part, deleteCells(row, old));
    }
    byte[] oldKey = edit.old() != null && hasOldKey() ? key(old, row) : key;
    boolean moved = !Arrays.equals(key, oldKey);
    byte[] cells = cells(moved);
    if (moved && !ignoresDeletes) {
      vacated.add(change(true, oldKey, order, firstPart, deleteCells(old, row)));
    }
    return change(false, key, order, part, cells);
  }

  private Event.Change change(boolean delete, byte[] key, byte[] order, int part, byte[] cells) {
    Message.Place place = values.place();
    long millis = feed.spec().export() == null ? 0 : Math.max(0, values.millis());
    return new Event.Change(
        number, keyspace, delete, key, order, place.file(), place.origin(), part, cells, millis);
  }

  /** The markers of a row that was refused, on the keys that can be read of it. */
  List<Event.Marker> markers(RecordValues values, Edit edit, int firstPart, int part, long note) {
    List<Event.Marker> markers = new ArrayList<>();
    try {
      if (feed.target().merges()) {
        this.values = values;
        boolean complete =
            over(edit).isEmpty() || feed.spec().unknownFields() == TableSpec.UnknownFields.IGNORE;
        op = deletes() ? Op.DELETE : edit.op();
        boolean delete = op == Op.DELETE || op == Op.TOMBSTONE;
        byte[] key = key(row, old);
        byte[] order = readableOrder();
        byte[] known = order == null ? NONE : order;
        byte[] oldKey = !delete && edit.old() != null && hasOldKey() ? key(old, row) : key;
        if (!Arrays.equals(key, oldKey) && !ignoresDeletes) {
          markers.add(
              new Event.Marker(
                  note,
                  change(true, oldKey, known, firstPart, keyCells(old, row)),
                  order != null,
                  true));
        }
        Bytes cells = new Bytes().append(keyCells(row, old));
        for (int place = 0; !delete && place < mapping.columns.length; place++) {
          if (!feed.target().key().contains(place) && gives(mapping.columns[place])) {
            Cells.appendNull(cells, place);
          }
        }
        markers.add(
            new Event.Marker(
                note, change(delete, key, known, part, cells.toArray()), order != null, complete));
      }
      return markers;
    } catch (BadRecordException e) {
      return List.of();
    }
  }

  private byte @Nullable [] readableOrder() {
    try {
      return order();
    } catch (BadRecordException e) {
      return null;
    }
  }

  private boolean gives(ColumnMapping column) {
    try {
      Stored stored = values.read(column, row, op, scratch.value);
      return stored == Stored.VALUE || (stored == Stored.NULL && overwrite);
    } catch (BadRecordException e) {
      return true;
    }
  }

  /** A truncate, as a delete of no key. */
  Event.Truncate truncate(RecordValues values, int part) throws BadRecordException {
    this.values = values;
    return new Event.Truncate(
        change(true, NONE, feed.target().merges() ? order() : NONE, part, NONE));
  }

  private JsonValue image(Edit edit) throws BadRecordException {
    if (feed.target().keyless()
        && edit.op() == Op.DELETE
        && (edit.row() == null || !edit.row().is(JsonKind.OBJECT))) {
      throw oldRow.partial("every column");
    }
    if (edit.row() == null) {
      throw new BadRecordException(
          edit.op() == Op.DELETE || edit.op() == Op.TOMBSTONE
              ? "the delete names no row: it has neither the old row nor a Kafka key"
              : "the change has no new row");
    }
    return edit.row();
  }

  /** The field that a Kafka key stands for when it is a single value. */
  private Field onlyKeyField(JsonValue key) throws BadRecordException {
    List<Field> fields = FeedMapping.fields(mapping.key);
    if (fields.size() != 1) {
      throw new BadRecordException(
          "the Kafka key %s is one value, but a row of %s needs a JSON object to name it"
              .formatted(Rejects.quoted(key.text()), feed.id()));
    }
    return fields.get(0);
  }

  private boolean deletes() throws BadRecordException {
    for (int i = 0; i < mapping.deleteWhen.size(); i++) {
      FeedMapping.Condition condition = mapping.deleteWhen.get(i);
      JsonValue value = condition.field().in(row);
      if (value == null || !value.hasText(condition.text())) {
        return false;
      }
    }
    return !mapping.deleteWhen.isEmpty();
  }

  /** Reads a value of the key or the order. If the new row gave it, this also makes its cell. */
  private Stored readAndKeep(ColumnMapping column, RowFields image) throws BadRecordException {
    Stored stored = values.read(column, image, op, scratch.value);
    if (stored == Stored.VALUE && image == row && column.place() >= 0 && !made[column.place()]) {
      made[column.place()] = true;
      appendCell(scratch.cells, column.place());
    }
    return stored;
  }

  private void appendCell(Bytes cells, int place) {
    Cells.append(cells, place, scratch.value.array(), 0, scratch.value.length());
  }

  /** Reads a key column. An update may give it in either image alone. */
  private Stored readKey(ColumnMapping column, RowFields first, RowFields second)
      throws BadRecordException {
    Stored stored = readAndKeep(column, first);
    return stored == Stored.ABSENT || stored == Stored.UNAVAILABLE
        ? readAndKeep(column, second)
        : stored;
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
    Bytes key = scratch.built.clear();
    for (ColumnMapping column : mapping.key) {
      Stored stored = readKey(column, first, second);
      if (stored != Stored.VALUE) {
        throw lacking("key column " + column.name(), stored);
      }
      Bytes form = scratch.form.clear();
      column.target().converter().key(scratch.value.array(), 0, scratch.value.length(), form);
      key.appendSized(form.array(), 0, form.length());
    }
    return key.toArray();
  }

  private byte[] keyCells(RowFields first, RowFields second) throws BadRecordException {
    Bytes cells = scratch.built.clear();
    for (int place : feed.target().key()) {
      readKey(mapping.columns[place], first, second);
      appendCell(cells, place);
    }
    return cells.toArray();
  }

  private byte[] deleteCells(RowFields first, RowFields second) throws BadRecordException {
    return rules.ofDelete(values, row, op, keyCells(first, second));
  }

  private byte[] order() throws BadRecordException {
    Bytes order = scratch.built.clear();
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
              ? values.readUntyped(each.selector(), row, op, scratch.value.clear())
              : readAndKeep(column, row);
      if (stored != Stored.VALUE) {
        throw lacking("order-by field " + each.selector().written(), stored);
      }
      each.appendSortKey(scratch.value, order, counts);
    }
    return order.length() == 0 ? NONE : order.toArray();
  }

  private static BadRecordException lacking(String what, Stored stored) {
    return new BadRecordException(what + (stored == Stored.NULL ? " is null" : " is missing"));
  }

  /**
   * Adds the other cells to those that are made. A row that has {@code moved} to a new key starts
   * afresh, so it takes what the old image has.
   */
  private byte[] cells(boolean moved) throws BadRecordException {
    Bytes cells = scratch.cells;
    boolean matched = !readsFields;
    lost.clear();
    for (int place = 0; place < mapping.columns.length; place++) {
      ColumnMapping column = mapping.columns[place];
      if (made[place] || place == rules.mark) {
        matched |= column.selector() instanceof Field;
        continue;
      }
      Stored stored = values.read(column, row, op, scratch.value);
      if (stored == Stored.UNAVAILABLE || (stored == Stored.ABSENT && op == Op.UPDATE)) {
        stored = carry(place, stored, moved);
      }
      matched |= stored != Stored.ABSENT && column.selector() instanceof Field;
      if (stored == Stored.VALUE) {
        appendCell(cells, place);
        Rejects.limitGrowth(cells.length());
      } else if (stored == Stored.NULL && overwrite) {
        Cells.appendNull(cells, place);
      }
    }
    if (!matched) {
      throw new BadRecordException(
          "no field of the record matches a column of %s; name the fields in fields, or check source.format"
              .formatted(feed.id()));
    }
    rules.addToUpsert(values, row, op, cells);
    // A field that is null gets its column with its first value.
    counts.unknown(
        adds ? row.unknownValues() : row.unknown(),
        feed.spec().unknownFields(),
        values.place().origin());
    for (int i = 0; i < lost.size(); i++) {
      counts.lost(lost.get(i));
    }
    return cells.toArray();
  }

  /** Takes what the new image does not give from the old one, where the table cannot have it. */
  private Stored carry(int place, Stored given, boolean moved) throws BadRecordException {
    ColumnMapping column = mapping.columns[place];
    // A value that is gone from inside a field was removed, and does not come back in an append.
    boolean unchanged =
        given == Stored.UNAVAILABLE
            || (column.selector() instanceof Field field && row.get(field.input()) == null);
    // A placeholder stands for a long value, never for the blank of an old row that has only a key.
    boolean blank = given == Stored.UNAVAILABLE && RecordValues.isBlank(column, old);
    if (!blank
        && (feed.target().merges() ? moved || feed.target().key().contains(place) : unchanged)) {
      Stored earlier = values.read(column, old, op, scratch.value);
      // A placeholder never stands for a null.
      if (earlier == Stored.VALUE || (earlier == Stored.NULL && given == Stored.ABSENT)) {
        return earlier;
      }
    }
    if (given == Stored.UNAVAILABLE
        ? moved || op == Op.INSERT || !feed.target().merges()
        : moved && dialect.partialUpdates()) {
      lost.add(column.name());
    }
    return given;
  }
}
