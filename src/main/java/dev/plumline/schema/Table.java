package dev.plumline.schema;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Sql;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A table in the target.
 *
 * @param indexes its valid btree indexes over plain columns and all rows
 * @param parents the tables that its foreign keys refer to, by {@link #id}
 * @param owned whether the role owns it, and so may vacuum it
 */
public record Table(
    String schema,
    String name,
    Storage storage,
    List<Column> columns,
    List<Index> indexes,
    List<String> parents,
    boolean owned,
    Distribution distribution,
    List<String> partitionColumns)
    implements Serializable {
  private static final Pattern PLAIN = Pattern.compile("[a-z_][a-z0-9_]*");

  /** How rows are kept. */
  public enum Storage {
    HEAP,
    APPEND_OPTIMIZED_ROW,
    APPEND_OPTIMIZED_COLUMN,
    VIEW,
    FOREIGN,
    QUERY
  }

  /** An index. */
  public record Index(List<String> columns, boolean unique, boolean primary)
      implements Serializable {}

  /** How Greenplum spreads rows over segments. Hashed columns come with their operator classes. */
  public record Distribution(Kind kind, List<String> columns, List<String> operatorClasses)
      implements Serializable {
    public static final Distribution NONE = new Distribution(Kind.NONE, List.of(), List.of());

    /** The policy. PostgreSQL has none. */
    public enum Kind {
      NONE,
      HASH,
      RANDOM,
      REPLICATED
    }
  }

  /** The result of a source's query, which an export takes in place of a table. */
  static Table ofQuery(String name, List<Column> columns) {
    List<String> none = List.of();
    return new Table(
        "query", name, Storage.QUERY, columns, List.of(), none, false, Distribution.NONE, none);
  }

  /**
   * The name that people, the work schema and savepoints know it by: qualified, and quoted only
   * where it must be.
   */
  public String id() {
    return storage == Storage.QUERY ? name : id(schema, name);
  }

  static String id(String schema, String name) {
    return Stream.of(schema, name)
        .map(part -> PLAIN.matcher(part).matches() ? part : Sql.identifier(part))
        .collect(joining("."));
  }

  public String sql() {
    return Sql.qualified(schema, name);
  }

  /** Whether it holds its rows itself, and so can be locked and vacuumed. */
  public boolean stored() {
    return storage != Storage.VIEW && storage != Storage.FOREIGN && storage != Storage.QUERY;
  }

  public Optional<Column> column(String columnName) {
    return columns.stream().filter(column -> column.name().equals(columnName)).findFirst();
  }
}
