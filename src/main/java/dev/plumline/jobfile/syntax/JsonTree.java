package dev.plumline.jobfile.syntax;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.plumline.config.Variables;
import dev.plumline.jobfile.syntax.ConfigNode.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads JSON into nodes, with the liberties that DataX's parser allows. The parser's own messages
 * quote the file, so none is passed on.
 */
public final class JsonTree {
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(
              JsonReadFeature.ALLOW_JAVA_COMMENTS,
              JsonReadFeature.ALLOW_TRAILING_COMMA,
              JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(YamlTree.MAX_DEPTH).build())
          .build();
  private static final Pattern STRING_COMMENT_OR_VARIABLE =
      Pattern.compile(
          "\"(?:[^\"\\\\]|\\\\.)*+\"|//[^\\n]*|/\\*.*?\\*/|\\$\\{(\\w+)(?::-[^}\"]*)?}|\\$(\\w+)",
          Pattern.DOTALL);

  private JsonTree() {}

  public static ConfigNode read(String text, Site file) {
    try (JsonParser parser = JSON.createParser(withoutBareVariables(text, file.variables()))) {
      try {
        if (parser.nextToken() == null) {
          throw file.error("the file is empty; a job needs source, target and tables");
        }
        ConfigNode root = value(parser, file);
        if (parser.nextToken() != null) {
          throw file.errorAt(
              line(parser), "a file holds one job; remove what follows the closing brace");
        }
        return root;
      } catch (IOException e) {
        var at = parser.currentLocation();
        throw file.errorAt(
            at.getLineNr(),
            "not valid JSON at column %s; look for a missing comma, quote or bracket, and write a backslash as \\\\"
                .formatted(at.getColumnNr()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * DataX fills in variables before it parses, so its files say {@code "channel": ${n}}. Outside a
   * string, a {@code -p} variable is JSON text, and any other reference is one value.
   */
  private static String withoutBareVariables(String text, Variables variables) {
    Matcher matches = STRING_COMMENT_OR_VARIABLE.matcher(text);
    return matches.replaceAll(
        match -> {
          String name = match.group(1) != null ? match.group(1) : match.group(2);
          String quoted = '"' + match.group() + '"';
          return Matcher.quoteReplacement(
              name == null ? match.group() : variables.given().getOrDefault(name, quoted));
        });
  }

  private static ConfigNode value(JsonParser parser, Site place) throws IOException {
    if (parser.hasToken(JsonToken.START_OBJECT)) {
      Map<String, ConfigNode> entries = new LinkedHashMap<>();
      while (parser.nextToken() != JsonToken.END_OBJECT) {
        String key = parser.currentName();
        Site child = place.key(key, line(parser));
        parser.nextToken();
        YamlTree.put(entries, key, value(parser, child));
      }
      return new ConfigNode.Mapping(place, entries);
    }
    if (parser.hasToken(JsonToken.START_ARRAY)) {
      List<ConfigNode> items = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        items.add(value(parser, place.item(items.size(), line(parser))));
      }
      return new ConfigNode.Sequence(place, items);
    }
    boolean isNull = parser.hasToken(JsonToken.VALUE_NULL);
    return new ConfigNode.Scalar(place, isNull ? "" : parser.getText(), isNull);
  }

  private static int line(JsonParser parser) {
    return parser.currentTokenLocation().getLineNr();
  }
}
