package dev.plumline.format.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.SourceSpec.Binary;
import dev.plumline.config.SourceSpec.Decimals;
import dev.plumline.format.cdc.BitStrings;
import dev.plumline.format.cdc.CdcValues;
import dev.plumline.format.cdc.MysqlValues;
import dev.plumline.format.debezium.EpochTimes.Unit;
import dev.plumline.message.ValueEncoding.Stored;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import dev.plumline.value.Converter.JsonKind;
import java.math.BigInteger;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Turns Debezium's encodings into the text that a column's converter reads. A field's schema says
 * what a value means; without one, the target column is taken to be like the source's. One thread
 * uses an instance.
 */
final class DebeziumValues {
  private static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";
  private static final String BITS = "io.debezium.data.Bits";

  private static final int LONGEST_BITS = 83_886_080;
  private static final int LONGEST_ARRAY = 64 << 20;

  private final @Nullable Decimals decimals;
  private final @Nullable Binary binary;
  private final Bytes rewritten = new Bytes();

  DebeziumValues(SourceSpec.Debezium settings) {
    decimals = settings.decimals();
    binary = settings.binary();
  }

  /**
   * Appends the stored form of a field.
   *
   * @param field its schema, if the message has one
   * @param connector the message's {@code source.connector}, or empty
   */
  Stored convert(
      @Nullable DebeziumField field,
      String connector,
      ColumnType type,
      Converter converter,
      DebeziumValue value,
      Bytes out)
      throws BadValueException {
    if (ToastPlaceholder.matches(value)) {
      return Stored.UNAVAILABLE;
    }
    rewritten.truncate(0);
    if (rewrite(field, connector, type, value, rewritten)) {
      return Stored.of(converter.fromText(rewritten.array(), 0, rewritten.length(), out));
    }
    return Stored.of(
        value.kind() == JsonKind.STRING
            ? converter.fromText(value.text(), value.from(), value.to(), out)
            : converter.fromJson(value.kind(), value.text(), value.from(), value.to(), out));
  }

  /** Appends the text that the value stands for. False if it stands for itself. */
  private boolean rewrite(
      @Nullable DebeziumField field,
      String connector,
      ColumnType type,
      DebeziumValue value,
      Bytes out)
      throws BadValueException {
    return switch (value.kind()) {
      case NUMBER -> number(field, connector, type, value, out);
      case BOOLEAN -> bool(type, value, out);
      case STRING -> {
        if (field != null && field.type().equals("bytes")) {
          yield bytes(field, connector, type, value.base64(), out);
        }
        yield (field != null && EpochTimes.isWallClockText(field.name()))
            ? wallClock(value, out)
            : string(field, type, value, out);
      }
      case OBJECT -> Structs.append(field, type, value, out);
      case ARRAY -> array(field, connector, type, value, out);
    };
  }

  private static boolean number(
      @Nullable DebeziumField field,
      String connector,
      ColumnType type,
      DebeziumValue value,
      Bytes out)
      throws BadValueException {
    // A column of numbers keeps the count itself.
    if (type.isNumber()) {
      return false;
    }
    if (type.name().equals("bool") && DebeziumSource.isMysql(connector)) {
      out.append(MysqlValues.flag(value.string()));
      return true;
    }
    // An integer whose schema names no unit was no time in the source, and is read as plain JSON.
    Unit unit =
        field == null ? TimeUnits.assumed(type, connector, value) : EpochTimes.named(field.name());
    if (unit == null) {
      return false;
    }
    EpochTimes.append(unit, field == null, value.string(), out);
    return true;
  }

  /** BIT(1) comes as a boolean, and so may MySQL's TINYINT(1). */
  private static boolean bool(ColumnType type, DebeziumValue value, Bytes out) {
    if (!type.isNumber() && !isBits(type)) {
      return false;
    }
    out.append(value.text()[value.from()] == 't' ? '1' : '0');
    return true;
  }

  private static boolean bytes(
      DebeziumField field, String connector, ColumnType type, byte[] bytes, Bytes out)
      throws BadValueException {
    if (field.name().equals(DECIMAL)) {
      DecimalHandling.append(bytes, field.parameter("scale", 0), out);
    } else if (field.name().equals(BITS)) {
      // The length of a bit varying is only its limit, and one with no limit has the largest int.
      int length = field.parameter("length", 0);
      boolean varying =
          length > LONGEST_BITS
              || (type.name().equals("varbit") && !DebeziumSource.isMysql(connector));
      appendBits(bytes, varying ? 0 : length, type, out);
    } else {
      out.append(type.name().equals("uuid") ? "" : "\\x").append(HexFormat.of().formatHex(bytes));
    }
    return true;
  }

  /** The Z that ends such a value is no zone: the source column has none. */
  private static boolean wallClock(DebeziumValue value, Bytes out) throws BadValueException {
    String text = value.string();
    if (EpochTimes.hasFarYear(value)) {
      EpochTimes.appendIso(text, out);
    } else {
      out.append(text.endsWith("Z") ? text.substring(0, text.length() - 1) : text);
    }
    return true;
  }

  private boolean string(
      @Nullable DebeziumField field, ColumnType type, DebeziumValue value, Bytes out)
      throws BadValueException {
    boolean hasSchema = field != null;
    switch (type.name()) {
      case "numeric", "money" -> {
        if (hasSchema || decimals == Decimals.TEXT) {
          return DecimalHandling.infinity(value, out);
        }
        DecimalHandling.appendBase64(decimals, type, value, out);
      }
      case "int2", "int4", "int8", "float4", "float8" -> {
        if (hasSchema || decimals == Decimals.TEXT || !value.mayBeBase64()) {
          return false;
        }
        DecimalHandling.appendBase64(decimals, type, value, out);
      }
      case "bytea" ->
          out.append("\\x")
              .append(HexFormat.of().formatHex(BinaryHandling.decode(binary, field, value)));
      case "uuid" -> {
        if (!CdcValues.isBinaryUuid(value.text(), value.from(), value.to())) {
          return false;
        }
        out.append(CdcValues.binaryUuid(value.string()));
      }
      case "bit", "varbit" -> {
        if (hasSchema) {
          return false;
        }
        appendBits(value.base64(), type.name().equals("bit") ? type.modifier() : 0, type, out);
      }
      case "timestamp", "timestamptz" -> {
        if (!EpochTimes.hasFarYear(value)) {
          return false;
        }
        EpochTimes.appendIso(value.string(), out);
        out.append(" UTC");
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  /** Writes an array literal, each element rewritten as a column of its type would be. */
  private boolean array(
      @Nullable DebeziumField field,
      String connector,
      ColumnType type,
      DebeziumValue value,
      Bytes out)
      throws BadValueException {
    ColumnType element = type.element();
    if (element == null) {
      return false;
    }
    appendArray(field == null ? null : field.items(), connector, element, value.tree(), out);
    return true;
  }

  private void appendArray(
      @Nullable DebeziumField items, String connector, ColumnType type, JsonNode array, Bytes out)
      throws BadValueException {
    Bytes item = new Bytes();
    out.append('{');
    for (int i = 0; i < array.size(); i++) {
      out.append(i == 0 ? "" : ",");
      JsonNode node = array.get(i);
      if (node.isNull()) {
        out.append("NULL");
      } else if (node.isArray()) {
        appendArray(
            items == null || items.items() == null ? items : items.items(),
            connector,
            type,
            node,
            out);
      } else {
        DebeziumValue value = DebeziumValue.of(node);
        item.truncate(0);
        String text =
            rewrite(items, connector, type, value, item) ? item.toString() : value.string();
        out.append('"').append(text.replace("\\", "\\\\").replace("\"", "\\\"")).append('"');
      }
      if (out.length() > LONGEST_ARRAY) {
        throw new BadValueException("takes more than 64 MiB when written out");
      }
    }
    out.append('}');
  }

  /** The bytes are lowest first. */
  private static void appendBits(byte[] bytes, int width, ColumnType type, Bytes out)
      throws BadValueException {
    byte[] highestFirst = new byte[bytes.length];
    for (int i = 0; i < bytes.length; i++) {
      highestFirst[i] = bytes[bytes.length - 1 - i];
    }
    out.append(BitStrings.text(new BigInteger(1, highestFirst), width, type));
  }

  private static boolean isBits(ColumnType type) {
    return type.name().equals("bit") || type.name().equals("varbit");
  }
}
