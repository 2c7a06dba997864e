package dev.plumline.schema;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import dev.plumline.value.ParseOptions;
import dev.plumline.value.binary.BitsConverter;
import dev.plumline.value.binary.BooleanConverter;
import dev.plumline.value.binary.ByteaConverter;
import dev.plumline.value.binary.InetConverter;
import dev.plumline.value.binary.MacConverter;
import dev.plumline.value.binary.UuidConverter;
import dev.plumline.value.nested.ArrayConverter;
import dev.plumline.value.nested.HstoreConverter;
import dev.plumline.value.nested.JsonConverter;
import dev.plumline.value.number.Decimal;
import dev.plumline.value.number.FloatConverter;
import dev.plumline.value.number.IntegerConverter;
import dev.plumline.value.number.MoneyConverter;
import dev.plumline.value.number.NumericConverter;
import dev.plumline.value.text.CitextConverter;
import dev.plumline.value.text.EnumConverter;
import dev.plumline.value.text.TextConverter;
import dev.plumline.value.time.DateConverter;
import dev.plumline.value.time.IntervalConverter;
import dev.plumline.value.time.TimeConverter;
import dev.plumline.value.time.TimestampConverter;

/** Finds the converter of a column's type. */
public final class Converters {
  private static final ThreadLocal<Decimal> UNTYPED = ThreadLocal.withInitial(Decimal::new);

  private Converters() {}

  /** A new converter, for one thread. A type that is not known passes as text, unchecked. */
  public static Converter of(ColumnType type, ParseOptions options) {
    ColumnType element = type.element();
    // An array of boxes is the one whose elements are not separated by commas.
    if (element != null && !element.name().equals("box")) {
      return new ArrayConverter(of(element, options));
    }
    if (!type.labels().isEmpty()) {
      return new EnumConverter(type, options);
    }
    if (!type.builtIn()) {
      return switch (type.name()) {
        case "citext" -> new CitextConverter(options);
        case "hstore" -> new HstoreConverter(options);
        default -> TextConverter.unknown(options);
      };
    }
    return switch (type.name()) {
      case "int2" -> new IntegerConverter(type, options, Short.MAX_VALUE);
      case "int4" -> new IntegerConverter(type, options, Integer.MAX_VALUE);
      case "int8" -> new IntegerConverter(type, options, Long.MAX_VALUE);
      case "numeric" -> new NumericConverter(type, options);
      case "money" -> new MoneyConverter(type, options);
      case "float4", "float8" -> new FloatConverter(type, options);
      case "bool" -> new BooleanConverter();
      case "text", "varchar", "bpchar", "name", "char" -> TextConverter.of(type, options);
      case "date" -> new DateConverter(options);
      case "time", "timetz" -> new TimeConverter(type, options);
      case "timestamp", "timestamptz" -> new TimestampConverter(type, options);
      case "interval" -> new IntervalConverter(type, options);
      case "bit", "varbit" -> new BitsConverter(type);
      case "bytea" -> new ByteaConverter();
      case "uuid" -> new UuidConverter();
      case "json", "jsonb" -> new JsonConverter(type, options);
      case "inet", "cidr" -> new InetConverter(type);
      case "macaddr", "macaddr8" -> new MacConverter(type);
      default -> TextConverter.unknown(options);
    };
  }

  /**
   * Appends the sort form of an {@code order-by} field that is no column. Numbers sort by value and
   * before all text, which sorts by its bytes. No result is a prefix of another.
   */
  public static void untypedSortKey(byte[] text, int from, int to, boolean decimalComma, Bytes out)
      throws BadValueException {
    Decimal number = UNTYPED.get();
    if (number.read(text, from, to, '.') || (decimalComma && number.read(text, from, to, ','))) {
      number.requireNumericRange();
      number.appendSortKey(out);
    } else {
      Ascii.refuseNul(text, from, to);
      out.append(0xFF).append(text, from, to).append(0);
    }
  }
}
