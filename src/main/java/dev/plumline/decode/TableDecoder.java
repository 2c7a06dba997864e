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

    /** Appends the value that was read last. */
    void appendCell(Bytes to, int place) {
      Cells.append(to, place, value.array(), 0, value.length());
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

  private final DecodeCounts counts;
  private final int number;
  private final long keyspace;
  private final Dialect dialect;
  private final Scratch scratch;

  private final RowFields row;
  private final RowFields old;
  private final OldRow oldRow;
  private final KeyAndOrder keys;
  private final RuleCells rules;
  private final boolean ignoresDeletes;
  private final boolean overwrite;

  private final boolean readsFields;
  private final boolean adds;
  private final boolean widens;
  private final List<String> lost = new ArrayList<>();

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
    oldRow = new OldRow(plan.job().source().input(), feed, mapping, dialect, scratch, counts);
    keys = new KeyAndOrder(feed, mapping, dialect, scratch, counts, row, old);
    rules = new RuleCells(feed, mapping);
    ignoresDeletes = feed.target().rules().onDelete() == TableSpec.OnDelete.IGNORE;
    readsFields = !FeedMapping.fields(mapping.columns).isEmpty();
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

  /**
   * A tombstone is no row to append. A keyless table rejects one that is all it hears of a delete.
   */
  boolean takesTombstones() {
    return feed.target().keyless()
        ? mapping.deleteWhen.isEmpty() && !dialect.tombstonesFollowDeletes()
        : feed.target().merges();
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
    boolean keyOnly = feed.target().merges() && removes();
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
    begin(values, deletes() ? Op.DELETE : edit.op());
    if (feed.target().keyless() && op == Op.DELETE) {
      return change(true, NONE, NONE, part, oldRow.ofDelete(values, row));
    }
    if (!feed.target().merges()) {
      byte[] was =
          feed.target().keyless() && op == Op.UPDATE ? oldRow.ofUpdate(values, row, old) : null;
      byte[] cells = cells(false);
      if (feed.target().keyless()) {
        oldRow.meetNew(values.place(), row);
      }
      if (was != null) {
        vacated.add(change(true, NONE, NONE, firstPart, was));
      }
      return change(false, NONE, NONE, part, cells);
    }
    byte[] key = keys.key();
    byte[] order = keys.order();
    if (removes()) {
      return change(true, key, order, part, rules.ofDelete(values, row, op, keys.keyCells()));
    }
    boolean moved = edit.old() != null && keys.movedTo(key);
    byte[] cells = cells(moved);
    if (moved && !ignoresDeletes) {
      byte[] left = rules.ofDelete(values, row, op, keys.oldKeyCells());
      vacated.add(change(true, keys.oldKey(), order, firstPart, left));
    }
    return change(false, key, order, part, cells);
  }

  private void begin(RecordValues values, Op op) {
    this.values = values;
    this.op = op;
    keys.over(values, op);
  }

  private boolean removes() {
    return op == Op.DELETE || op == Op.TOMBSTONE;
  }

  private Event.Change change(boolean delete, byte[] key, byte[] order, int part, byte[] cells) {
    Message.Place place = values.place();
    long millis = feed.spec().export() == null ? 0 : Math.max(0, values.millis());
    return new Event.Change(
        number, keyspace, delete, key, order, place.file(), place.origin(), part, cells, millis);
  }

  /** The markers of a row that was refused, on the keys that can be read of it. */
  List<Event.Marker> markers(RecordValues values, Edit edit, int firstPart, int part, long note) {
    if (!feed.target().merges()) {
      return List.of();
    }
    try {
      boolean complete =
          over(edit).isEmpty() || feed.spec().unknownFields() == TableSpec.UnknownFields.IGNORE;
      begin(values, deletes() ? Op.DELETE : edit.op());
      byte[] key = keys.key();
      byte[] order = readableOrder();
      byte[] known = order == null ? NONE : order;
      List<Event.Marker> markers = new ArrayList<>();
      if (!removes() && edit.old() != null && keys.movedTo(key) && !ignoresDeletes) {
        Event.Change vacate = change(true, keys.oldKey(), known, firstPart, keys.oldKeyCells());
        markers.add(new Event.Marker(note, vacate, order != null, true));
      }
      Event.Change refused = change(removes(), key, known, part, markedCells());
      markers.add(new Event.Marker(note, refused, order != null, complete));
      return markers;
    } catch (BadRecordException e) {
      return List.of();
    }
  }

  /** The key's cells, and a null for each other one that the row gives. */
  private byte[] markedCells() throws BadRecordException {
    Bytes cells = new Bytes().append(keys.keyCells());
    for (int place = 0; !removes() && place < mapping.columns.length; place++) {
      if (!feed.target().key().contains(place) && gives(mapping.columns[place])) {
        Cells.appendNull(cells, place);
      }
    }
    return cells.toArray();
  }

  private byte @Nullable [] readableOrder() {
    try {
      return keys.order();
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
    begin(values, op);
    return new Event.Truncate(
        change(true, NONE, feed.target().merges() ? keys.order() : NONE, part, NONE));
  }

  private JsonValue image(Edit edit) throws BadRecordException {
    if (feed.target().keyless() && edit.op() == Op.TOMBSTONE) {
      throw new BadRecordException(
          "%s has no key, so a delete needs its whole old row, and a tombstone has none; give it a key, or send whole change events"
              .formatted(feed.id()));
    }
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
      if (keys.madeCell(place) || place == rules.mark) {
        matched |= column.selector() instanceof Field;
        continue;
      }
      Stored stored = values.read(column, row, op, scratch.value);
      if (stored == Stored.UNAVAILABLE || (stored == Stored.ABSENT && op == Op.UPDATE)) {
        stored = carry(place, stored, moved);
      }
      matched |= stored != Stored.ABSENT && column.selector() instanceof Field;
      if (stored == Stored.VALUE) {
        scratch.appendCell(cells, place);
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
