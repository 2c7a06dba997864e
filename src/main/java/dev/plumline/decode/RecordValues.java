package dev.plumline.decode;

import static java.util.Objects.requireNonNull;

import dev.plumline.decode.Selector.Fact;
import dev.plumline.decode.Selector.Field;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.message.ValueEncoding;
import dev.plumline.message.ValueEncoding.Stored;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import java.time.Instant;
import java.time.LocalDateTime;
import org.jspecify.annotations.Nullable;

/**
 * Reads the values of one record in their stored forms.
 *
 * @param millis when the source made the record, by its own account or else Kafka's; 0 if unknown
 */
record RecordValues(Message.Place place, Envelope envelope, long millis, ValueEncoding encoding) {

  /** Puts a slot's value in {@code out}, in place of what it held. */
  Stored read(ColumnMapping slot, RowFields row, Op op, Bytes out) throws BadRecordException {
    if (slot.selector instanceof Field field) {
      JsonValue node = field.in(row);
      if (node == null) {
        return Stored.ABSENT;
      }
      if (node.from == node.to && slot.emptyIsNull(op)) {
        return Stored.NULL;
      }
      // A format's own encodings are those of whole columns.
      return convert(node, slot, field.steps().isEmpty() ? encoding : ValueEncoding.JSON, out);
    }
    boolean numeric = slot.is("int8") || slot.is("numeric");
    // These two types would drop an instant's zone, and keep the day or the time in UTC.
    boolean local =
        slot.selector == Fact.SOURCE_TIME && millis > 0 && (slot.is("date") || slot.is("time"));
    String text =
        local
            ? LocalDateTime.ofInstant(Instant.ofEpochMilli(millis), slot.zone).toString()
            : text((Fact) slot.selector, op, numeric);
    try {
      return text == null ? Stored.NULL : slot.fromText(text, Scratch.emptied(out));
    } catch (BadValueException e) {
      throw refusal(requireNonNull(text), slot, e.getMessage());
    }
  }

  /** Whether a row has an empty string, array or object for a slot. */
  static boolean isBlank(ColumnMapping slot, RowFields row) throws BadRecordException {
    JsonValue node = slot.selector instanceof Field field ? field.in(row) : null;
    return node != null && node.to - node.from <= 2 && node.text().matches("|\\[]|\\{}");
  }

  private static Stored convert(JsonValue node, ColumnMapping slot, ValueEncoding how, Bytes out)
      throws BadRecordException {
    if (node.isNull()) {
      return Stored.NULL;
    }
    if (node.broken) {
      throw refusal(node.text(), slot, "holds half of a surrogate pair, which is no character");
    }
    try {
      return how.store(node, slot, Scratch.emptied(out));
    } catch (BadValueException e) {
      throw refusal(node.text(), slot, e.getMessage());
    }
  }

  /** A fact as text; a time is in epoch milliseconds if it is to be {@code numeric}. */
  @Nullable String text(Fact fact, Op op, boolean numeric) {
    return switch (fact) {
      case DATABASE -> envelope.database() != null ? envelope.database() : envelope.schema();
      case TABLE -> envelope.table();
      case TOPIC -> place.topic();
      case OP -> op == Op.INSERT ? "insert" : op == Op.UPDATE ? "update" : "delete";
      case ORIGIN -> place.origin().toString();
      case SOURCE_TIME -> {
        if (millis <= 0) {
          yield null;
        }
        yield numeric ? Long.toString(millis) : Instant.ofEpochMilli(millis).toString();
      }
    };
  }

  private static BadRecordException refusal(
      String value, ColumnMapping slot, @Nullable String reason) {
    return new BadRecordException(
        Rejects.quoted(value) + " in column " + slot.column.name() + " " + reason);
  }
}
