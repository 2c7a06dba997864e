package dev.plumline.config;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code tables}, as written. Empty lists and maps are settings left unset.
 *
 * @param name an SQL name, or {@code schema.*}
 * @param nulls the rule, with the format's default filled in
 * @param dateFormats patterns for single columns, tried before the source's
 * @param maintain whether a continuous job vacuums and analyses the table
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
    @Nullable ExportSpec export)
    implements Serializable {

  /** The {@code order-by} of a CDC stream that is ordered by its source's log. */
  public static final String LOG_POSITION = "log-position";

  /** Whether it stands for the tables of a schema. */
  public boolean wildcard() {
    return name.endsWith(".*");
  }

  /** How rows reach the table. */
  public enum Mode {
    MERGE,
    COPY,
    INSERT,
    EXPORT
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
