package dev.plumline.jobfile.datax;

import dev.plumline.config.SetupException;
import dev.plumline.jobfile.sections.SourceSection;
import dev.plumline.jobfile.sections.TableSection;
import dev.plumline.jobfile.syntax.ConfigNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The writer's {@code column} list, which the reader's values fill by position. */
final class DataxColumns {
  static final String NAME = "\"(?:[^\"]|\"\")++\"|[\\p{L}_][\\p{L}\\p{N}_$]*";
  private static final Pattern ALIASED = Pattern.compile("(?is)(.+)\\s+as\\s+(" + NAME + ")");
  private static final Pattern KEYWORD =
      Pattern.compile("(?i)true|false|null|current_(date|time|timestamp|user)|localtime(stamp)?");

  private final ConfigNode list;
  private final Translation translation;
  private final List<String> names = new ArrayList<>();
  private final Map<String, ConfigNode> computed = new LinkedHashMap<>();
  private final Map<String, ConfigNode> dateFormats = new LinkedHashMap<>();
  private final Map<String, ConfigNode> patternsByShape = new LinkedHashMap<>();

  DataxColumns(ConfigNode list, Translation translation) {
    this.list = list;
    this.translation = translation;
    if (isStar(list.items())) {
      return;
    }
    for (ConfigNode entry : list.items()) {
      String text = entry.text().strip();
      Matcher aliased = ALIASED.matcher(text);
      if (text.matches(NAME) && !KEYWORD.matcher(text).matches()) {
        names.add(unquote(text));
      } else if (aliased.matches()) {
        computed.put(
            unquote(aliased.group(2)), Translation.literal(entry, aliased.group(1).strip()));
      } else {
        throw entry.isNot(
            "a column's name; say where a constant or a function goes by adding AS COLUMN");
      }
    }
    if (names.isEmpty()) {
      throw list.error("has no column for the reader to fill; name one");
    }
  }

  static boolean isStar(List<ConfigNode> columns) {
    return columns.size() == 1
        && columns.get(0) instanceof ConfigNode.Scalar only
        && only.text().strip().equals("*");
  }

  /** The column that an SQL identifier names. */
  static String unquote(String identifier) {
    String name = identifier.strip();
    return name.matches("(?s)\".+\"")
        ? name.substring(1, name.length() - 1).replace("\"\"", "\"")
        : name.toLowerCase(Locale.ROOT);
  }

  /** The columns that the reader fills. Empty stands for all of the table's. */
  List<String> names() {
    return names;
  }

  void expect(ConfigNode readerColumns) {
    int count = readerColumns.items().size();
    if (!names.isEmpty() && names.size() != count) {
      throw readerColumns.error(
          "has " + count + " columns, but the writer takes " + names.size() + "; make them agree");
    }
  }

  void constant(int position, ConfigNode origin, String sql) {
    computed.put(name(position, origin), Translation.literal(origin, sql));
  }

  void dateFormat(int position, ConfigNode format) {
    if (!names.isEmpty()) {
      dateFormats.put(name(position, format), format);
      return;
    }
    // With no names the pattern serves all columns, which is safe while no value fits two patterns.
    String pattern = format.text();
    String shape = pattern.replaceAll("\\b[a-zA-Z]\\b", "xx").replaceAll("[a-zA-Z]", "x");
    ConfigNode rival = patternsByShape.put(shape, format);
    if ((rival != null && !rival.text().equals(pattern)) || pattern.matches("y+\\W?d.*")) {
      throw needsNames(format);
    }
  }

  /** Writes the table's column settings. */
  void finish() {
    List<ConfigNode> filled =
        names.stream()
            .filter(name -> !computed.containsKey(name))
            .map(name -> Translation.literal(list, name))
            .toList();
    translation.putList(TableSection.COLUMNS, list, filled);
    translation.putMap(TableSection.SET, list, computed);
    translation.putMap(TableSection.DATE_FORMATS, list, dateFormats);
    translation.putList(SourceSection.DATE_FORMAT, list, List.copyOf(patternsByShape.values()));
  }

  private String name(int position, ConfigNode origin) {
    if (names.isEmpty()) {
      throw needsNames(origin);
    }
    if (position >= names.size()) {
      throw origin.error(
          "is for column %d, but the writer takes %d; make them agree"
              .formatted(position + 1, names.size()));
    }
    return names.get(position);
  }

  private SetupException needsNames(ConfigNode origin) {
    return origin.error(
        "needs the name of its column; list the columns in %s in place of \"*\""
            .formatted(list.place().setting()));
  }
}
