package dev.plumline.schema;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a record comes from: its topic or file, and as much of a table's name as it gives. */
public record SourceTable(
    String topic, @Nullable String database, @Nullable String schema, @Nullable String table)
    implements Serializable {
  private static final int LONGEST_NAME = 400;

  /** Its fullest name, as {@code from} matches it. */
  public String name() {
    return table == null
        ? topic
        : Stream.of(database, schema, table).filter(Objects::nonNull).collect(joining("."));
  }

  /** The names that {@code from} may match. A file's counts only if the record names no table. */
  Stream<String> names(boolean files) {
    if (table == null) {
      return Stream.of(topic);
    }
    return Stream.of(
            table,
            database == null ? null : database + "." + table,
            schema == null ? null : schema + "." + table,
            name(),
            files ? null : topic)
        .filter(Objects::nonNull);
  }

  /** MySQL has no schemas, so there its database stands for one. */
  public @Nullable String schemaOrDatabase() {
    return schema != null ? schema : database;
  }

  /** What fills one of {@code TableSpec.PLACEHOLDER}; empty if the record does not say. */
  public String valueOf(String placeholder, boolean files) {
    String value =
        switch (placeholder) {
          case "database" -> database != null ? database : schema;
          case "schema" -> schemaOrDatabase();
          case "table" -> table != null ? table : files ? topic.split("(?<=.)\\.", 2)[0] : topic;
          default -> topic;
        };
    return Objects.requireNonNullElse(value, "");
  }

  /** Its name for people, cut where no real name would reach. */
  public String shown() {
    String name = name();
    return name.codePointCount(0, name.length()) <= LONGEST_NAME
        ? name
        : name.substring(0, name.offsetByCodePoints(0, LONGEST_NAME)) + "…";
  }
}
