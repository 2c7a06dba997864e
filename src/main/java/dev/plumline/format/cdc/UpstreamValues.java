package dev.plumline.format.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.format.TargetColumn;
import dev.plumline.format.ValueEncoding;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Utf8Check;
import dev.plumline.schema.SourceShape;
import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Converter.JsonKind;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The values that a query reads from {@code upstream}. Where a column is of another kind than its
 * field, they become what the field's change records would have made of them.
 */
public final class UpstreamValues {
  private UpstreamValues() {}

  /** For a field of this PostgreSQL type, as {@code format_type} writes it. */
  public static ValueEncoding of(String type, TargetColumn to, boolean mysql) {
    boolean number = to.type().isNumber();
    if (type.equals("boolean")) {
      String yes = number || to.is("bit") || to.is("varbit") ? "1" : "true";
      String no = yes.equals("1") ? "0" : "false";
      return (value, column, out) -> column.fromText(isTrue(value) ? yes : no, out);
    }
    if (type.matches("bit( varying)?(\\(\\d+\\))?") && (number || to.is("bytea"))) {
      return (value, column, out) ->
          column.fromText(
              CdcValues.bitText(
                  new BigInteger("0" + value.text(), 2), value.text().length(), column.type()),
              out);
    }
    if (type.equals("bytea") && !to.is("bytea")) {
      return (value, column, out) -> column.fromText(bytes(value.text().substring(2), column), out);
    }
    if (type.equals("real[]") && !to.type().builtIn() && to.type().element() == null) {
      // A vector.
      return (value, column, out) ->
          column.fromText(value.text().replace('{', '[').replace('}', ']'), out);
    }
    if (mysql && type.equals("text") && to.type().element() != null) {
      return (value, column, out) -> column.fromText(members(value.text()), out);
    }
    if (mysql && to.is("bool")) {
      return (value, column, out) -> column.fromText(MysqlValues.flag(value.text()), out);
    }
    // As a JSON number, since source.csv.decimal-comma is not upstream's.
    return number && type.matches("numeric(\\(.*\\))?|money|real|double precision")
        ? (value, column, out) ->
            Stored.of(
                column
                    .converter()
                    .fromJson(JsonKind.NUMBER, value.bytes(), value.from, value.to, out))
        : ValueEncoding.TEXT;
  }

  /** What Debezium sends for MySQL's all-zero date, which a query reads as null. */
  public static @Nullable String zeroDate(SourceShape.Field field) {
    String type = String.valueOf(field.type());
    if (field.nullable() || !type.matches("date|timestamp.*")) {
      return null;
    }
    return type.equals("date")
        ? "1970-01-01"
        : "1970-01-01 00:00:00" + (type.endsWith(" with time zone") ? "+00" : "");
  }

  private static boolean isTrue(JsonValue value) {
    return value.bytes()[value.from] == 't' || value.bytes()[value.from] == '1';
  }

  /** Whether a value is a boolean that a record would spell as this text. */
  public static boolean isFlag(JsonValue value, byte[] text) {
    return value.text().matches("[tf01]")
        && new String(text, UTF_8).equals(Boolean.toString(isTrue(value)));
  }

  /** A UUID and a geometry are written as their digits, and any other column gets text. */
  private static String bytes(String hex, TargetColumn column) throws BadValueException {
    if (column.is("uuid") || !column.type().builtIn()) {
      return hex;
    }
    byte[] bytes = HexFormat.of().parseHex(hex);
    if (!Utf8Check.isValid(bytes)) {
      throw new BadValueException("is binary, not text; make the column bytea");
    }
    return new String(bytes, UTF_8);
  }

  /** MySQL's SET, as an array. A text that is written as one stays. */
  private static String members(String set) {
    return set.startsWith("[") || set.startsWith("{")
        ? set
        : Stream.of(set.split(",", -1))
            .filter(member -> !member.isEmpty())
            .map(Ascii::quoted)
            .collect(Collectors.joining(",", "{", "}"));
  }
}
