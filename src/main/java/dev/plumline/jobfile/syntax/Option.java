package dev.plumline.jobfile.syntax;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One setting of the job file.
 *
 * @param path its full name, such as {@code source.csv.header}
 * @param fallback its default, as a user would write it
 * @param nullIsText whether an unquoted {@code null} is that word, rather than no value
 */
public record Option<T>(
    String path, Function<ConfigNode, T> type, @Nullable String fallback, boolean nullIsText) {
  public String key() {
    return keyOf(path);
  }

  static String keyOf(String path) {
    return path.substring(path.lastIndexOf('.') + 1);
  }
}
