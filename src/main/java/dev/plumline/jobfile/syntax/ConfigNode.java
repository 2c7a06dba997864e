package dev.plumline.jobfile.syntax;

import dev.plumline.config.SetupException;
import dev.plumline.config.Variables;
import java.util.List;
import java.util.Map;

/** A value in a job file, which knows where it stands. A scalar keeps the text that was written. */
public sealed interface ConfigNode {
  Place place();

  /** A setting's place, for errors, and the variables that are in force there. */
  record Place(String file, int line, String setting, Variables variables) {
    Place key(String key, int keyLine) {
      return new Place(file, keyLine, setting.isEmpty() ? key : setting + "." + key, variables);
    }

    Place item(int index, int itemLine) {
      return new Place(file, itemLine, setting + "[" + index + "]", variables);
    }

    Place unnamed(int otherLine) {
      return new Place(file, otherLine, setting, variables);
    }

    SetupException error(String problem) {
      return new SetupException(
          file + ":" + line + ": " + (setting.isEmpty() ? "" : setting + ": ") + problem);
    }
  }

  /**
   * One value.
   *
   * @param isNull whether it is left out, or is an unquoted {@code null} or {@code ~}
   */
  record Scalar(Place place, String written, boolean isNull) implements ConfigNode {}

  record Sequence(Place place, List<ConfigNode> items) implements ConfigNode {}

  record Mapping(Place place, Map<String, ConfigNode> entries) implements ConfigNode {}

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
        "must be one value, not a "
            + (this instanceof Mapping ? "map" : "list")
            + "; put a text that starts with { or [, or that holds \": \", in quotes");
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
    return Variables.expand(
        template(),
        place().variables().environment(),
        name ->
            error(
                "the variable "
                    + name
                    + " is not set; export it, pass -p -D"
                    + name
                    + "=VALUE, or write ${"
                    + name
                    + ":-default}"));
  }
}
