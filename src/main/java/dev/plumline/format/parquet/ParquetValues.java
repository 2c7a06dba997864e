package dev.plumline.format.parquet;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.plumline.format.Dialect;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.TypedValues;
import dev.plumline.format.json.PlainJson;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import dev.plumline.schema.SourceShape;
import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A row as plain JSON, but for two types whose meaning only the column settles. The JSON says all,
 * so a reject's record loads as its row would have.
 */
final class ParquetValues implements Dialect {
  /**
   * Ends an INT96, which is an instant in UTC to some writers and a wall clock to others. It is how
   * RFC 3339 writes an offset that is not known.
   */
  static final byte[] UNKNOWN_ZONE = "-00:00".getBytes(US_ASCII);

  private final PlainJson plain = new PlainJson();
  private @Nullable SourceShape shape;

  @Override
  public Envelope read(byte @Nullable [] key, byte @Nullable [] value) throws BadRecordException {
    shape = null;
    return plain.read(key, value);
  }

  @Override
  public Envelope readTyped(Message.Typed row) {
    shape = row.shape();
    return Envelope.plain(Envelope.Op.INSERT, row.row());
  }

  @Override
  public @Nullable SourceShape shape() {
    return shape;
  }

  @Override
  public Stored store(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    if (TypedValues.copy(value, column, out)) {
      return Stored.VALUE;
    }
    if (value.is(JsonKind.STRING)) {
      byte[] text = value.bytes();
      int zone = value.to - UNKNOWN_ZONE.length;
      if (zone > value.from
          && text[zone] == '-'
          && column.is("timestamp")
          && Arrays.equals(text, zone, value.to, UNKNOWN_ZONE, 0, UNKNOWN_ZONE.length)) {
        return Stored.of(column.converter().fromText(text, value.from, zone, out));
      }
      if (column.is("bytea") && !isHex(text, value.from, value.to)) {
        Ascii.appendBytea(text, value.from, value.to, out);
        return Stored.VALUE;
      }
    }
    return JSON.store(value, column, out);
  }

  /** Whether a string is bytes in hex. Any other stands for its own bytes. */
  static boolean isHex(byte[] text, int from, int to) {
    return to - from >= 2 && text[from] == '\\' && text[from + 1] == 'x';
  }
}
