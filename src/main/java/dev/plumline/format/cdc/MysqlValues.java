package dev.plumline.format.cdc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import dev.plumline.format.TargetColumn;
import dev.plumline.format.ValueEncoding;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Utf8Check;
import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** MySQL's values, and the strings in which Canal writes them, read with their MySQL types. */
public final class MysqlValues {
  private static final int MOST_REMEMBERED = 1024;
  private static final Pattern LABEL = Pattern.compile("'((?:[^']++|'')*+)'");
  private static final Pattern BYTES =
      Pattern.compile(
          "(var)?binary|(tiny|medium|long)?blob|(multi)?(point|linestring|polygon)|geometry|geom(etry)?collection");
  private static final Pattern WIDTH = Pattern.compile("\\((\\d\\d?)\\)");
  private static final Pattern UNSIGNED = Pattern.compile("[0-9]{1,20}");
  private static final Pattern SIGNED = Pattern.compile("-?[0-9]{1,20}");
  private static final Pattern NOT_ZERO = Pattern.compile("-?[1-9][0-9]{0,19}");

  private enum Family {
    ENUM,
    SET,
    BINARY,
    BIT,
    OTHER
  }

  private record MysqlType(Family family, int width, List<String> labels) {}

  private final Map<String, MysqlType> types = new HashMap<>();

  public Stored store(
      JsonValue value, @Nullable JsonValue mysqlType, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    MysqlType type = mysqlType == null ? null : type(mysqlType.text());
    if (column.is("bool")
        && (type == null || type.family() == Family.OTHER || type.family() == Family.BIT)) {
      return column.fromText(flag(value.text()), out);
    }
    if (type == null) {
      return column.is("bytea") || (column.is("uuid") && value.text().length() == 16)
          ? binary(value, column, out)
          : ValueEncoding.TEXT.store(value, column, out);
    }
    return switch (type.family()) {
      case ENUM -> column.fromText(label(value, type.labels()), out);
      case SET -> column.fromText(members(value.text(), type.labels(), column), out);
      case BINARY -> binary(value, column, out);
      case BIT ->
          (column.is("bit") || column.is("varbit") || column.is("bytea"))
                  && UNSIGNED.matcher(value.text()).matches()
              ? CdcValues.bits(value.text(), type.width(), column, out)
              : ValueEncoding.TEXT.store(value, column, out);
      case OTHER ->
          column.is("bytea")
              ? CdcValues.bytes(
                  Arrays.copyOfRange(value.bytes(), value.from, value.to), column, out)
              : ValueEncoding.TEXT.store(value, column, out);
    };
  }

  /** The text for a boolean column. To MySQL, every integer but 0 is true. */
  public static String flag(String value) {
    return NOT_ZERO.matcher(value).matches() ? "true" : value;
  }

  /** A value that is written in JSON's own types, or as {@link CdcValues} reads it. */
  public static Stored storeTyped(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    return value.is(JsonKind.NUMBER) && column.is("bool")
        ? column.fromText(flag(value.text()), out)
        : CdcValues.store(value, column, out);
  }

  private MysqlType type(String declared) {
    if (types.size() == MOST_REMEMBERED) {
      types.clear();
    }
    return declared.length() > 1 << 14
        ? parse(declared)
        : types.computeIfAbsent(declared, MysqlValues::parse);
  }

  private static MysqlType parse(String declared) {
    String name = declared.split("[( ]", 2)[0].toLowerCase(Locale.ROOT);
    Family family =
        switch (name) {
          case "enum" -> Family.ENUM;
          case "set" -> Family.SET;

          case "bit" -> Family.BIT;
          default -> BYTES.matcher(name).matches() ? Family.BINARY : Family.OTHER;
        };
    Matcher width = WIDTH.matcher(declared);
    return new MysqlType(
        family,
        width.find() ? Integer.parseInt(width.group(1)) : 0,
        LABEL.matcher(declared).results().map(label -> label.group(1).replace("''", "'")).toList());
  }

  /** Counts from 1; 0 is the empty string that MySQL keeps for an invalid value. */
  private static String label(JsonValue value, List<String> labels) throws BadValueException {
    long index = value.digits();
    if (index > labels.size()) {
      throw new BadValueException("is an ENUM index that mysqlType has no label for");
    }
    return index < 0 ? value.text() : index == 0 ? "" : labels.get((int) index - 1);
  }

  private static String members(String value, List<String> labels, TargetColumn column)
      throws BadValueException {
    List<String> members;
    if (SIGNED.matcher(value).matches()) {
      // The mask is a Java long, so that of a SET's 64th member is negative.
      BigInteger number = new BigInteger(value);
      BigInteger mask = number.signum() < 0 ? number.add(BigInteger.ONE.shiftLeft(64)) : number;
      if (mask.signum() < 0 || mask.bitLength() > labels.size()) {
        throw new BadValueException("is a SET mask that mysqlType has too few labels for");
      }
      members =
          IntStream.range(0, labels.size()).filter(mask::testBit).mapToObj(labels::get).toList();
    } else {
      members = value.isEmpty() ? List.of() : List.of(value.split(",", -1));
    }
    if (column.type().element() == null) {
      return String.join(",", members);
    }
    return members.stream().map(Ascii::quoted).collect(joining(",", "{", "}"));
  }

  /** Each character is one byte. */
  private Stored binary(JsonValue value, TargetColumn column, Bytes out) throws BadValueException {
    String text = value.text();
    if (!ISO_8859_1.newEncoder().canEncode(text)) {
      throw new BadValueException("is not ISO-8859-1 text, which is how Canal writes bytes");
    }
    byte[] bytes = text.getBytes(ISO_8859_1);
    if (column.is("bytea")) {
      return CdcValues.bytes(bytes, column, out);
    }
    if (column.is("uuid") && bytes.length == 16) {
      return column.fromText(HexFormat.of().formatHex(bytes), out);
    }
    if (!Utf8Check.isValid(bytes)) {
      throw new BadValueException("is binary, not text; make the column bytea");
    }
    return Stored.of(column.converter().fromText(bytes, 0, bytes.length, out));
  }
}
