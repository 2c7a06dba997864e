package dev.plumline.schema;

import static java.util.stream.Collectors.joining;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a record comes from: its topic or file, and as much of a table's name as it gives. */
public record SourceTable(
    String topic, @Nullable String database, @Nullable String schema, @Nullable String table) {
  private static final int LONGEST_NAME = 400;

  /** Its fullest name, as {@code from} matches it. */
  public String name() {
    return table == null
        ? topic
        : Stream.of(database, schema, table).filter(Objects::nonNull).collect(joining("."));
  }

  /** Its name for people, cut where no real name would reach. */
  public String shown() {
    String name = name();
    return name.codePointCount(0, name.length()) <= LONGEST_NAME
        ? name
        : name.substring(0, name.offsetByCodePoints(0, LONGEST_NAME)) + "…";
  }
}
