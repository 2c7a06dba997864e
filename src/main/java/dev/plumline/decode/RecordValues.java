package dev.plumline.decode;

import dev.plumline.change.Event;
import dev.plumline.decode.Selector.Fact;
import dev.plumline.decode.Selector.Field;
import dev.plumline.format.Dialect;
import dev.plumline.format.ValueEncoding;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the values of one record in their stored forms. */
record RecordValues(Message.Place place, Envelope envelope, ValueEncoding encoding) {
  /** When the source made the record, by its own account or else Kafka's; 0 if unknown. */
  long millis() {
    return envelope.millis() > 0 ? envelope.millis() : place.millis();
  }

  /** Puts a column's value in {@code out}, in place of what it held. */
  Stored read(ColumnMapping column, RowFields row, Op op, Bytes out) throws BadRecordException {
    if (column.selector() instanceof Field field) {
      JsonValue value = field.in(row);
      if (value == null) {
        return Stored.ABSENT;
      }
      if (value.from == value.to && column.emptyIsNull(op)) {
        return Stored.NULL;
      }
      // A format's own encodings are those of whole columns.
      return convert(value, column, field.isNested() ? ValueEncoding.JSON : encoding, out);
    }
    if (!(column.selector() instanceof Fact fact)) {
      return Stored.ABSENT;
    }
    boolean numeric = column.target().is("int8") || column.target().is("numeric");
    // These two types would drop an instant's zone, and keep the day or the time in UTC.
    boolean local =
        fact == Fact.SOURCE_TIME
            && millis() > 0
            && (column.target().is("date") || column.target().is("time"));
    String text =
        local
            ? LocalDateTime.ofInstant(Instant.ofEpochMilli(millis()), column.zone()).toString()
            : text(fact, op, numeric);
    return text == null ? Stored.NULL : store(text, column, out);
  }

  /** The same for a text that is in no field. */
  Stored store(String text, ColumnMapping column, Bytes out) throws BadRecordException {
    try {
      return column.target().fromText(text, out.clear());
    } catch (BadValueException e) {
      throw refusal(text, column, e.getMessage());
    }
  }

  /** Whether it is a snapshot's row, for a record that has a position. */
  boolean isSnapshot() throws BadRecordException {
    return position()[0] == Event.Change.SNAPSHOT;
  }

  private byte[] position() throws BadRecordException {
    Bytes position = new Bytes();
    ((Dialect) encoding).position(position);
    return position.toArray();
  }

  /** The row's value for a column, if that refuses it. */
  Optional<Fitter.Misfit> misfit(ColumnMapping column, RowFields row, Op op, Bytes scratch)
      throws BadRecordException {
    JsonValue value = column.selector() instanceof Field field ? field.in(row) : null;
    if (value == null) {
      return Optional.empty();
    }
    try {
      read(column, row, op, scratch);
      return Optional.empty();
    } catch (BadRecordException e) {
      Field field = (Field) column.selector();
      String name = field.isNested() ? field.written() : row.bare() ? column.name() : value.name;
      ValueEncoding how = field.isNested() ? ValueEncoding.JSON : encoding;
      return Optional.of(
          new Fitter.Misfit(
              name,
              value,
              how,
              column.target().type(),
              e.reason().replace(Rejects.quoted(value.text()), "")));
    }
  }

  /** Appends the text of a value that no column gives a type. */
  Stored readUntyped(Selector selector, RowFields row, Op op, Bytes out) throws BadRecordException {
    if (selector instanceof Fact fact) {
      String text = text(fact, op, true);
      out.append(Objects.requireNonNullElse(text, ""));
      return Stored.of(text != null);
    }
    JsonValue value = ((Field) selector).in(row);
    if (value == null) {
      return Stored.ABSENT;
    }
    out.append(value.bytes(), value.from, value.to);
    return Stored.of(!value.isNull());
  }

  /** Whether a row has an empty string, array or object for a column. */
  static boolean isBlank(ColumnMapping column, RowFields row) throws BadRecordException {
    JsonValue value = column.selector() instanceof Field field ? field.in(row) : null;
    return value != null && value.to - value.from <= 2 && value.text().matches("|\\[]|\\{}");
  }

  private static Stored convert(JsonValue value, ColumnMapping column, ValueEncoding how, Bytes out)
      throws BadRecordException {
    if (value.isNull()) {
      return Stored.NULL;
    }
    if (value.broken) {
      throw refusal(value.text(), column, "holds half of a surrogate pair, which is no character");
    }
    try {
      return how.store(value, column.target(), out.clear());
    } catch (BadValueException e) {
      throw refusal(value.text(), column, e.getMessage());
    }
  }

  /** A fact as text; a time is in epoch milliseconds if it is to be {@code numeric}. */
  private @Nullable String text(Fact fact, Op op, boolean numeric) throws BadRecordException {
    return switch (fact) {
      case DATABASE -> envelope.database() != null ? envelope.database() : envelope.schema();
      case SCHEMA -> envelope.schema() != null ? envelope.schema() : envelope.database();
      case POSITION ->
          encoding instanceof Dialect && op != Op.TOMBSTONE
              ? Event.Change.positionText(position())
              : null;
      case TABLE -> envelope.table();
      case TOPIC -> place.topic();
      case OP -> op == Op.INSERT ? "insert" : op == Op.UPDATE ? "update" : "delete";
      case ORIGIN -> place.origin().toString();
      case SOURCE_TIME ->
          millis() <= 0
              ? null
              : numeric ? Long.toString(millis()) : Instant.ofEpochMilli(millis()).toString();
    };
  }

  private static BadRecordException refusal(
      String value, ColumnMapping column, @Nullable String reason) {
    return new BadRecordException(
        Rejects.quoted(value) + " in column " + column.name() + " " + reason);
  }
}
