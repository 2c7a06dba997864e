package dev.plumline.ledger;

import dev.plumline.db.Sql;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.value.ColumnType;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntFunction;

/**
 * SQL for a key as one text, which is the same for keys that are equal. Markers go by it, since a
 * bounded run stages no stored form of its keys.
 */
public final class KeyText {
  private KeyText() {}

  /** Of values in their stored forms. {@code value} gives each, by its place in the key. */
  public static String ofStored(Plan plan, Target target, IntFunction<String> value) {
    List<Column> key = target.keyColumns();
    return of(
        target,
        place -> {
          ColumnType type = key.get(place).type();
          String staged = type.name().equals("money") ? "numeric" : type.sql();
          return value.apply(place)
              + (plan.converter(key.get(place)).checked() ? "::" + staged : "");
        },
        place -> key.get(place).type().name());
  }

  /** Of staged values, each with the catalog's name for the type that it was staged by. */
  public static String of(Target target, IntFunction<String> value, IntFunction<String> type) {
    StringJoiner parts = new StringJoiner(", ", "ARRAY[", "]::text");
    parts.add(Sql.literal(String.join(",", target.keyNames())));
    for (int place = 0; place < target.key().size(); place++) {
      parts.add(canonical(type.apply(place)).formatted(value.apply(place)));
    }
    return parts.toString();
  }

  private static String canonical(String type) {
    return switch (type) {
      case "numeric", "money" -> "regexp_replace(%s::text, '[.]0*$|([.][0-9]*[1-9])0*$', E'\\\\1')";
      case "float4", "float8" -> "regexp_replace(%s::" + type + "::text, '^-0$', '0')";
      case "citext" -> "lower(%s::text)";
      case "bpchar" -> "rtrim(%s::text)";
      case "interval" -> "justify_interval(%s::interval)::text";
      case "timestamptz" -> "(%s::timestamptz AT TIME ZONE 'UTC')::text";
      default -> "%s::text";
    };
  }
}
