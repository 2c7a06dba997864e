package dev.plumline.change;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code retry} wrote of a rejected record.
 *
 * @param key its values, as {@link NamedCells}
 * @param values those of the other columns
 */
public record LoadedRow(
    boolean delete, Map<String, @Nullable String> key, Map<String, @Nullable String> values) {
  public static final StoredJson<LoadedRow> FORMAT =
      new StoredJson<>("A retried row", LoadedRow.class);
}
