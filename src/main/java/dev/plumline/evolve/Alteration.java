package dev.plumline.evolve;

import java.util.List;
import java.util.Map;

/**
 * One change to a table, which is done whole or not at all.
 *
 * @param field the field or JSON Pointer whose values need it; empty if it makes the table
 * @param made the columns that it makes, each with the field that it is for
 */
public record Alteration(
    Kind kind, String field, List<String> statements, Map<String, String> made) {
  /** What it does. */
  public enum Kind {
    CREATE,
    ADD,
    WIDEN,
    DROP_NOT_NULL
  }
}
