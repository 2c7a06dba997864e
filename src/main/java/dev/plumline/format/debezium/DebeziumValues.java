package dev.plumline.format.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.SourceSpec.Binary;
import dev.plumline.config.SourceSpec.Decimals;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.format.cdc.CdcValues;
import dev.plumline.format.cdc.MysqlValues;
import dev.plumline.format.debezium.EpochTimes.EpochUnit;
import dev.plumline.schema.types.TargetTypes;
import dev.plumline.value.Ascii;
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

  private static final int LONGEST_ARRAY = 64 << 20;

  private final @Nullable Decimals decimals;
  private final @Nullable Binary binary;
  private final Bytes rewritten = new Bytes();

  /** The {@code source.connector} of the value at hand, or empty. */
  private String connector = "";

  DebeziumValues(SourceSpec.Debezium settings) {
    decimals = settings.decimals();
    binary = settings.binary();
  }

  /** Appends the stored form of a value. {@code field} is its schema, if the message has one. */
  Stored convert(
      @Nullable DebeziumField field,
      String connector,
      TargetColumn column,
      DebeziumValue value,
      Bytes out)
      throws BadValueException {
    if (ToastPlaceholder.matches(value)) {
      return Stored.UNAVAILABLE;
    }
    this.connector = connector;
    Converter converter = column.converter();
    Bytes text = rewrite(field, column.type(), value);
    if (text != null) {
      return Stored.of(converter.fromText(text.array(), 0, text.length(), out));
    }
    return Stored.of(
        value.kind() == JsonKind.STRING
            ? converter.fromText(value.text(), value.from(), value.to(), out)
            : converter.fromJson(value.kind(), value.text(), value.from(), value.to(), out));
  }

  /** The text that a value stands for, valid until the next call. Null if it stands for itself. */
  private @Nullable Bytes rewrite(
      @Nullable DebeziumField field, ColumnType type, DebeziumValue value)
      throws BadValueException {
    return switch (value.kind()) {
      case NUMBER -> number(field, type, value);
      // BIT(1) comes as a boolean, and so may MySQL's TINYINT(1).
      case BOOLEAN ->
          type.isNumber() || isBits(type)
              ? text(value.text()[value.from()] == 't' ? "1" : "0")
              : null;
      case STRING -> text(string(field, type, value));
      case OBJECT -> text(Structs.text(field, connector, type, value));
      case ARRAY ->
          type.element() == null
              ? null
              : appendArray(field, type.element(), value.tree(), new Bytes());
    };
  }

  private @Nullable Bytes text(@Nullable String text) {
    return text == null ? null : rewritten.clear().append(text);
  }

  private @Nullable Bytes number(
      @Nullable DebeziumField field, ColumnType type, DebeziumValue value)
      throws BadValueException {
    // A column of numbers keeps the count itself.
    if (type.isNumber()) {
      // By default, the upper half of MySQL's BIGINT UNSIGNED overflows into negative numbers.
      boolean overflowed =
          value.text()[value.from()] == '-'
              && field != null
              && field.sourceType().startsWith("BIGINT UNSIGNED");
      return overflowed ? text(Long.toUnsignedString(value.count())) : null;
    }
    if (type.name().equals("bool") && DebeziumSource.isMysql(connector)) {
      return text(MysqlValues.flag(value.string()));
    }
    // An integer whose schema names no unit was no time in the source, and is read as plain JSON.
    EpochUnit unit =
        field == null ? TimeUnits.assumed(type, connector, value) : EpochTimes.named(field.name());
    return unit == null
        ? null
        : EpochTimes.append(unit, field == null, value.count(), rewritten.clear());
  }

  private @Nullable String string(
      @Nullable DebeziumField field, ColumnType type, DebeziumValue value)
      throws BadValueException {
    if (field != null && field.type().equals("bytes")) {
      return bytes(field, type, value.base64());
    }
    if (field != null && field.name().startsWith("io.debezium.time.Iso")) {
      // The Z that ends such a value is no zone: the source column has none.
      String text = value.string();
      return EpochTimes.hasFarYear(value)
          ? EpochTimes.fromIso(text)
          : text.substring(0, text.length() - (text.endsWith("Z") ? 1 : 0));
    }
    boolean digits = field != null || decimals == Decimals.TEXT;
    return switch (type.name()) {
      case "numeric", "money" ->
          digits
              ? DecimalHandling.infinity(value.string())
              : DecimalHandling.fromBase64(decimals, type, value);
      case "int2", "int4", "int8", "float4", "float8" ->
          digits || !value.mayBeBase64() ? null : DecimalHandling.fromBase64(decimals, type, value);
      case "bytea" -> "\\x" + HexFormat.of().formatHex(BinaryHandling.decode(binary, field, value));
      case "uuid" ->
          CdcValues.isBinaryUuid(value.text(), value.from(), value.to())
              ? CdcValues.binaryUuid(value.string())
              : null;
      case "bit" -> field == null ? bits(value.base64(), type.modifier(), type) : null;
      case "varbit" -> field == null ? bits(value.base64(), 0, type) : null;
      case "timestamp", "timestamptz" ->
          EpochTimes.hasFarYear(value) ? EpochTimes.fromIso(value.string()) + " UTC" : null;
      default -> null;
    };
  }

  private String bytes(DebeziumField field, ColumnType type, byte[] bytes)
      throws BadValueException {
    if (field.name().equals(DECIMAL)) {
      return DecimalHandling.text(bytes, field.parameter("scale"));
    }
    if (field.name().equals(BITS)) {
      // The length of a bit varying is only its limit, and one with no limit has the largest int.
      int length = field.parameter("length");
      boolean varying =
          length > TargetTypes.LONGEST_BITS
              || (type.name().equals("varbit") && !DebeziumSource.isMysql(connector));
      return bits(bytes, varying ? 0 : length, type);
    }
    return (type.name().equals("uuid") ? "" : "\\x") + HexFormat.of().formatHex(bytes);
  }

  /** Writes an array literal, each element rewritten as a column of its type would be. */
  private Bytes appendArray(
      @Nullable DebeziumField field, ColumnType type, JsonNode array, Bytes out)
      throws BadValueException {
    DebeziumField items = field == null ? null : field.items();
    out.append('{');
    for (int i = 0; i < array.size(); i++) {
      out.append(i == 0 ? "" : ",");
      JsonNode element = array.get(i);
      if (element.isNull()) {
        out.append("NULL");
      } else if (element.isArray()) {
        appendArray(items == null || items.items() == null ? field : items, type, element, out);
      } else {
        DebeziumValue value = DebeziumValue.of(element);
        Bytes text = rewrite(items, type, value);
        out.append(Ascii.quoted(text != null ? text.toString() : value.string()));
      }
      if (out.length() > LONGEST_ARRAY) {
        throw new BadValueException("takes more than 64 MiB when written out");
      }
    }
    return out.append('}');
  }

  /** The bytes are lowest first. */
  private static String bits(byte[] bytes, int width, ColumnType type) throws BadValueException {
    byte[] highestFirst = new byte[bytes.length];
    for (int i = 0; i < bytes.length; i++) {
      highestFirst[i] = bytes[bytes.length - 1 - i];
    }
    return CdcValues.bitText(new BigInteger(1, highestFirst), width, type);
  }

  private static boolean isBits(ColumnType type) {
    return type.name().equals("bit") || type.name().equals("varbit");
  }
}
