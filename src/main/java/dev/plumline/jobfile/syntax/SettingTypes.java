package dev.plumline.jobfile.syntax;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.DatePattern;
import dev.plumline.config.Secret;
import dev.plumline.config.Variables;
import java.nio.charset.Charset;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.util.TimeUtils;

/** The types of settings. Each reads a node, or says what it should have been. */
public final class SettingTypes {
  private SettingTypes() {}

  /** Text that is not blank. */
  public static String word(ConfigNode node) {
    String text = node.text();
    if (text.isBlank()) {
      throw node.error("is empty; give it a value");
    }
    return text;
  }

  /** A value whose references must resolve now, but are kept. */
  public static Secret secret(ConfigNode node) {
    String text = node.text();
    return Variables.hasReferences(node.template())
        ? new Secret(node.template(), true)
        : Secret.literal(text);
  }

  public static Secret url(ConfigNode node) {
    word(node);
    return secret(node);
  }

  public static boolean bool(ConfigNode node) {
    return switch (node.text().toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw node.isNot("true or false");
    };
  }

  public static long whole(ConfigNode node, long min, long max) {
    String text = node.text().strip().replace("_", "");
    if (!text.matches("-?\\d{1,18}") || Long.parseLong(text) < min || Long.parseLong(text) > max) {
      throw node.isNot(
          "a whole number from " + min + (max == Long.MAX_VALUE ? " up" : " to " + max));
    }
    return Long.parseLong(text);
  }

  public static Function<ConfigNode, Integer> atLeast(int min) {
    return node -> (int) whole(node, min, Integer.MAX_VALUE);
  }

  public static double fraction(ConfigNode node) {
    String text = node.text().strip();
    if (!text.matches("\\d*\\.?\\d+([eE]-?\\d+)?") || Double.parseDouble(text) > 1) {
      throw node.isNot("a fraction from 0 to 1, such as 0.02");
    }
    return Double.parseDouble(text);
  }

  public static Duration duration(ConfigNode node, long minMillis) {
    String expected =
        "a duration of at least %sms, written as a whole number and a unit: ms, s, m, h or d"
            .formatted(minMillis);
    String text = node.text().strip();
    try {
      Duration duration = TimeUtils.parseDuration(text);
      if (duration.toMillis() < minMillis || text.matches("0*[1-9]\\d*")) {
        throw node.isNot(expected);
      }
      if (duration.toDays() > 36_500) {
        throw node.isNot("within 100 years");
      }
      return duration;
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw node.isNot(expected);
    }
  }

  public static long size(ConfigNode node) {
    String expected = "a size above 0, written as a whole number and a unit: b, kb, mb, gb or tb";
    try {
      long bytes = MemorySize.parseBytes(node.text());
      if (bytes == 0) {
        throw node.isNot(expected);
      }
      return bytes;
    } catch (IllegalArgumentException e) {
      throw node.isNot(expected);
    }
  }

  public static ZoneId zone(ConfigNode node) {
    try {
      return ZoneId.of(node.text());
    } catch (DateTimeException e) {
      throw node.isNot("a time zone, such as UTC, Europe/Oslo or +08:00");
    }
  }

  public static String encoding(ConfigNode node) {
    try {
      return Charset.forName(node.text()).name();
    } catch (IllegalArgumentException e) {
      throw node.isNot("an encoding that Java knows, such as UTF-8, UTF-16, GBK or windows-1252");
    }
  }

  public static String regex(ConfigNode node) {
    try {
      return Pattern.compile(word(node)).pattern();
    } catch (PatternSyntaxException e) {
      throw node.isNot(
          "a regular expression (" + e.getDescription() + "); any text is .* and a dot is \\.");
    }
  }

  public static String datePattern(ConfigNode node) {
    DatePattern pattern = new DatePattern(word(node));
    if (pattern.text().length() > 1000) {
      throw node.error("is too long for a date pattern; keep it to 1,000 characters");
    }
    try {
      pattern.appendTo(new DateTimeFormatterBuilder());
    } catch (IllegalArgumentException | ClassCastException e) {
      // The second is Java's answer to a padded number that another follows, as in ppHmm.
      throw node.isNot(
          "a date pattern, such as dd/MM/yyyy HH:mm:ss; put other letters in single quotes");
    }
    List<String> fixes = pattern.fixes();
    if (!fixes.isEmpty()) {
      throw node.isNot(
          "a pattern that can read a date or time; write " + String.join(", and ", fixes));
    }
    return pattern.text();
  }

  public static String delimiter(ConfigNode node) {
    String text = node.text().replace("\\t", "\t");
    if (text.isEmpty() || text.matches("(?s).*[\"\r\n].*")) {
      throw node.isNot("a delimiter, which cannot be empty or hold a quote or a line break");
    }
    return text;
  }

  /** An enum's constant, spelt in lower case with hyphens. */
  public static <E extends Enum<E>> Function<ConfigNode, E> choice(Class<E> type) {
    Map<String, E> choices = new LinkedHashMap<>();
    for (E constant : type.getEnumConstants()) {
      choices.put(constant.name().toLowerCase(Locale.ROOT).replace('_', '-'), constant);
    }
    return node -> oneOf(node, choices);
  }

  public static <T> T oneOf(ConfigNode node, Map<String, T> choices) {
    T choice = choices.get(node.text().toLowerCase(Locale.ROOT));
    if (choice == null) {
      throw node.isNot("one of " + String.join(", ", choices.keySet()));
    }
    return choice;
  }

  public static <T> Function<ConfigNode, List<T>> listOf(Function<ConfigNode, T> type) {
    return node -> node.items().stream().map(type).toList();
  }

  public static <T> Function<ConfigNode, Map<String, T>> mapOf(Function<ConfigNode, T> type) {
    return node -> {
      Map<String, T> values = new LinkedHashMap<>();
      node.entries().forEach((key, value) -> values.put(key, type.apply(given(node, value))));
      return Collections.unmodifiableMap(values);
    };
  }

  /** Another program's options. Nested maps become dotted keys, and a list's items are joined. */
  public static Function<ConfigNode, Map<String, Secret>> properties(String listSeparator) {
    return node -> {
      Map<String, ConfigNode> flat = new LinkedHashMap<>();
      flatten("", node, listSeparator, flat);
      return mapOf(SettingTypes::secret).apply(new ConfigNode.Mapping(node.place(), flat));
    };
  }

  private static void flatten(
      String prefix, ConfigNode node, String separator, Map<String, ConfigNode> flat) {
    for (var entry : node.entries().entrySet()) {
      String key = prefix + entry.getKey();
      ConfigNode value = entry.getValue();
      if (value instanceof ConfigNode.Mapping) {
        flatten(key + ".", value, separator, flat);
      } else if (value instanceof ConfigNode.Sequence) {
        String joined = value.items().stream().map(ConfigNode::written).collect(joining(separator));
        YamlTree.put(flat, key, new ConfigNode.Scalar(value.place(), joined, false));
      } else {
        YamlTree.put(flat, key, value);
      }
    }
  }

  private static ConfigNode given(ConfigNode map, ConfigNode value) {
    if (value.isNull() && value.written().isEmpty()) {
      // The key is not shown, since it may be the rest of an unquoted password.
      String problem =
          "has a key with no value; write name: value, \"\" for the empty text, and a value with a comma in quotes";
      throw map.place().errorAt(value.place().line(), problem);
    }
    return value;
  }
}
