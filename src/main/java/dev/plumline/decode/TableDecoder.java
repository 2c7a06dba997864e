package dev.plumline.decode;

import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.config.TableSpec;
import dev.plumline.decode.Selector.Fact;
import dev.plumline.decode.Selector.Field;
import dev.plumline.format.Dialect;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.message.ValueEncoding.Stored;
import dev.plumline.schema.Converters;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.SortForm;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Turns one row of a record into what it does to one table. */
final class TableDecoder {
  private static final byte[] NONE = {};

  final Feed table;
  final Mapping mapping;
  final DecodeCounts counts;

  private final int number;
  private final Dialect dialect;
  private final Scratch scratch;
  private final DroppedFields dropped;
  private final RowFields row;
  private final RowFields old;
  private final boolean overwrite;
  private final boolean bounded;
  private final boolean readsFields;
  private final List<String> lost = new ArrayList<>();

  /** By place: whether the row's cell is made already. */
  private final boolean[] made;

  TableDecoder(Plan plan, int number, Dialect dialect, Scratch scratch) {
    this.number = number;
    this.dialect = dialect;
    this.scratch = scratch;
    table = plan.feeds().get(number);
    mapping = new Mapping(plan, table);
    counts = new DecodeCounts(table.id());
    dropped = new DroppedFields(table, counts);
    row = new RowFields(mapping.names);
    old = new RowFields(mapping.names);
    bounded = plan.bounded();
    overwrite = table.spec().nulls() == TableSpec.Nulls.OVERWRITE;
    readsFields = Stream.of(mapping.slots).anyMatch(slot -> slot.selector instanceof Field);
    made = new boolean[mapping.slots.length];
  }

  /**
   * The row's change. If the row has a new key, the delete of the old one goes to {@code vacated}.
   * A row that is refused gives neither.
   *
   * @param firstPart the part of the record's deletes of old keys, which come before its rows
   */
  Event.Change decode(
      RecordValues values, Edit edit, int firstPart, int part, List<Event.Change> vacated)
      throws BadRecordException {
    JsonValue image = image(edit);
    old.over(edit.old());
    if (image.is(JsonKind.OBJECT)) {
      row.over(image);
    } else {
      row.overKey(onlyKeyField(image), image);
    }
    Scratch.emptied(scratch.cells);
    Arrays.fill(made, false);
    Op op = deletes() ? Op.DELETE : edit.op();
    if (!table.target().merges()) {
      return change(values, false, NONE, NONE, part, cells(values, op, false));
    }
    byte[] key = key(values, op, row, old);
    byte[] order = order(values, op);
    if (op == Op.DELETE || op == Op.TOMBSTONE) {
      return change(values, true, key, order, part, keyCells(values, op, row, old));
    }
    byte[] oldKey = edit.old() != null && hasOldKey(values, op) ? key(values, op, old, row) : key;
    boolean moved = !Arrays.equals(key, oldKey);
    byte[] cells = cells(values, op, moved);
    if (moved) {
      vacated.add(change(values, true, oldKey, order, firstPart, keyCells(values, op, old, row)));
    }
    return change(values, false, key, order, part, cells);
  }

  private Event.Change change(
      RecordValues values, boolean delete, byte[] key, byte[] order, int part, byte[] cells) {
    Message.Place place = values.place();
    return new Event.Change(number, delete, key, order, place.file(), place.origin(), part, cells);
  }

  private JsonValue image(Edit edit) throws BadRecordException {
    if (edit.op() == Op.TRUNCATE) {
      throw new BadRecordException(
          "the source table was truncated, and a truncate is never applied; remove the rows from "
              + table.id()
              + " yourself");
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
    List<Selector> fields =
        Stream.of(mapping.key).map(slot -> slot.selector).filter(Field.class::isInstance).toList();
    if (fields.size() != 1) {
      throw new BadRecordException(
          "the Kafka key %s is one value, but a row of %s needs a JSON object to name it"
              .formatted(Rejects.quoted(key.text()), table.id()));
    }
    return (Field) fields.get(0);
  }

  private boolean deletes() throws BadRecordException {
    for (int i = 0; i < mapping.deleteWhen.size(); i++) {
      Mapping.Condition condition = mapping.deleteWhen.get(i);
      JsonValue value = condition.field().in(row);
      if (value == null || !value.hasText(condition.text())) {
        return false;
      }
    }
    return !mapping.deleteWhen.isEmpty();
  }

  /** Reads a value of the key or the order. If the new row gave it, this also makes its cell. */
  private Stored readAndKeep(RecordValues values, Op op, ColumnMapping slot, RowFields image)
      throws BadRecordException {
    Stored stored = values.read(slot, image, op, scratch.value);
    if (stored == Stored.VALUE && image == row && slot.place >= 0 && !made[slot.place]) {
      made[slot.place] = true;
      Cells.append(scratch.cells, slot.place, scratch.value.array(), 0, scratch.value.length());
    }
    return stored;
  }

  /** Reads a key column. An update may give it in either image alone. */
  private Stored readKey(
      RecordValues values, Op op, ColumnMapping slot, RowFields first, RowFields second)
      throws BadRecordException {
    Stored stored = readAndKeep(values, op, slot, first);
    return stored == Stored.ABSENT || stored == Stored.UNAVAILABLE
        ? readAndKeep(values, op, slot, second)
        : stored;
  }

  private boolean hasOldKey(RecordValues values, Op op) {
    for (ColumnMapping slot : mapping.key) {
      try {
        if (readKey(values, op, slot, old, row) != Stored.VALUE) {
          return false;
        }
      } catch (BadRecordException e) {
        // No row was ever stored under a key that the column cannot hold.
        return false;
      }
    }
    return true;
  }

  private byte[] key(RecordValues values, Op op, RowFields first, RowFields second)
      throws BadRecordException {
    Bytes key = Scratch.emptied(scratch.built);
    for (ColumnMapping slot : mapping.key) {
      Stored stored = readKey(values, op, slot, first, second);
      if (stored != Stored.VALUE) {
        throw lacking("key column " + slot.column.name(), stored);
      }
      Bytes form = Scratch.emptied(scratch.form);
      slot.converter.key(scratch.value.array(), 0, scratch.value.length(), form);
      key.appendSized(form.array(), 0, form.length());
    }
    return key.toArray();
  }

  private byte[] keyCells(RecordValues values, Op op, RowFields first, RowFields second)
      throws BadRecordException {
    Bytes cells = Scratch.emptied(scratch.built);
    for (int place : table.target().key()) {
      readKey(values, op, mapping.slots[place], first, second);
      Cells.append(cells, place, scratch.value.array(), 0, scratch.value.length());
    }
    return cells.toArray();
  }

  private byte[] order(RecordValues values, Op op) throws BadRecordException {
    Bytes order = Scratch.emptied(scratch.built);
    if (mapping.byLogPosition) {
      dialect.position(order);
    } else if (dialect.clock() > 0 && values.place().file() == Event.Change.BY_ARRIVAL) {
      order.append(Event.Change.CLOCK).appendSortable(dialect.clock());
    }
    for (int i = 0; i < mapping.order.size(); i++) {
      Mapping.Order each = mapping.order.get(i);
      ColumnMapping slot = each.slot();
      Stored stored =
          slot == null
              ? readUntyped(values, op, each.selector())
              : readAndKeep(values, op, slot, row);
      if (stored != Stored.VALUE) {
        throw lacking("order-by field " + each.selector().written(), stored);
      }
      Bytes value = scratch.value;
      try {
        if (slot == null) {
          Converters.untypedSortKey(value.array(), 0, value.length(), mapping.decimalComma, order);
        } else {
          int from = order.length();
          slot.converter.sortKey(value.array(), 0, value.length(), order);
          if (SortForm.isUnknownLabel(slot.converter, order.array(), from)) {
            unknownLabel(slot, value.toString());
          }
        }
      } catch (BadValueException e) {
        throw new BadRecordException(
            "%s in order-by field %s %s"
                .formatted(
                    Rejects.quoted(value.toString()), each.selector().written(), e.getMessage()));
      }
    }
    return order.length() == 0 ? NONE : order.toArray();
  }

  /** In a continuous run, the label may have been added since the start. */
  private void unknownLabel(ColumnMapping slot, String label) throws BadValueException {
    if (bounded) {
      throw new BadValueException("is no label of " + slot.column.type().declared());
    }
    counts.warn(
        slot.column.name() + " " + Rejects.quoted(label),
        subject ->
            "order-by %s was no label of %s at the start, and counts as later than all that were; if it was added anywhere but at the end, restart the job"
                .formatted(subject, slot.column.type().declared()));
  }

  private Stored readUntyped(RecordValues values, Op op, Selector selector)
      throws BadRecordException {
    Bytes out = Scratch.emptied(scratch.value);
    if (selector instanceof Fact fact) {
      String text = values.text(fact, op, true);
      out.append(Objects.requireNonNullElse(text, ""));
      return Stored.of(text != null);
    }
    JsonValue node = ((Field) selector).in(row);
    if (node == null) {
      return Stored.ABSENT;
    }
    out.append(node.bytes(), node.from, node.to);
    return Stored.of(!node.isNull());
  }

  private static BadRecordException lacking(String what, Stored stored) {
    return new BadRecordException(what + (stored == Stored.NULL ? " is null" : " is missing"));
  }

  /**
   * Adds the other cells to those that are made. A row that has {@code moved} to a new key starts
   * afresh, so it takes what the old image has.
   */
  private byte[] cells(RecordValues values, Op op, boolean moved) throws BadRecordException {
    Bytes cells = scratch.cells;
    Bytes value = scratch.value;
    boolean matched = !readsFields;
    lost.clear();
    for (int place = 0; place < mapping.slots.length; place++) {
      ColumnMapping slot = mapping.slots[place];
      if (made[place]) {
        matched |= slot.selector instanceof Field;
        continue;
      }
      Stored stored = values.read(slot, row, op, value);
      if (stored == Stored.UNAVAILABLE || (stored == Stored.ABSENT && op == Op.UPDATE)) {
        stored = carry(values, op, place, stored, moved);
      }
      matched |= stored != Stored.ABSENT && slot.selector instanceof Field;
      if (stored == Stored.VALUE) {
        Cells.append(cells, place, value.array(), 0, value.length());
        Rejects.limitGrowth(cells.length());
      } else if (stored == Stored.NULL && overwrite) {
        Cells.appendNull(cells, place);
      }
    }
    if (!matched) {
      throw new BadRecordException(
          "no field of the record matches a column of %s; name the fields in fields, or check source.format"
              .formatted(table.id()));
    }
    dropped.unknown(row.unknown(), values.place().origin());
    dropped.lost(lost);
    return cells.toArray();
  }

  /** Takes what the new image does not give from the old one, where the table cannot have it. */
  private Stored carry(RecordValues values, Op op, int place, Stored given, boolean moved)
      throws BadRecordException {
    ColumnMapping slot = mapping.slots[place];
    // A value that is gone from inside a field was removed, and does not come back in an append.
    boolean unchanged =
        given == Stored.UNAVAILABLE
            || (slot.selector instanceof Field field && row.get(field.input()) == null);
    // A placeholder stands for a long value, never for the blank of an old row that has only a key.
    boolean blank = given == Stored.UNAVAILABLE && RecordValues.isBlank(slot, old);
    if (!blank
        && (table.target().merges() ? moved || table.target().key().contains(place) : unchanged)) {
      Stored earlier = values.read(slot, old, op, scratch.value);
      // A placeholder never stands for a null.
      if (earlier == Stored.VALUE || (earlier == Stored.NULL && given == Stored.ABSENT)) {
        return earlier;
      }
    }
    if (given == Stored.UNAVAILABLE
        ? moved || op == Op.INSERT || !table.target().merges()
        : moved && dialect.partialUpdates()) {
      lost.add(slot.column.name());
    }
    return given;
  }
}
