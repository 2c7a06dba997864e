package dev.plumline.config;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What {@code ${NAME}} stands for: a {@code -p} variable, else one from the environment.
 *
 * <p>A <em>template</em> is a text in which only references to the environment are left, and in
 * which <code>$${</code> is a literal <code>${</code>.
 */
public record Variables(Map<String, String> given, Map<String, String> environment) {
  private static final Pattern REFERENCE = Pattern.compile("\\$\\$\\{|\\$\\{(\\w+)(?::-([^}]*))?}");
  private static final Pattern DEFINITION = Pattern.compile("-D(\\w+)=(.*)", Pattern.DOTALL);
  private static final Pattern WORD = Pattern.compile("(?:[^\\s'\"]|'[^']*'|\"[^\"]*\")++|(['\"])");
  private static final Pattern QUOTED = Pattern.compile("'([^']*)'|\"([^\"]*)\"");

  /** Reads {@code -Dname=value} words, which are quoted as in a shell. */
  public static Map<String, String> parse(List<String> options) {
    Map<String, String> variables = new LinkedHashMap<>();
    int count = 0;
    for (String option : options) {
      for (Matcher word = WORD.matcher(option); word.find(); ) {
        if (word.group(1) != null) {
          throw new SetupException("-p has a quote that is not closed; write -p \"-Dname='a b'\"");
        }
        count++;
        Matcher definition = DEFINITION.matcher(QUOTED.matcher(word.group()).replaceAll("$1$2"));
        if (!definition.matches()) {
          // The word may be the rest of a password.
          throw new SetupException(
              "Word %s of -p is not -Dname=value; quote a value with spaces, as in -p \"-Dname='a b'\""
                  .formatted(count));
        }
        variables.put(definition.group(1), definition.group(2));
      }
    }
    return variables;
  }

  /** The template that stands for exactly this text. */
  public static String escape(String text) {
    return text.replace("${", "$${");
  }

  /** Whether the text has a <code>${</code> that is neither a reference nor escaped. */
  public static boolean malformed(String text) {
    return REFERENCE.matcher(text).replaceAll(" ").contains("${");
  }

  public static boolean hasReferences(String template) {
    return REFERENCE.matcher(template).results().anyMatch(match -> match.group(1) != null);
  }

  /** Fills in the {@code -p} variables. */
  public String template(String text) {
    Matcher references = REFERENCE.matcher(text);
    return references.replaceAll(
        reference -> {
          String value = reference.group(1) == null ? null : given.get(reference.group(1));
          return Matcher.quoteReplacement(
              value == null ? reference.group() : escape(orDefault(value, reference.group(2))));
        });
  }

  /** Fills in a template. What a variable holds is never searched for further references. */
  public static String expand(
      String template, Map<String, String> environment, Function<String, SetupException> unset) {
    Matcher references = REFERENCE.matcher(template);
    return references.replaceAll(
        reference -> {
          String name = reference.group(1);
          if (name == null) {
            return "\\${";
          }
          if (!environment.containsKey(name) && reference.group(2) == null) {
            throw unset.apply(name);
          }
          return Matcher.quoteReplacement(
              orDefault(environment.getOrDefault(name, ""), reference.group(2)));
        });
  }

  private static String orDefault(String value, @Nullable String fallback) {
    return value.isEmpty() && fallback != null ? fallback : value;
  }

  @Override
  public String toString() {
    return "***";
  }
}
