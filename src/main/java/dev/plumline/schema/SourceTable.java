package dev.plumline.schema;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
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

  /** Another table beside this one. Debezium's topic ends in its table's name. */
  SourceTable sibling(String name) {
    String tail = "." + table;
    String its =
        topic.endsWith(tail) ? topic.substring(0, topic.length() - tail.length()) + "." + name : "";
    return new SourceTable(its, database, schema, name);
  }

  /**
   * Whether a {@code from} that takes this table may take the one of another {@link #name} too.
   * That one's topic is taken to be this one's, unless it is a {@link #sibling}.
   */
  public boolean mayShare(@Nullable String from, String other) {
    if (from == null) {
      return true;
    }
    Predicate<String> matches = Pattern.compile(from).asMatchPredicate();
    String[] parts = other.split("\\.", 3);
    SourceTable its =
        new SourceTable(
            "",
            parts.length > 1 ? parts[0] : null,
            parts.length > 2 ? parts[1] : null,
            parts[parts.length - 1]);
    SourceTable sibling = sibling(parts[parts.length - 1]);
    boolean beside = sibling.name().equals(other) && !sibling.topic.isEmpty();
    return matches.test(beside ? sibling.topic : topic) || its.names(true).anyMatch(matches);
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
