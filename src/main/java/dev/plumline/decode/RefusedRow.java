package dev.plumline.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.ValueEncoding;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Rejects;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter;
import org.jspecify.annotations.Nullable;

/**
 * Reads back a row that the database refused, from its reject's JSON by column name. The feed's
 * rules have been applied to it already, so it is only converted.
 */
public record RefusedRow(Plan plan, Feed feed) {
  /** The row's JSON, which is one level deeper than its values. */
  public static JsonValue parse(String record) throws BadRecordException {
    return new JsonDocument(JsonDocument.MAX_DEPTH + 1)
        .read(record.getBytes(UTF_8), 1)
        .asObject("the record");
  }

  /** The change has no order, and no place in the source. */
  public Event.Change read(String record, boolean live) throws BadRecordException {
    Target target = feed.target();
    // The delete of a merged row has its key alone, and its version.
    boolean whole = live || !target.merges();
    JsonValue row = parse(record);
    for (JsonValue field = row.children(); live && field != null; field = field.next) {
      if (target.place(field.name) < 0 && !field.isNull()) {
        throw new BadRecordException(
            "field %s has no column in %s; add the column, or take the field out of the record"
                .formatted(Rejects.quoted(field.name), target.id()));
      }
    }
    Bytes cells = new Bytes();
    Bytes key = new Bytes();
    for (int place : target.key()) {
      Column column = target.columns().get(place);
      Converter converter = plan.converter(column);
      Bytes stored = new Bytes();
      if (!store(row.field(column.name()), column, converter, stored)) {
        throw new BadRecordException("key column " + column.name() + " is missing");
      }
      Cells.append(cells, place, stored.array(), 0, stored.length());
      Bytes form = new Bytes();
      converter.key(stored.array(), 0, stored.length(), form);
      key.appendSized(form.array(), 0, form.length());
    }
    for (int place = 0; place < target.columns().size(); place++) {
      Column column = target.columns().get(place);
      JsonValue value = row.field(column.name());
      Bytes stored = new Bytes();
      if (value == null || target.key().contains(place) || !(whole || column.hidden())) {
        continue;
      }
      if (store(value, column, plan.converter(column), stored)) {
        Cells.append(cells, place, stored.array(), 0, stored.length());
      } else {
        Cells.appendNull(cells, place);
      }
    }
    return new Event.Change(
        0,
        feed.keyspace(),
        !live,
        key.toArray(),
        new byte[0],
        0,
        new Origin("", 0),
        0,
        cells.toArray(),
        0);
  }

  /** False for NULL. */
  private static boolean store(
      @Nullable JsonValue value, Column column, Converter converter, Bytes out)
      throws BadRecordException {
    if (value == null || value.isNull()) {
      return false;
    }
    try {
      return ValueEncoding.JSON.store(value, new TargetColumn(column.type(), converter), out)
          == ValueEncoding.Stored.VALUE;
    } catch (BadValueException e) {
      throw new BadRecordException(
          Rejects.quoted(value.text()) + " in column " + column.name() + " " + e.getMessage());
    }
  }
}
