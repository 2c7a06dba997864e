package dev.plumline.jobfile.syntax;

import dev.plumline.config.SetupErrors;
import dev.plumline.config.SetupException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A map of settings whose keys are all known. */
public final class Section {
  private static final String NO_SETTING =
      "holds something that is no setting; put a space after each colon, and a value with a comma in quotes";

  private final ConfigNode node;
  private final Map<String, ConfigNode> entries;

  private final List<Option<?>> options;

  private Section(ConfigNode node, String path, List<Option<?>> options) {
    this.options = options;
    if (!node.isNull()) {
      refuseUnknown(node, keysUnder(path));
    }
    this.node = node;
    this.entries = node.isNull() ? Map.of() : node.entries();
  }

  /** The top of a file that may hold these options. */
  public static Section root(ConfigNode node, List<Option<?>> options) {
    return new Section(node, "", options);
  }

  private List<String> keysUnder(String path) {
    String prefix = path.isEmpty() ? "" : path + ".";
    return options.stream()
        .map(Option::path)
        .filter(other -> other.startsWith(prefix))
        .map(other -> other.substring(prefix.length()).split("\\.", 2)[0])
        .distinct()
        .toList();
  }

  /** Refuses any key that is not among the known ones, and suggests the nearest. */
  public static void refuseUnknown(ConfigNode map, Collection<String> known) {
    SetupErrors errors = new SetupErrors();
    for (var entry : map.entries().entrySet()) {
      if (!known.contains(entry.getKey())) {
        SetupException error = unknown(map, entry.getKey(), entry.getValue(), known);
        errors.add(error);
        if (String.valueOf(error.getMessage()).endsWith(NO_SETTING)) {
          // The keys after it may be more of the same password.
          break;
        }
      }
    }
    errors.throwIfAny();
  }

  public ConfigNode node() {
    return node;
  }

  /** The key's value, unless it is absent or null. */
  public Optional<ConfigNode> find(String key) {
    return Optional.ofNullable(entries.get(key)).filter(value -> !value.isNull());
  }

  public ConfigNode need(String key) {
    return find(key).orElseThrow(() -> missing(key));
  }

  /** The key's value, or a null that stands in its place. */
  ConfigNode child(String key) {
    return entries.getOrDefault(
        key, new ConfigNode.Scalar(node.place().key(key, node.place().line()), "", true));
  }

  /** A section within this one, which is empty if it was left out. */
  public Section section(String path) {
    return section(child(Option.keyOf(path)), path);
  }

  /**
   * A value within this section that holds the options under a path, such as {@code source.csv}.
   */
  public Section section(ConfigNode value, String path) {
    return new Section(value, path, options);
  }

  public boolean has(Option<?> option) {
    ConfigNode value = child(option.key());
    return !value.isNull() || (option.nullIsText() && !value.written().isEmpty());
  }

  public <T> Optional<T> find(Option<T> option) {
    if (has(option)) {
      return Optional.of(option.type().apply(child(option.key())));
    }
    return Optional.ofNullable(option.fallback())
        .map(text -> option.type().apply(new ConfigNode.Scalar(node.place(), text, false)));
  }

  /** The option's value or its default. One with neither is an error. */
  public <T> T get(Option<T> option) {
    return find(option).orElseThrow(() -> missing(option.key()));
  }

  public <T> List<T> list(Option<List<T>> option) {
    return find(option).orElse(List.of());
  }

  /** A list that must be given, and not empty. */
  public <T> List<T> atLeastOne(Option<List<T>> option) {
    List<T> values = get(option);
    if (values.isEmpty()) {
      throw error(option, "is an empty list; give at least one");
    }
    return values;
  }

  public void requireOneOf(Option<?> first, Option<?> second) {
    if (has(first) == has(second)) {
      throw node.error(
          "needs either %s or %s%s"
              .formatted(first.key(), second.key(), has(first) ? ", not both" : ""));
    }
  }

  public <T> @Nullable T orNull(Option<T> option) {
    return find(option).orElse(null);
  }

  public <T> Map<String, T> map(Option<Map<String, T>> option) {
    return find(option).orElse(Map.of());
  }

  /** Refuses options that would have no effect. */
  public void refuse(String reason, Option<?>... options) {
    for (Option<?> option : options) {
      if (has(option)) {
        throw error(option, reason + "; remove it");
      }
    }
  }

  public SetupException error(Option<?> option, String problem) {
    return child(option.key()).error(problem);
  }

  private SetupException missing(String key) {
    return child(key).error("is missing; add it");
  }

  private static SetupException unknown(
      ConfigNode node, String key, ConfigNode value, Collection<String> known) {
    String nearest =
        known.stream().min(Comparator.comparingInt(other -> distance(key, other))).orElse("");
    boolean near = distance(key, nearest) <= Math.max(2, key.length() / 3);
    boolean plain = key.matches("[\\w.-]+") || distance(key, nearest) == 1;
    if (!plain || (value.isNull() && !near)) {
      // Such a key is often the rest of an unquoted value, which may be a password.
      return node.place().errorAt(value.place().line(), NO_SETTING);
    }
    String others =
        "the nearest is " + nearest + ", and the known ones are " + String.join(", ", known);
    return value.error("unknown setting; " + (near ? "did you mean " + nearest + "?" : others));
  }

  /** The number of edits between two words, ignoring case. */
  private static int distance(String from, String to) {
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < to.length(); j++) {
        int replaced = diagonal + (from.regionMatches(true, i, to, j, 1) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
      }
    }
    return row[to.length()];
  }
}
