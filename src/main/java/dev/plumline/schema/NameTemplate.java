package dev.plumline.schema;

import static java.util.regex.Matcher.quoteReplacement;
import static java.util.stream.Collectors.joining;

import dev.plumline.config.TableSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An entry's {@code name}, cut into its two parts before any record is seen. So what fills a
 * placeholder stays within its part.
 *
 * @param schema empty if the name has none
 */
public record NameTemplate(String schema, String table) {
  private static final Pattern PIECE = Pattern.compile("\"((?:[^\"]++|\"\")*+)\"|\\.|[^.\"]+");

  /** Reads an SQL name: what is not in quotes folds to lower case, and {@code *} is the table. */
  public static NameTemplate of(String name) {
    List<String> parts = new ArrayList<>(List.of("", ""));
    for (var piece : PIECE.matcher(name).results().toList()) {
      String text = piece.group().strip();
      if (text.equals(".")) {
        parts.add("");
      } else {
        String plain = text.equals("*") ? "{table}" : text.toLowerCase(Locale.ROOT);
        String more = piece.group(1) == null ? plain : piece.group(1).replace("\"\"", "\"");
        parts.set(parts.size() - 1, parts.get(parts.size() - 1) + more);
      }
    }
    return new NameTemplate(parts.get(parts.size() - 2), parts.get(parts.size() - 1));
  }

  /**
   * The name for a source table's records, in the source's spelling. {@link Identifiers} makes it
   * fit.
   */
  TableName fill(SourceTable source, String defaultSchema, boolean files) {
    String filledSchema = fill(schema, source, files);
    String filled = fill(table, source, files);
    // A topic may have the schema in front of the table's name.
    boolean qualified =
        source.table() == null
            && table.equals("{table}")
            && filled.regionMatches(true, 0, schema + ".", 0, schema.length() + 1);
    return new TableName(
        filledSchema.isEmpty() ? defaultSchema : filledSchema,
        qualified ? filled.substring(schema.length() + 1) : filled);
  }

  /** A name that is all in capitals folds as a whole, so among other text it must fold here. */
  private static String fill(String part, SourceTable source, boolean files) {
    boolean alone = TableSpec.PLACEHOLDER.matcher(part).matches();
    return TableSpec.PLACEHOLDER
        .matcher(part)
        .replaceAll(
            found -> {
              String value = source.valueOf(found.group(1), files);
              return quoteReplacement(alone ? value : Identifiers.folded(value));
            });
  }

  /** Whether some source table could fill it to the name of this id. */
  boolean covers(String id) {
    NameTemplate other = of(id);
    return (schema.isEmpty() || covers(schema, other.schema)) && covers(table, other.table);
  }

  private static boolean covers(String part, String name) {
    String pattern =
        Stream.of(TableSpec.PLACEHOLDER.split(part, -1)).map(Pattern::quote).collect(joining(".*"));
    return name.matches("(?s)" + pattern);
  }
}
