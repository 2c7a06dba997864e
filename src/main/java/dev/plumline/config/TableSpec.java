package dev.plumline.config;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code tables}, as written. Empty lists and maps are settings left unset.
 *
 * @param name an SQL name, or a template of one such as {@code schema.*}
 * @param nulls the rule, with the format's default filled in
 * @param dateFormats patterns for single columns, tried before the source's
 * @param maintain whether a continuous job vacuums and analyses the table
 * @param evolve what the job may do to the table itself
 * @param createWith SQL that ends the statement that makes the table
 */
public record TableSpec(
    String name,
    @Nullable String from,
    Mode mode,
    List<String> key,
    List<String> orderBy,
    Nulls nulls,
    Map<String, String> deleteWhen,
    List<String> columns,
    Map<String, String> fields,
    Map<String, String> set,
    Map<String, String> dateFormats,
    UnknownFields unknownFields,
    boolean maintain,
    Set<Evolve> evolve,
    @Nullable String createWith,
    @Nullable ExportSpec export)
    implements Serializable {

  /** The {@code order-by} of a CDC stream that is ordered by its source's log. */
  public static final String LOG_POSITION = "log-position";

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
}
