package dev.plumline.format;

import static java.util.Objects.requireNonNull;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;

/** How a source writes the values of columns. */
public interface ValueEncoding {
  /** The text that PostgreSQL reads, as in CSV and the rows of a query. */
  ValueEncoding TEXT =
      (value, column, out) ->
          Stored.of(column.converter().fromText(value.bytes(), value.from, value.to, out));

  /** Plain JSON. */
  ValueEncoding JSON =
      (value, column, out) ->
          Stored.of(
              column
                  .converter()
                  .fromJson(requireNonNull(value.kind), value.bytes(), value.from, value.to, out));

  /** What a value turned out to be. */
  enum Stored {
    VALUE,
    NULL,
    ABSENT,
    /** A placeholder for a value that did not change. */
    UNAVAILABLE;

    public static Stored of(boolean appended) {
      return appended ? VALUE : NULL;
    }
  }

  /** Appends the stored form of a field that is not null. */
  Stored store(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException;
}
