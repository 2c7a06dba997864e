package dev.plumline.jobfile.datax;

import dev.plumline.config.Variables;
import dev.plumline.jobfile.sections.JobSection;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.source.jdbc.JdbcInput;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;

/**
 * A Plumline job file that is being made from another tool's. Each value keeps the place that it
 * came from, so that the shared validation points into the user's own file.
 */
public final class Translation {
  private static final String NOT_A_REFERENCE = "(?!\\$\\{\\w+}(?:[@&;]|$))";
  private static final Pattern PASSWORD_IN_URL =
      Pattern.compile(
          "(?i)(?:password|pwd)=%1$s|(?://[^/:@]*:|:thin:[^/@]+/)%1$s.*@"
              .formatted(NOT_A_REFERENCE));

  private final ConfigNode.Site file;
  private final Map<Option<?>, ConfigNode> values = new HashMap<>();
  private final List<String> notes = new ArrayList<>();

  Translation(ConfigNode.Site file) {
    this.file = file;
  }

  /** A value that stands for exactly this text, and is blamed on the origin. */
  static ConfigNode literal(ConfigNode origin, String text) {
    return template(origin, Variables.escape(text));
  }

  static ConfigNode template(ConfigNode origin, String template) {
    return new ConfigNode.Scalar(origin.place(), template, false);
  }

  static boolean holdsPassword(String url) {
    return PASSWORD_IN_URL.matcher(url).find();
  }

  void put(Option<?> option, ConfigNode value) {
    values.put(option, value);
  }

  void put(Option<?> option, ConfigNode origin, String text) {
    put(option, literal(origin, text));
  }

  void putList(Option<?> option, ConfigNode origin, List<ConfigNode> items) {
    if (!items.isEmpty()) {
      put(option, new ConfigNode.Sequence(origin.place(), items));
    }
  }

  void putMap(Option<?> option, ConfigNode origin, Map<String, ConfigNode> entries) {
    if (!entries.isEmpty()) {
      put(option, new ConfigNode.Mapping(origin.place(), entries));
    }
  }

  /** Tells the user, above the YAML, of a setting that changes nothing in what is loaded. */
  void note(ConfigNode setting, String remark) {
    notes.add("# " + setting.place().setting() + " " + remark + "\n");
  }

  public ConfigNode tree() {
    return section("");
  }

  private ConfigNode.Mapping section(String prefix) {
    Map<String, ConfigNode> entries = new LinkedHashMap<>();
    for (Option<?> option : JobSection.options()) {
      ConfigNode value = values.get(option);
      if (value != null && option.path().startsWith(prefix)) {
        String[] keys = option.path().substring(prefix.length()).split("\\.", 2);
        entries.computeIfAbsent(
            keys[0], key -> keys.length == 1 ? value : section(prefix + key + "."));
      }
    }
    entries.computeIfPresent(
        "tables", (key, table) -> new ConfigNode.Sequence(file, List.of(table)));
    return new ConfigNode.Mapping(file, entries);
  }

  /** The job as YAML, in which each password is a reference to the environment. */
  public String yaml() {
    Translation shown = new Translation(file);
    shown.values.putAll(values);
    for (Option<?> password : List.of(JdbcInput.PASSWORD, JobSection.PASSWORD)) {
      shown.hide(password, text -> !text.matches("(\\$\\{\\w+})?"));
    }
    for (Option<?> url : List.of(JdbcInput.URL, JobSection.URL)) {
      shown.hide(url, Translation::holdsPassword);
    }
    DumperOptions layout = new DumperOptions();
    layout.setDefaultFlowStyle(DumperOptions.FlowStyle.BLOCK);
    layout.setNonPrintableStyle(DumperOptions.NonPrintableStyle.ESCAPE);
    layout.setSplitLines(false);
    layout.setIndicatorIndent(2);
    layout.setIndentWithIndicator(true);
    return String.join("", notes)
        + String.join("", shown.notes)
        + new Yaml(layout).dump(plain(shown.tree()));
  }

  private void hide(Option<?> option, Predicate<String> isSecret) {
    ConfigNode value = values.get(option);
    if (value != null && isSecret.test(value.written())) {
      String variable = option.path().replace('.', '_').toUpperCase(Locale.ROOT);
      put(option, template(value, "${" + variable + "}"));
      notes.add("# " + option.path() + " is not shown; to run this YAML, set " + variable + "\n");
    }
  }

  private static Object plain(ConfigNode node) {
    if (node instanceof ConfigNode.Mapping) {
      Map<String, Object> entries = new LinkedHashMap<>();
      node.entries().forEach((key, value) -> entries.put(key, plain(value)));
      return entries;
    }
    if (node instanceof ConfigNode.Sequence) {
      return node.items().stream().map(Translation::plain).toList();
    }
    // Numbers and booleans are written without quotes.
    String text = node.written();
    if (text.matches("0|[1-9]\\d{0,17}")) {
      return Long.valueOf(text);
    }
    return text.matches("true|false") ? Boolean.valueOf(text) : text;
  }
}
