package dev.plumline.config;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code tables}, as written. Empty lists and maps are settings left unset.
 *
 * @param name an SQL name, or a template of one such as {@code schema.*}
 * @param nulls the rule, with the format's default filled in
 * @param markColumn null unless deletes are marked
 * @param dateFormats patterns for single columns, tried before the source's
 * @param maintain whether a continuous job vacuums and analyses the table
 * @param evolve what the job may do to the table itself
 * @param createWith SQL that ends the statement that makes the table
 * @param share its place among its table's entries, which only the plan's copy of the job knows
 */
public record TableSpec(
    String name,
    @Nullable String from,
    Mode mode,
    List<String> key,
    List<String> orderBy,
    Nulls nulls,
    Map<String, String> deleteWhen,
    StoredRows storedRows,
    OnDelete onDelete,
    @Nullable String markColumn,
    List<String> columns,
    Map<String, String> fields,
    Map<String, String> set,
    Map<String, String> dateFormats,
    UnknownFields unknownFields,
    boolean maintain,
    Set<Evolve> evolve,
    @Nullable String createWith,
    @Nullable ExportSpec export,
    Share share)
    implements Serializable {

  /** The {@code order-by} of a CDC stream that is ordered by its source's log. */
  public static final String LOG_POSITION = "log-position";

  /** The field that is a record's log position. */
  public static final String POSITION = "$position";

  /** A part of the source table's name, in {@code name} and {@code export.path}. */
  public static final Pattern PLACEHOLDER = Pattern.compile("\\{(database|schema|table|topic)}");

  /** Whether it stands for the tables of one schema, which it names. */
  public boolean wildcard() {
    return name.endsWith(".*") && !PLACEHOLDER.matcher(name).find();
  }

  /** Whether the record chooses the table, as it also does under a wildcard. */
  public boolean template() {
    return name.endsWith(".*") || name.equals("*") || PLACEHOLDER.matcher(name).find();
  }

  public boolean creates() {
    return evolve.contains(Evolve.CREATE);
  }

  /** Whether its tables hold their source's rows, and not its changes. */
  public boolean mirrors() {
    return mode == Mode.MERGE || mode == Mode.KEYLESS;
  }

  /** Whether the job may run DDL for it. */
  public boolean alters() {
    return creates() || evolve.contains(Evolve.ADD) || evolve.contains(Evolve.WIDEN);
  }

  /** The field that fills a column, as far as the entry tells. */
  public String fieldOf(String column) {
    return fields.getOrDefault(column, column);
  }

  /** The reverse of {@link #fieldOf}. */
  public String columnOf(String field) {
    return fields.keySet().stream()
        .filter(column -> field.equalsIgnoreCase(fields.get(column)))
        .findFirst()
        .orElse(field);
  }

  /** Whether the job cannot go on without its table. */
  public boolean requiresTable() {
    return !template() && !creates();
  }

  /** Whether its table can have other entries. */
  public boolean mayShare() {
    return mode == Mode.MERGE && !template() && !columns.isEmpty();
  }

  /** The columns that it names to write: in {@code columns}, in {@code set}, and as its mark. */
  public List<String> writtenColumns() {
    return Stream.of(columns.stream(), set.keySet().stream(), Stream.ofNullable(markColumn))
        .flatMap(names -> names)
        .toList();
  }

  /** What to say of a table with an entry that {@link #mayShare} does not hold for. */
  public static String namedTwice(String table) {
    return "the table %s is named twice, and its entries overlap; keep one, or give each mode: merge, a plain name and columns of its own"
        .formatted(table);
  }

  public TableSpec with(Share other) {
    return new TableSpec(
        name,
        from,
        mode,
        key,
        orderBy,
        nulls,
        deleteWhen,
        storedRows,
        onDelete,
        markColumn,
        columns,
        fields,
        set,
        dateFormats,
        unknownFields,
        maintain,
        evolve,
        createWith,
        export,
        other);
  }

  /**
   * An entry's place among those of its table.
   *
   * @param number tells it from the others, in this run and in later ones
   * @param others the table's other entries
   */
  public record Share(int number, List<TableSpec> others) implements Serializable {
    public static final Share ALONE = new Share(0, List.of());

    public boolean withOthers() {
      return !others.isEmpty();
    }

    /** What follows the table's id in the name of a feed. */
    public String suffix() {
      return number == 0 ? "" : "#" + (number + 1);
    }

    /** The table's id in the name of a feed. */
    public static String tableOf(String feed) {
      return feed.replaceFirst("#\\d+$", "");
    }
  }

  /** What a row counts as that the table already holds. */
  public enum StoredRows {
    OVERWRITE,
    COMPARE,
    KEEP
  }

  /** What a delete does. */
  public enum OnDelete {
    REMOVE,
    MARK,
    CLEAR,
    IGNORE;

    /** Whether a delete is an update. */
    public boolean soft() {
      return this == MARK || this == CLEAR;
    }
  }

  /** How rows reach the table. */
  public enum Mode {
    MERGE,
    KEYLESS,
    COPY,
    INSERT,
    EXPORT
  }

  /** A change that a job may make to a table. */
  public enum Evolve {
    CREATE,
    ADD,
    WIDEN,
    TRUNCATE
  }

  /** What a null in a record does. */
  public enum Nulls {
    SKIP,
    OVERWRITE
  }

  /** What a field with no column does. */
  public enum UnknownFields {
    WARN,
    IGNORE,
    REJECT,
    FAIL
  }

  public boolean byLogPosition() {
    return orderBy.contains(LOG_POSITION);
  }
}
