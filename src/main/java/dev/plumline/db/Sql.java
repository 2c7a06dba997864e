package dev.plumline.db;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Collectors;

/** Puts names and values into SQL text, so that they stay names and values. */
public final class Sql {
  private Sql() {}

  public static String identifier(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  public static String qualified(String schema, String name) {
    return identifier(schema) + '.' + identifier(name);
  }

  /** The text of an array of these items. */
  public static String array(List<String> items) {
    return items.stream()
        .map(item -> '"' + item.replace("\\", "\\\\").replace("\"", "\\\"") + '"')
        .collect(Collectors.joining(",", "{", "}"));
  }

  /** A string constant that reads the same whatever {@code standard_conforming_strings} says. */
  public static String literal(String text) {
    String quoted = "'" + text.replace("'", "''") + "'";
    return text.contains("\\") ? "E" + quoted.replace("\\", "\\\\") : quoted;
  }

  /** What follows TIME ZONE. As a zone's name, an offset would be read with the opposite sign. */
  public static String zone(ZoneId zone) {
    return zone.normalized() instanceof ZoneOffset offset
        ? "INTERVAL '" + offset.getTotalSeconds() + " seconds'"
        : literal(zone.getId());
  }
}
