package dev.plumline.decode;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.config.TableSpec;
import dev.plumline.format.Dialect;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Message;
import dev.plumline.message.RejectContext;
import dev.plumline.message.Rejects;
import dev.plumline.schema.SourceTable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes the changes and rejects of one record. They are held back until the record is done, so that
 * a failure downstream is never blamed on it, and its rows can be decoded again under a new shape.
 */
final class RecordEvents {
  /** The parts of a line's first record. Each further one has {@link #partsPerRecord}. */
  private static final int PARTS_OF_FIRST = 1 << 21;

  /** The source table of the record at hand. */
  SourceTable from = new SourceTable("", null, null, null);

  private final Dialect dialect;
  private final int partsPerRecord;
  private final List<Event> held = new ArrayList<>();
  private final List<Event.Change> vacated = new ArrayList<>();
  private long oldestMillis;

  RecordEvents(Dialect dialect) {
    this.dialect = dialect;
    partsPerRecord = dialect.mostRows() + 1;
  }

  void add(Event event) {
    held.add(event);
  }

  /** Forgets what the record has given so far. The news of a shape still goes out. */
  void takeBack() {
    held.removeIf(event -> !(event instanceof Event.Reshaped));
    vacated.clear();
  }

  /** The changes and rejects that the record has given beyond one. */
  long further() {
    return held.size() < 2
        ? 0
        : Math.max(
            0, held.stream().filter(event -> !(event instanceof Event.Reshaped)).count() - 1);
  }

  void passOn(Consumer<Event> out) {
    for (int i = 0; i < held.size(); i++) {
      out.accept(held.get(i));
    }
    held.clear();
  }

  /** When the source made the oldest record since the last call; 0 if that is not known. */
  long takeOldestMillis() {
    long oldest = oldestMillis;
    oldestMillis = 0;
    return oldest;
  }

  void rejectUnowned(Message.Data message, String reason) {
    held.add(reject(null, message, reason, message.text()));
  }

  Sample sample(Message.Data message, Edit edit) {
    Origin origin = message.place().origin();
    return message instanceof Message.Fields fields
        ? new Sample(from, origin, null, fields.shape(), edit.op(), edit.row())
        : new Sample(from, origin, dialect, null, edit.op(), edit.row());
  }

  void rejectIn(FollowedTable table, Message.Data message, BadRecordException why) {
    String owner = table.keepCounts() ? table.name() : null;
    table.counts.records++;
    held.add(reject(owner, message, why.reason(), message.text()));
  }

  /**
   * False if the table ignores the record. Keys may shift within one message, so all the old keys
   * go before any row comes.
   */
  boolean decodeRows(FollowedTable table, RecordValues values, Message.Data message)
      throws BadRecordException {
    table.counts.records++;
    if (table.present().ignores(values.envelope().edits().get(0))) {
      return false;
    }
    if (values.millis() > 0 && (oldestMillis == 0 || values.millis() < oldestMillis)) {
      oldestMillis = values.millis();
    }
    int start = held.size();
    long dropped = table.counts.dropped;
    while (!decodeUnderOneShape(table, values, message)) {
      held.subList(start, held.size()).removeIf(event -> !(event instanceof Event.Reshaped));
      vacated.clear();
      table.counts.dropped = dropped;
      start = held.size();
    }
    if (!vacated.isEmpty()) {
      held.addAll(start, vacated);
      vacated.clear();
    }
    return true;
  }

  /** False if the table turned out to have changed. */
  private boolean decodeUnderOneShape(
      FollowedTable table, RecordValues values, Message.Data message) throws BadRecordException {
    List<Edit> edits = values.envelope().edits();
    long bytes = 0;
    for (int i = 0; i < edits.size(); i++) {
      Sample row = sample(message, edits.get(i));
      try {
        Event.Change change = decodeRow(table, values, i, row);
        if (change == null) {
          return false;
        }
        held.add(change);
        bytes += change.cells().length;
      } catch (BadRecordException e) {
        if (table.changedForReject(row)) {
          return false;
        }
        byte[] text = edits.size() == 1 ? message.text() : dialect.only(edits.get(i));
        held.add(marked(reject(table.name(), message, e.reason(), text), table, values, i));
        bytes += text.length;
      }
      Rejects.limitGrowth(bytes);
    }
    return true;
  }

  /** Null if the table turned out to have changed, or was changed for it. */
  private Event.@Nullable Change decodeRow(
      FollowedTable table, RecordValues values, int index, Sample row) throws BadRecordException {
    Edit edit = values.envelope().edits().get(index);
    int first = firstPart(values.place(), values.envelope().edits().size());
    TableDecoder decoder = table.present();
    if (table.changedToFit(row, List.of()) || table.changedFor(row, decoder.over(edit))) {
      return null;
    }
    try {
      return decoder.decode(values, edit, first, first + 1 + index, vacated);
    } catch (BadRecordException e) {
      if (!decoder.widens()) {
        throw e;
      }
    }
    if (table.changedToFit(row, decoder.misfits(values))) {
      return null;
    }
    // No column is to be widened, so the row is rounded or refused as it is without evolve.
    decoder.mapping.setExact(false);
    try {
      return decoder.decode(values, edit, first, first + 1 + index, vacated);
    } finally {
      decoder.mapping.setExact(true);
    }
  }

  /**
   * The lowest of the parts that are set aside for a record, which needs one more than it has rows.
   */
  int firstPart(Message.Place place, int rowCount) throws BadRecordException {
    if (place.part() == 0) {
      return 0;
    }
    long first = PARTS_OF_FIRST + (place.part() - 1L) * partsPerRecord;
    if (rowCount >= partsPerRecord || first + partsPerRecord > Integer.MAX_VALUE) {
      throw new BadRecordException(
          "too many rows share one line; put each record on a line of its own");
    }
    return (int) first;
  }

  /** The text is the message's, or that of one of its rows. */
  private Event.Reject reject(
      @Nullable String feed, Message.Data message, String reason, byte[] text) {
    String owner = feed == null ? null : TableSpec.Share.tableOf(feed);
    Origin origin = message.place().origin();
    byte[] raw = message.raw();
    byte[] bytes = raw == null ? text : raw;
    byte[] shown = raw == null || Rejects.shows(text, raw) ? dialect.shown(bytes) : null;
    Event.Reject reject =
        shown == null
            ? Rejects.of(owner, origin, reason, text, raw)
            : Rejects.of(owner, origin, reason, shown, bytes);
    return reject.with(RejectContext.note(feed, message), List.of());
  }

  /** Adds the markers of the record's row that it is about. */
  private Event.Reject marked(
      Event.Reject reject, FollowedTable table, RecordValues values, int row) {
    List<Edit> edits = values.envelope().edits();
    Event.Note note = requireNonNull(reject.note());
    try {
      int first = firstPart(values.place(), edits.size());
      return reject.with(
          note, table.present().markers(values, edits.get(row), first, first + 1 + row, note.id()));
    } catch (BadRecordException e) {
      return reject;
    }
  }
}
