package dev.plumline.config;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where records come from, and how they are written.
 *
 * @param format its word in the job file. A query's rows count as {@code csv}: flat, and all text
 * @param cdc whether a record names its source table, and may be an update or a delete
 * @param namesKeys whether a message may name the fields of its key
 * @param registry where the schemas of Avro messages are
 */
public record SourceSpec(
    Input input,
    String format,
    boolean cdc,
    boolean namesKeys,
    ZoneId timeZone,
    List<String> dateFormats,
    Csv csv,
    Debezium debezium,
    @Nullable Login registry)
    implements Serializable {

  /** The place that is read, with the traits that packages before the sources need. */
  public interface Input extends Serializable {
    /** Whether all records of a topic have one order. It may ask the source. */
    default boolean keepsOrder(String topic) {
      return true;
    }

    /** The job file's word for it. */
    String type();

    /** Whether it ends by itself, which makes the run one transaction. */
    boolean bounded();

    /** Whether a record's topic is the name of its file. */
    default boolean readsFiles() {
      return false;
    }

    /** The files, directories and globs that it reads. */
    default List<String> paths() {
      return List.of();
    }

    /** Whether its records are the rows of a query: flat, all text, and with no topic. */
    default boolean isQuery() {
      return false;
    }

    /** Whether a query's columns go to the table's {@code columns} in order, not by name. */
    default boolean positional() {
      return false;
    }

    /** The session's zone, if the rows come from MySQL or MariaDB. */
    default @Nullable SessionZone mysqlZone() {
      return null;
    }

    /** Its login, whose password is to be hidden. */
    default @Nullable Login login() {
      return null;
    }

    /** Its client's options, of which the sensitive ones are to be hidden. */
    default Map<String, Secret> properties() {
      return Map.of();
    }
  }

  /** The zone of a MySQL session. */
  public enum SessionZone {
    UTC,
    SERVER
  }

  /**
   * The CSV dialect.
   *
   * @param delimiter null to find it from the header
   * @param quote one character, or empty for none; null for the usual one
   * @param escape one character, or null if a quote is doubled
   * @param skipRows rows passed over at the start of each file
   * @param pick without a header, the field (from 0) that feeds each of the table's {@code
   *     columns}; empty takes them in order
   */
  public record Csv(
      @Nullable String delimiter,
      @Nullable String quote,
      @Nullable String escape,
      boolean header,
      String nullText,
      boolean decimalComma,
      int skipRows,
      List<Integer> pick)
      implements Serializable {}

  /** The connector's settings that its messages do not show. Each is null if it is not given. */
  public record Debezium(@Nullable Decimals decimals, @Nullable Binary binary)
      implements Serializable {}

  /** How Debezium writes bytes: its {@code binary.handling.mode}. */
  public enum Binary {
    BASE64,
    BASE64_URL_SAFE,
    HEX
  }

  /** What a string for a numeric column is, in Debezium messages without a schema. */
  public enum Decimals {
    BASE64,
    TEXT
  }
}
