package dev.plumline.decode;

import static java.util.Objects.requireNonNull;

import dev.plumline.format.Dialect;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Message;
import dev.plumline.schema.SourceTable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Turns a source's truncates into events, for one decoder. */
final class SourceTruncates {
  private static final int MOST_EARLY_TRUNCATES = 100;

  /** A truncate that was read before its table was made, perhaps from rows that are older. */
  private record Early(
      FollowedTable table, SourceTable source, Message.Json message, long interval) {}

  private final Truncation truncation;
  private final Dialect dialect;
  private final RecordEvents events;
  private final Deque<Early> early = new ArrayDeque<>();
  private long interval;

  SourceTruncates(Truncation truncation, Dialect dialect, RecordEvents events) {
    this.truncation = truncation;
    this.dialect = dialect;
    this.events = events;
  }

  /** False if the table keeps its rows. */
  boolean apply(
      FollowedTable table, TableDecoder decoder, RecordValues values, Message.Data message) {
    try {
      if (!truncation.applies(decoder.feed, values.place(), table.isSharedBy(events.from))) {
        return false;
      }
      events.add(decoder.truncate(values, events.firstPart(values.place(), 1)));
      table.counts.records++;
      if (decoder.feed.spec().export() != null) {
        table.counts.warn(
            "truncate",
            unused -> "the table was truncated, and its export has no delete for those rows");
      }
    } catch (BadRecordException e) {
      events.rejectIn(table, message, e);
    }
    return true;
  }

  /** Applies the early ones whose tables have been made since they were read. */
  void applyEarly() {
    early.removeIf(this::isSettled);
  }

  /** Other readers may yet make the tables, from rows that are older. */
  void endInput() {
    if (truncation.readers() > 1) {
      early.forEach(SourceTruncates::giveUp);
    }
    early.clear();
  }

  private static void giveUp(Early truncate) {
    truncate
        .table()
        .warn(
            "a truncate was read before the table was made, and is not applied; if the table has got older rows since, load the records again, or run plumline sync");
  }

  void nextInterval() {
    interval++;
  }

  private boolean isSettled(Early truncate) {
    Message.Json message = truncate.message();
    try {
      dialect.from(message.place().topic());
      Envelope envelope = requireNonNull(dialect.read(message.key(), message.value()));
      events.from = truncate.source();
      TableDecoder decoder = truncate.table().decoder(events.sample(message, Edit.TRUNCATE));
      // Without keys there is no state from which the rows of an earlier commit could come again.
      if (decoder != null && (decoder.feed.target().merges() || truncate.interval() == interval)) {
        apply(
            truncate.table(),
            decoder,
            new RecordValues(message.place(), envelope, dialect),
            message);
      } else if (decoder != null) {
        giveUp(truncate);
      }
      return decoder != null;
    } catch (BadRecordException e) {
      events.rejectIn(truncate.table(), message, e);
      return true;
    }
  }

  /** Notes a truncate for a table that is yet to be made. */
  void keepEarly(FollowedTable table, Message.Data message) {
    if (message instanceof Message.Json json && truncation.mayOvertake(table.entry())) {
      if (early.size() >= MOST_EARLY_TRUNCATES) {
        giveUp(early.removeFirst());
      }
      early.add(new Early(table, events.from, json, interval));
    }
  }

  List<SavedTruncate> saveEarly() {
    return early.stream().map(it -> SavedTruncate.of(it.table().id(), it.message())).toList();
  }

  void restoreEarly(FollowedTable table, SourceTable source, Message.Json message) {
    early.add(new Early(table, source, message, interval - 1));
  }
}
