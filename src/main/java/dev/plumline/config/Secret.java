package dev.plumline.config;

import java.io.Serializable;

/**
 * A setting that may hold a password. It keeps its {@code ${NAME}} references and looks them up in
 * the process that needs the value, so that the job graph never holds what the environment
 * supplied.
 */
public record Secret(String text, boolean hasReferences) implements Serializable {
  public static Secret literal(String text) {
    return new Secret(text, false);
  }

  /** The value, with references filled in from this process's environment. */
  public String reveal() {
    if (!hasReferences) {
      return text;
    }
    String unset =
        "The environment variable %s is not set; on a cluster, the task managers need it too";
    return Variables.expand(
        text, System.getenv(), name -> new SetupException(unset.formatted(name)));
  }

  @Override
  public String toString() {
    return "***";
  }
}
