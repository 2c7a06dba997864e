package dev.plumline.schema;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a description says of a source table.
 *
 * @param fields in the source's order
 * @param key the names of its key's fields. Empty if it has none, and in a message's description,
 *     since a message names its key apart
 */
public record SourceShape(Origin origin, List<Field> fields, List<String> key) {
  /** Where a description comes from, the best first. */
  public enum Origin {
    /** The catalog as it is today, which may be newer than a message. */
    UPSTREAM,
    MESSAGE,
    VALUES
  }

  /**
   * One column of the source.
   *
   * @param name as the source spells it
   * @param type the PostgreSQL type that it becomes, as {@code format_type} writes it; null if that
   *     is not known. It is never a message's own text, so SQL may hold it
   * @param nullable whether the description says that it takes nulls. Canal's does not say
   */
  public record Field(String name, @Nullable String type, boolean nullable) {}

  /** The description that a message gives of its rows. */
  public static SourceShape ofMessage(List<Field> fields) {
    return new SourceShape(Origin.MESSAGE, List.copyOf(fields), List.of());
  }
}
