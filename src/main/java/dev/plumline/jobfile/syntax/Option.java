package dev.plumline.jobfile.syntax;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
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
  /** One with no default. */
  public static <T> Option<T> of(String path, Function<ConfigNode, T> type) {
    return new Option<>(path, type, null, false);
  }

  public static <T> Option<T> of(String path, Function<ConfigNode, T> type, String fallback) {
    return new Option<>(path, type, fallback, false);
  }

  /** One for which an unquoted {@code null} is that word. */
  public static <T> Option<T> verbatim(
      String path, Function<ConfigNode, T> type, @Nullable String fallback) {
    return new Option<>(path, type, fallback, true);
  }

  /** A list of texts that are not blank. */
  public static Option<List<String>> words(String path) {
    return of(path, SettingTypes.listOf(SettingTypes::word));
  }

  /** The options that are constants of a class, in the order in which it declares them. */
  public static List<Option<?>> declaredIn(Class<?> owner) {
    List<Option<?>> options = new ArrayList<>();
    for (Field field : owner.getDeclaredFields()) {
      if (field.getType() == Option.class) {
        try {
          field.setAccessible(true);
          options.add((Option<?>) requireNonNull(field.get(null), field.getName()));
        } catch (IllegalAccessException e) {
          throw new LinkageError("Cannot read " + field, e);
        }
      }
    }
    return List.copyOf(options);
  }

  public String key() {
    return keyOf(path);
  }

  static String keyOf(String path) {
    return path.substring(path.lastIndexOf('.') + 1);
  }
}
