package dev.plumline.schema;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/**
 * A table in the target.
 *
 * @param indexes its valid btree indexes over plain columns and all rows
 * @param parents the tables that its foreign keys refer to, by {@link #id}
 * @param owned whether the role owns it, and so may vacuum it
 * @param fingerprint changes with any DDL that matters to the job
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
    List<String> partitionColumns,
    String fingerprint)
    implements Serializable {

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
        "query", name, Storage.QUERY, columns, List.of(), none, false, Distribution.NONE, none, "");
  }

  public TableName qualified() {
    return new TableName(schema, name);
  }

  /** As {@link TableName#id}. */
  public String id() {
    return storage == Storage.QUERY ? name : qualified().id();
  }

  public String sql() {
    return qualified().sql();
  }

  /**
   * The same with the labels that its enums had earlier. Versions hold a label's place, so those
   * must not move within a run. The database judges a label that the job does not know.
   */
  Table withLabelsOf(Table earlier) {
    List<Column> kept =
        columns.stream()
            .map(
                now ->
                    earlier
                        .column(now.name())
                        .filter(
                            was ->
                                !was.type().labels().isEmpty()
                                    && was.type().sql().equals(now.type().sql()))
                        .map(
                            was ->
                                new Column(now.name(), was.type(), now.defaultSql(), now.filling()))
                        .orElse(now))
            .toList();
    return new Table(
        schema,
        name,
        storage,
        kept,
        indexes,
        parents,
        owned,
        distribution,
        partitionColumns,
        fingerprint);
  }

  /** Whether it holds its rows itself, and so can be locked and vacuumed. */
  public boolean stored() {
    return storage != Storage.VIEW && storage != Storage.FOREIGN && storage != Storage.QUERY;
  }

  public Optional<Column> column(String columnName) {
    return columns.stream().filter(column -> column.name().equals(columnName)).findFirst();
  }
}
