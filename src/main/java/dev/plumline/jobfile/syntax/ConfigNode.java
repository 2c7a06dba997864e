package dev.plumline.jobfile.syntax;

import dev.plumline.config.SetupException;
import dev.plumline.config.Variables;
import java.util.List;
import java.util.Map;

/** A value in a job file, which knows where it stands. A scalar keeps the text that was written. */
public sealed interface ConfigNode {
  Site place();

  /** A setting's place, for errors, and the variables that are in force there. */
  record Site(String file, int line, String setting, Variables variables) {
    Site key(String key, int keyLine) {
      return new Site(file, keyLine, setting.isEmpty() ? key : setting + "." + key, variables);
    }

    Site item(int index, int itemLine) {
      return new Site(file, itemLine, setting + "[" + index + "]", variables);
    }

    SetupException error(String problem) {
      return errorAt(line, problem);
    }

    SetupException errorAt(int otherLine, String problem) {
      String named = setting.isEmpty() ? "" : setting + ": ";
      return new SetupException(file + ":" + otherLine + ": " + named + problem);
    }
  }

  /**
   * One value.
   *
   * @param isNull whether it is left out, or is an unquoted {@code null} or {@code ~}
   */
  record Scalar(Site place, String written, boolean isNull) implements ConfigNode {}

  record Sequence(Site place, List<ConfigNode> items) implements ConfigNode {}

  record Mapping(Site place, Map<String, ConfigNode> entries) implements ConfigNode {}

  default SetupException error(String problem) {
    return place().error(problem);
  }

  /** An error that shows the value as it was written, and so nothing that a variable holds. */
  default SetupException isNot(String expected) {
    return error("\"" + written() + "\" is not " + expected);
  }

  default SetupException repeats(ConfigNode earlier) {
    return error("is also set on line " + earlier.place().line() + "; keep one of the two");
  }

  default boolean isNull() {
    return false;
  }

  default String written() {
    throw error(
        "must be one value, not a %s; put a text that starts with { or [, or that holds \": \", in quotes"
            .formatted(this instanceof Mapping ? "map" : "list"));
  }

  /** The items of a list. One value alone is a list of one. */
  default List<ConfigNode> items() {
    return List.of(this);
  }

  default Map<String, ConfigNode> entries() {
    throw error("must be a map of settings, each written as name: value");
  }

  /** The text with only its references to the environment left in it. */
  default String template() {
    if (Variables.malformed(written())) {
      throw error(
          "has a ${ that starts neither ${NAME} nor ${NAME:-default}; write $${ to mean the two characters");
    }
    return place().variables().template(written());
  }

  /** The text with all references filled in. */
  default String text() {
    String unset =
        "the variable %1$s is not set; export it, pass -p -D%1$s=VALUE, or write ${%1$s:-default}";
    return Variables.expand(
        template(), place().variables().environment(), name -> error(unset.formatted(name)));
  }
}
