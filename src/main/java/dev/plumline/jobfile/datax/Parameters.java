package dev.plumline.jobfile.datax;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.SetupException;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.Section;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A map in a DataX or go-etl file. Each key must be accounted for: {@link #close} refuses those
 * that nothing asked about. Job generators leave {@code ""} and {@code []} behind, which count as
 * unset.
 */
final class Parameters {
  private final ConfigNode node;
  private final Translation translation;
  private final Set<String> known = new LinkedHashSet<>();

  Parameters(ConfigNode node, Translation translation) {
    this.node = node;
    this.translation = translation;
  }

  ConfigNode node() {
    return node;
  }

  /** The value, even if it is the empty text. */
  Optional<ConfigNode> verbatim(String key) {
    known.add(key);
    return Optional.ofNullable(node.entries().get(key)).filter(value -> !value.isNull());
  }

  /** The value of a setting that goes by any of these keys. */
  Optional<ConfigNode> find(String... keys) {
    List<ConfigNode> found =
        Stream.of(keys)
            .flatMap(key -> verbatim(key).stream())
            .filter(value -> !empty(value))
            .toList();
    if (found.size() > 1) {
      throw found.get(1).repeats(found.get(0));
    }
    return found.stream().findFirst();
  }

  ConfigNode need(String key) {
    String near =
        node.entries().keySet().stream()
            .filter(other -> !other.equals(key) && other.equalsIgnoreCase(key))
            .map(other -> ", spelt so and not " + other)
            .collect(joining());
    return find(key).orElseThrow(() -> node.error("needs " + key + near));
  }

  /** The URL or URLs of a connection, which may also have a name in Alibaba's cloud. */
  ConfigNode jdbcUrl() {
    if (find("jdbcUrl").isEmpty()) {
      String advice = "only Alibaba's control plane can look it up, so add jdbcUrl";
      refuse(advice, "instanceName", "datasource");
    }
    withoutEffect("jdbcUrl wins over it", "instanceName", "datasource");
    return need("jdbcUrl");
  }

  /** The items of a list, without the empty ones. */
  List<ConfigNode> list(String... keys) {
    return find(keys).stream()
        .flatMap(value -> value.items().stream())
        .filter(item -> !empty(item))
        .toList();
  }

  void copy(String key, Option<?> option) {
    find(key).ifPresent(value -> translation.put(option, value));
  }

  /** The same, with the text that {@code convert} makes of the value. */
  void copy(String key, Option<?> option, Function<ConfigNode, String> convert) {
    find(key).ifPresent(value -> translation.put(option, value, convert.apply(value)));
  }

  /** Reads the map under a key, if there is one, and closes it. */
  void within(String key, Consumer<Parameters> reader) {
    find(key).ifPresent(value -> read(value, reader));
  }

  /** Another map of the same file, which the caller must close. */
  Parameters open(ConfigNode map) {
    return new Parameters(map, translation);
  }

  void read(ConfigNode map, Consumer<Parameters> reader) {
    Parameters parameters = open(map);
    reader.accept(parameters);
    parameters.close();
  }

  /** Accepts keys that cannot change what is loaded, and says so in the translation. */
  void withoutEffect(String reason, String... keys) {
    for (String key : keys) {
      find(key).ifPresent(value -> translation.note(value, "has no effect: " + reason));
    }
  }

  /** Refuses keys that ask for anything: that are set, and are not false, 0 or -1. */
  void refuse(String advice, String... keys) {
    for (String key : keys) {
      Optional<ConfigNode> value = find(key);
      if (value.isPresent()
          && !(value.get() instanceof ConfigNode.Scalar
              && value.get().text().matches("false|0|-1"))) {
        throw cannotHonour(value.get(), advice);
      }
    }
  }

  static SetupException cannotHonour(ConfigNode setting, String advice) {
    return setting.error("cannot be honoured; " + advice);
  }

  void close() {
    Section.refuseUnknown(node, known);
  }

  private static boolean empty(ConfigNode value) {
    if (value instanceof ConfigNode.Scalar) {
      return value.text().isEmpty();
    }
    return value instanceof ConfigNode.Mapping
        ? value.entries().isEmpty()
        : value.items().isEmpty();
  }
}
