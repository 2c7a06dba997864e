package dev.plumline.format.cdc;

import dev.plumline.format.TargetColumn;
import dev.plumline.format.ValueEncoding;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter.JsonKind;
import java.math.BigInteger;
import java.util.Base64;
import java.util.HexFormat;

/**
 * Values in the CDC formats that have no schema of their own, where the column tells the meaning.
 */
public final class CdcValues {
  private CdcValues() {}

  /**
   * A string is PostgreSQL's text, or base64 for bytea. A number may be bits, and BIT(1) is a
   * boolean.
   */
  public static Stored store(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    if (column.is("bytea")) {
      return bytes(base64(value), column, out);
    }
    if (value.is(JsonKind.STRING)) {
      if (column.is("uuid") && isBinaryUuid(value.bytes(), value.from, value.to)) {
        return column.fromText(binaryUuid(value.text()), out);
      }
      return ValueEncoding.TEXT.store(value, column, out);
    }
    if ((column.is("bit") || column.is("varbit"))
        && value.text().matches("[0-9]{1,20}|true|false")) {
      return bits(
          value.is(JsonKind.NUMBER) ? value.text() : value.isTrue() ? "1" : "0", 0, column, out);
    }
    if (value.is(JsonKind.BOOLEAN) && column.type().isNumber()) {
      return column.fromText(value.isTrue() ? "1" : "0", out);
    }
    return ValueEncoding.JSON.store(value, column, out);
  }

  /** Whether a text has the length and the end of sixteen bytes in base64, as no UUID does. */
  public static boolean isBinaryUuid(byte[] text, int from, int to) {
    return to - from == 24 && text[to - 2] == '=' && text[to - 1] == '=';
  }

  /** The hex digits of a BINARY(16), from either alphabet of base64. */
  public static String binaryUuid(String base64) throws BadValueException {
    try {
      return HexFormat.of()
          .formatHex(Base64.getDecoder().decode(base64.replace('-', '+').replace('_', '/')));
    } catch (IllegalArgumentException e) {
      throw new BadValueException("is not a UUID");
    }
  }

  static Stored bytes(byte[] bytes, TargetColumn column, Bytes out) throws BadValueException {
    return column.fromText("\\x" + HexFormat.of().formatHex(bytes), out);
  }

  /** MySQL's BIT(width), which is an unsigned number. A {@code bit} column has its own width. */
  static Stored bits(String number, int width, TargetColumn column, Bytes out)
      throws BadValueException {
    ColumnType type = column.type();
    return column.fromText(
        bitText(new BigInteger(number), column.is("bit") ? type.modifier() : width, type), out);
  }

  private static byte[] base64(JsonValue value) throws BadValueException {
    if (!value.is(JsonKind.STRING)) {
      throw new BadValueException("is not bytes; for MySQL's BIT, make the column bit or a number");
    }
    try {
      return Base64.getDecoder().decode(value.text().replace("\r", "").replace("\n", ""));
    } catch (IllegalArgumentException e) {
      throw new BadValueException("is not base64, which is how this format writes bytes");
    }
  }

  /** Spells bits that came as a number, without leading zeros. Their width is 0 if unknown. */
  public static String bitText(BigInteger bits, int width, ColumnType type)
      throws BadValueException {
    if (type.isNumber() || type.name().equals("bool")) {
      if (bits.bitLength() > Long.SIZE) {
        throw new BadValueException("has more than 64 bits, too many for a number");
      }
      return bits.toString();
    }
    int length = Math.max(bits.bitLength(), Math.max(1, width));
    if (type.name().equals("bytea")) {
      // A bit set above the value keeps its zero bytes, and takes a byte that is left out.
      byte[] bytes = bits.setBit((length + 7) / 8 * 8).toByteArray();
      return "\\x" + HexFormat.of().formatHex(bytes, 1, bytes.length);
    }
    StringBuilder digits = new StringBuilder(length);
    for (int place = length - 1; place >= 0; place--) {
      digits.append(bits.testBit(place) ? '1' : '0');
    }
    return digits.toString();
  }
}
