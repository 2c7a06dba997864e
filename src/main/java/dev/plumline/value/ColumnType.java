package dev.plumline.value;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column's type, with any domain looked through.
 *
 * @param name the catalog's name for it, such as {@code int4}, {@code bpchar} or {@code _text}
 * @param builtIn whether it is PostgreSQL's own, so that the name can be trusted
 * @param sql its name in a cast, without length or precision, which a cast would enforce by cutting
 * @param declared the type as the table's author wrote it, for messages
 * @param modifier its length or precision as the catalog encodes it, or -1. An array's is its
 *     element's
 * @param element the type of an array's elements
 * @param labels an enum's values, in order
 */
public record ColumnType(
    String name,
    boolean builtIn,
    String sql,
    String declared,
    int modifier,
    @Nullable ColumnType element,
    List<String> labels)
    implements Serializable {

  private static final List<List<String>> WIDENINGS =
      List.of(
          List.of("int2", "int4", "int8", "numeric"),
          List.of("int2", "int4", "float8"),
          List.of("float4", "float8"),
          List.of("date", "timestamp"),
          List.of("bit", "varbit"),
          List.of("bpchar", "varchar", "text", "varchar"));

  /** Whether it is sure to take the stored values of the type that has this name. */
  public boolean takesValuesOf(String other) {
    return widens(other, name);
  }

  private static boolean widens(String from, String to) {
    if (from.startsWith("_") && to.startsWith("_")) {
      return widens(from.substring(1), to.substring(1));
    }
    return from.equals(to)
        || to.equals("text")
        || WIDENINGS.stream()
            .anyMatch(chain -> chain.contains(from) && chain.indexOf(from) < chain.lastIndexOf(to));
  }

  /** The digits after the point in a numeric that has a modifier. It may be negative. */
  public int scale() {
    return (((modifier - 4) & 0x7FF) ^ 0x400) - 0x400;
  }

  /** Whether the empty text is one of its values. */
  public boolean hasEmptyValue() {
    return switch (name) {
      case "text", "varchar", "bpchar", "name", "char", "bytea", "varbit" -> builtIn;
      case "xml", "tsvector", "tsquery", "int2vector", "oidvector", "refcursor" -> builtIn;
      case "citext", "hstore", "ltree" -> true;
      default -> labels.contains("");
    };
  }

  /** Whether it is one of the integer, decimal or floating-point types, or money. */
  public boolean isNumber() {
    return switch (name) {
      case "int2", "int4", "int8", "numeric", "money", "float4", "float8" -> true;
      default -> false;
    };
  }

  /** Whether it is this one of PostgreSQL's own types, by its name in the catalog. */
  public boolean is(String builtInName) {
    return builtIn && name.equals(builtInName);
  }

  /** The digits of a numeric that has a modifier. */
  public int precision() {
    return (modifier - 4) >> 16;
  }
}
