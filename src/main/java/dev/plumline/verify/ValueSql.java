package dev.plumline.verify;

import dev.plumline.schema.Column;
import dev.plumline.schema.Table;
import dev.plumline.value.ColumnType;
import dev.plumline.verify.Mirror.Part;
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

  private static final String BYTEWISE = "::text COLLATE \"C\"";

  private ValueSql() {}

  /** A column of the row {@code t}, with any domain looked through. */
  static String stored(Column column) {
    return "t." + column.sql() + "::" + column.type().sql();
  }

  /**
   * What changes whenever the row {@code t} is written. An append-optimized table has no {@code
   * xmin}, and a replicated one no {@code ctid} either.
   */
  static String stamp(Mirror mirror) {
    Table table = mirror.target().table();
    if (!table.stored() || table.distribution().kind() == Table.Distribution.Kind.REPLICATED) {
      return "md5(ROW(t.*)::text)";
    }
    return mirror.plan().server().greenplum() ? "t.ctid" : "t.xmin";
  }

  /** Whether a value of the mark column says that its row is deleted. */
  static String marked(Column mark, String value) {
    return "(" + value + (isFlag(mark) ? " IS TRUE)" : " IS NOT NULL)");
  }

  static boolean isFlag(Column mark) {
    return mark.type().is("bool");
  }

  /** Whether two values of one of an entry's columns differ. NULL equals NULL. */
  static String differs(Part part, Column column, String stored, String wanted) {
    String form = comparable(part, column, stored);
    String differs = form + " IS DISTINCT FROM " + comparable(part, column, wanted);
    // This spares most values the conversion, and jsonb those that it cannot hold.
    return form.equals(stored) || form.endsWith(BYTEWISE)
        ? differs
        : "CASE WHEN %s::text = %s::text THEN false ELSE %s END".formatted(stored, wanted, differs);
  }

  /** A form of the value that has the same text as any equal value has. */
  static String spelt(Part part, Column column, String value) {
    String form = comparable(part, column, value);
    if (column.type().is("numeric") && form.equals(value)) {
      return "rtrim((%s + 0.0)::text, '0')".formatted(value);
    }
    return column.type().is("interval") ? "justify_interval(" + value + ")" : form;
  }

  /**
   * A form of the value that can be compared. JSON goes by its content, not by its layout. Other
   * types may have no equality, or one that ignores case or goes by area, so they go by their text.
   */
  private static String comparable(Part part, Column column, String value) {
    ColumnType type = column.type();
    ColumnType element = type.element() == null ? type : type.element();
    // Streams widen a real in several ways.
    if ((type.is("float8") || type.is("numeric"))
        && part.sources().stream().anyMatch(each -> "real".equals(each.decoder().typeOf(column)))) {
      return "CASE WHEN abs(%s) BETWEEN 1e-45 AND 3.4028235e38 THEN %1$s::float8::real ELSE %1$s::float8 END"
          .formatted(value);
    }
    // Debezium keeps the instant, and not the offset.
    if (type.is("timetz")) {
      return "(" + value + " AT TIME ZONE 'UTC')";
    }
    if (element.builtIn() && EXACT.contains(element.name())) {
      return value;
    }
    if (element.is("json")) {
      return value + "::text::jsonb" + (type.element() == null ? "" : "[]");
    }
    return value + BYTEWISE;
  }
}
