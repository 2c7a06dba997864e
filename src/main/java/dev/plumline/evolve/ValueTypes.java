package dev.plumline.evolve;

import dev.plumline.decode.Fitter.Misfit;
import dev.plumline.format.TargetColumn;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.schema.types.TargetTypes;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import dev.plumline.value.Converter.JsonKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The types that values call for, where nothing describes their field. */
final class ValueTypes {
  private static final Pattern ADVICE = Pattern.compile("\\bsource\\.[a-z]|Debezium");

  private static final ColumnType TEXT = plain("text", Widening.TEXT);
  private static final ColumnType BIGINT = plain("int8", "bigint");
  private static final ColumnType NUMERIC = plain("numeric", "numeric");
  private static final ColumnType DOUBLE = plain("float8", "double precision");

  private ValueTypes() {}

  /** That of a new column. A null calls for none. */
  static @Nullable String of(JsonValue value) {
    JsonKind kind = value.kind;
    return kind == null
        ? null
        : switch (kind) {
          case BOOLEAN -> "boolean";
          case NUMBER -> isBigint(value.text()) ? "bigint" : "numeric";
          case OBJECT, ARRAY -> "jsonb";
          case STRING -> Widening.TEXT;
        };
  }

  private static boolean isBigint(String number) {
    try {
      Long.parseLong(number);
      return true;
    } catch (NumberFormatException e) {
      return false;
    }
  }

  /**
   * Whether a column of this type may have been made from values of one kind, and takes no other.
   */
  static boolean isOfOneKind(String type) {
    return Set.of("boolean", "bigint", "numeric").contains(type);
  }

  /**
   * The narrowest type that holds a value which its column does not. Null if the fault is the
   * value's own, or a setting's.
   *
   * @param exact makes a converter that rounds nothing
   * @param encoded whether times are written as counts, which mean nothing as text
   */
  static @Nullable String holding(
      Misfit misfit, Function<ColumnType, Converter> exact, boolean encoded)
      throws BadRecordException {
    if (isUnclear(misfit)) {
      return null;
    }
    boolean count =
        encoded
            && misfit.value().is(JsonKind.NUMBER)
            && misfit.type().name().matches("date|time.*|interval");
    for (ColumnType type : above(misfit.type())) {
      try {
        misfit
            .encoding()
            .store(misfit.value(), new TargetColumn(type, exact.apply(type)), new Bytes());
        return misfit.value().broken || (count && type.equals(TEXT)) ? null : type.declared();
      } catch (BadValueException e) {
        // The next type is wider.
      }
    }
    return null;
  }

  /** Whether the column may well hold the value, once a setting says how to read it. */
  static boolean isUnclear(Misfit misfit) {
    return ADVICE.matcher(misfit.reason()).find();
  }

  /**
   * The types to try for a value that a column cannot hold, the narrowest first. Each is a long
   * step, so that values which grow slowly do not rewrite the table again and again.
   */
  private static List<ColumnType> above(ColumnType type) {
    List<ColumnType> wider = new ArrayList<>();
    ColumnType element = type.element();
    if (element != null) {
      above(element).forEach(each -> wider.add(arrayOf(each)));
    } else if (type.builtIn()) {
      wider.addAll(sameKind(type));
    }
    wider.add(TEXT);
    return wider;
  }

  private static List<ColumnType> sameKind(ColumnType type) {
    boolean zoned = type.name().endsWith("tz");
    return switch (type.name()) {
      case "int2", "int4", "int8" -> List.of(BIGINT, NUMERIC);
      // Debezium's decimals without a schema can be read only at the column's scale.
      case "numeric" -> type.modifier() < 0 ? List.of() : List.of(NUMERIC, longest(type.scale()));
      case "float4", "float8" -> List.of(DOUBLE, NUMERIC);
      case "date" -> List.of(plain("timestamp", TargetTypes.timestamp(-1, false)));
      case "timestamp", "timestamptz" ->
          List.of(plain(type.name(), TargetTypes.timestamp(-1, zoned)));
      case "time", "timetz" -> List.of(plain(type.name(), TargetTypes.time(-1, zoned)));
      case "bit", "varbit" -> List.of(plain("varbit", "bit varying"));
      case "cidr" -> List.of(plain("inet", "inet"));
      default -> List.of();
    };
  }

  private static ColumnType plain(String name, String sql) {
    return new ColumnType(name, true, sql, sql, -1, null, List.of());
  }

  private static ColumnType longest(int scale) {
    int modifier = ((TargetTypes.MOST_DIGITS << 16) | (scale & 0x7FF)) + 4;
    String declared = TargetTypes.numeric(TargetTypes.MOST_DIGITS, scale);
    return new ColumnType("numeric", true, "numeric", declared, modifier, null, List.of());
  }

  private static ColumnType arrayOf(ColumnType element) {
    return new ColumnType(
        "_" + element.name(),
        true,
        element.sql() + "[]",
        element.declared() + "[]",
        element.modifier(),
        element,
        List.of());
  }
}
