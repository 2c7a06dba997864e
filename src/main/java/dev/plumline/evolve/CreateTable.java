package dev.plumline.evolve;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Sql;
import dev.plumline.schema.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The statements that make a table, with its key. */
final class CreateTable {
  private static final String KEY = "{key}";
  private static final Pattern APPEND_OPTIMIZED =
      Pattern.compile("(?i)\\bappend(only|optimized)\\b(?!\\s*=\\s*'?(f|off|n|0))|\\bUSING\\s+ao_");
  private static final Pattern RANDOM = Pattern.compile("(?i)\\bDISTRIBUTED\\s+RANDOMLY\\b");
  private static final Pattern PLACED = Pattern.compile("(?i)\\b(DISTRIBUTED|PARTITION\\s+BY)\\b");
  private static final Pattern PLACED_BY =
      Pattern.compile(
          "(?i)(?:DISTRIBUTED|PARTITION)\\s+BY\\s*\\w*\\s*\\(((?:\"[^\"]*\"|[^)\"])*)\\)");
  private static final Pattern WORD = Pattern.compile("\"((?:[^\"]|\"\")*)\"|[^\\s,]+");

  /** With no key to fill in, any segment will do. */
  private static final Pattern BY_KEY =
      Pattern.compile("(?i)DISTRIBUTED\\s+BY\\s*\\(\\s*\\{key}\\s*\\)");

  private CreateTable() {}

  /**
   * Gives them.
   *
   * @param columns each with its type
   * @param createWith the entry's own end of the statement
   */
  static List<String> statements(
      TableName table,
      Map<String, String> columns,
      List<String> key,
      @Nullable String createWith,
      boolean greenplum) {
    String ending = ending(createWith, key, greenplum);
    boolean primary = !key.isEmpty() && allowsPrimaryKey(ending, key);
    List<String> parts = new ArrayList<>();
    columns.forEach((name, type) -> parts.add(Sql.identifier(name) + " " + type));
    if (primary) {
      parts.add("PRIMARY KEY (" + list(key) + ")");
    }
    String create =
        "CREATE TABLE %s (%s) %s".formatted(table.sql(), String.join(", ", parts), ending).strip();
    return primary || key.isEmpty()
        ? List.of(create)
        : List.of(create, "CREATE INDEX ON %s (%s)".formatted(table.sql(), list(key)));
  }

  static String list(Collection<String> columns) {
    return columns.stream().map(Sql::identifier).collect(joining(", "));
  }

  private static String ending(@Nullable String createWith, List<String> key, boolean greenplum) {
    String ending = createWith == null ? "" : createWith.strip().replaceFirst("\\s*;$", "");
    if (greenplum && !PLACED.matcher(ending).find()) {
      // The database's own default may be append-optimized.
      ending =
          (createWith == null ? "WITH (appendonly=false) " : ending + "\n")
              + "DISTRIBUTED BY ({key})";
    }
    return key.isEmpty()
        ? BY_KEY.matcher(ending).replaceAll("DISTRIBUTED RANDOMLY")
        : ending.replace(KEY, list(key));
  }

  /** A unique index must hold every column that chooses a row's segment or partition. */
  private static boolean allowsPrimaryKey(String ending, List<String> key) {
    String unquoted = ending.replaceAll("\"[^\"]*\"", "");
    if (APPEND_OPTIMIZED.matcher(unquoted).find() || RANDOM.matcher(unquoted).find()) {
      return false;
    }
    for (Matcher clause = PLACED_BY.matcher(ending); clause.find(); ) {
      for (Matcher word = WORD.matcher(clause.group(1)); word.find(); ) {
        String quoted = word.group(1);
        if (!key.contains(
            quoted == null
                ? word.group().toLowerCase(Locale.ROOT)
                : quoted.replace("\"\"", "\""))) {
          return false;
        }
      }
    }
    return true;
  }
}
