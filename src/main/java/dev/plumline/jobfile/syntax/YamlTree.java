package dev.plumline.jobfile.syntax;

import dev.plumline.jobfile.syntax.ConfigNode.Site;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Reads YAML into nodes. The parser's own messages quote the file, so none is passed on. */
public final class YamlTree {
  static final int MAX_DEPTH = 32;
  private static final int MAX_NODES = 500_000;

  private int nodes;

  private YamlTree() {}

  public static ConfigNode read(String text, Site file) {
    LoaderOptions options = new LoaderOptions();
    // MAX_NODES bounds what aliases expand to.
    options.setMaxAliasesForCollections(Integer.MAX_VALUE);
    try {
      var root = new Yaml(options).compose(new StringReader(text));
      if (root == null) {
        throw file.error("the file is empty; a job needs source, target and tables");
      }
      return new YamlTree().convert(root, file, 0);
    } catch (MarkedYAMLException e) {
      Mark mark = e.getProblemMark();
      String problem = "not valid YAML at column " + (mark.getColumn() + 1) + "; " + advice(e);
      throw file.errorAt(mark.getLine() + 1, problem);
    } catch (YAMLException e) {
      throw file.error(
          "not valid YAML: it holds a control character or is nested too deeply; save it as plain UTF-8 text");
    }
  }

  private static String advice(MarkedYAMLException e) {
    String problem = e.getContext() + " " + e.getProblem();
    Mark start = e.getContextMark();
    if (problem.contains("(TAB)")) {
      return "indent with spaces, not tabs";
    } else if (problem.contains("single document")) {
      return "a file holds one job, so remove the second document";
    } else if (problem.contains("alias")) {
      return "no anchor has that name, so put a value that starts with * in quotes";
    } else if (problem.contains("escape")) {
      return "a backslash is an escape in double quotes, so use single quotes";
    } else if (problem.contains("quoted scalar") && start != null) {
      return "close the quote that opens on line " + (start.getLine() + 1);
    } else if (problem.contains("flow") && start != null) {
      return "close the bracket that opens on line %s, and inside brackets put ${NAME} in quotes"
          .formatted(start.getLine() + 1);
    }
    return "check the indentation, and put a value that holds \": \" or starts with punctuation in quotes";
  }

  private ConfigNode convert(Node node, Site place, int depth) {
    if (depth > MAX_DEPTH || ++nodes > MAX_NODES) {
      throw place.error(
          "is nested too deeply or repeats too often; look for an alias inside its own anchor");
    }
    if (!node.getTag().startsWith(Tag.PREFIX)) {
      throw place.error("starts with !, which YAML takes for a tag; put the value in quotes");
    }
    if (node instanceof ScalarNode scalar) {
      if (scalar.getAnchor() != null && scalar.isPlain() && scalar.getValue().isEmpty()) {
        throw place.error("starts with &, which YAML takes for an anchor; put the value in quotes");
      }
      return new ConfigNode.Scalar(place, scalar.getValue(), scalar.getTag().equals(Tag.NULL));
    }
    if (node instanceof SequenceNode sequence) {
      List<ConfigNode> items = new ArrayList<>();
      for (var item : sequence.getValue()) {
        items.add(convert(item, place.item(items.size(), line(item)), depth + 1));
      }
      return new ConfigNode.Sequence(place, items);
    }
    return mapping((MappingNode) node, place, depth);
  }

  private ConfigNode mapping(MappingNode mapping, Site place, int depth) {
    Map<String, ConfigNode> entries = new LinkedHashMap<>();
    List<ConfigNode> merged = new ArrayList<>();
    for (NodeTuple entry : mapping.getValue()) {
      if (!(entry.getKeyNode() instanceof ScalarNode key)) {
        throw place.error(
            "has a key that is a list or a map; put a text that starts with { or [ in quotes");
      }
      if (key.getTag().equals(Tag.MERGE)) {
        merged.addAll(convert(entry.getValueNode(), place, depth + 1).items());
      } else {
        Site child = place.key(key.getValue(), line(key));
        put(entries, key.getValue(), convert(entry.getValueNode(), child, depth + 1));
      }
    }
    merged.forEach(defaults -> defaults.entries().forEach(entries::putIfAbsent));
    return new ConfigNode.Mapping(place, entries);
  }

  /** Adds an entry to a map, in which a key may stand only once. */
  static void put(Map<String, ConfigNode> entries, String key, ConfigNode value) {
    ConfigNode earlier = entries.put(key, value);
    if (earlier != null) {
      throw value.repeats(earlier);
    }
  }

  private static int line(Node node) {
    return node.getStartMark().getLine() + 1;
  }
}
