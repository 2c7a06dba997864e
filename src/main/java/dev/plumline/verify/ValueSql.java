package dev.plumline.verify;

import dev.plumline.schema.Column;
import dev.plumline.value.ColumnType;
import java.util.Set;

/** When two values of a column are the same value, in SQL. */
final class ValueSql {
  /** Their equality tells any two values apart that the source would. */
  private static final Set<String> EXACT =
      Set.of(
          "int2",
          "int4",
          "int8",
          "numeric",
          "money",
          "float4",
          "float8",
          "bool",
          "bpchar",
          "bytea",
          "date",
          "time",
          "timetz",
          "timestamp",
          "timestamptz",
          "interval",
          "bit",
          "varbit",
          "uuid",
          "jsonb",
          "inet",
          "cidr",
          "macaddr",
          "macaddr8");

  private ValueSql() {}

  /** A column of the row {@code t}, with any domain looked through. */
  static String stored(Column column) {
    return "t." + column.sql() + "::" + column.type().sql();
  }

  /**
   * A form of the value that can be compared and grouped. JSON goes by its content, not by its
   * layout. Other types may have no equality, or one that ignores case or goes by area, so they go
   * by their text.
   */
  static String comparable(ColumnType type, String value) {
    ColumnType element = type.element() == null ? type : type.element();
    if (element.builtIn() && EXACT.contains(element.name())) {
      return value;
    }
    return isJson(element)
        ? value + "::text::jsonb" + (type.element() == null ? "" : "[]")
        : value + "::text COLLATE \"C\"";
  }

  /** Whether a value of the mark column says that its row is deleted. */
  static String marked(Column mark, String value) {
    return "(" + value + (isFlag(mark) ? " IS TRUE)" : " IS NOT NULL)");
  }

  static boolean isFlag(Column mark) {
    return mark.type().name().equals("bool");
  }

  private static boolean isJson(ColumnType type) {
    return type.builtIn() && type.name().equals("json");
  }

  /**
   * Whether two values differ. NULL equals NULL.
   *
   * @param single whether upstream holds it as a {@code real}. Streams widen those in several ways
   */
  static String differs(ColumnType type, String stored, String wanted, boolean single) {
    String differs = comparable(type, stored) + " IS DISTINCT FROM " + comparable(type, wanted);
    if (isJson(type)) {
      // This spares most values the parsing, and jsonb those that it cannot hold.
      return "CASE WHEN %s::text = %s::text THEN false ELSE %s END"
          .formatted(stored, wanted, differs);
    }
    return single && (type.name().equals("float8") || type.name().equals("numeric"))
        ? "(%s AND (abs(%s - %s) < abs(%3$s) * 1.2e-7) IS NOT TRUE)"
            .formatted(differs, stored, wanted)
        : differs;
  }
}
