package dev.plumline.config;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Gathers what is wrong with a job, so that the user hears all of it at once. */
public final class SetupErrors {
  private final Map<String, SetupException> found = new LinkedHashMap<>();

  /** A check that throws {@link SetupException} if it finds anything. */
  public interface Step<E extends Exception> {
    void run() throws E;
  }

  /** The same with a result. */
  public interface Reading<T, E extends Exception> {
    T run() throws E;
  }

  /** Runs a check, and says whether it passed. */
  public <E extends Exception> boolean check(Step<E> step) throws E {
    try {
      step.run();
      return true;
    } catch (SetupException e) {
      add(e);
      return false;
    }
  }

  /** The result, unless the step finds something wrong. */
  public <T, E extends Exception> Optional<T> read(Reading<T, E> step) throws E {
    try {
      return Optional.of(step.run());
    } catch (SetupException e) {
      add(e);
      return Optional.empty();
    }
  }

  public boolean isEmpty() {
    return found.isEmpty();
  }

  public void add(SetupException error) {
    found.putIfAbsent(String.valueOf(error.getMessage()), error);
  }

  /** Throws one exception for all that was found, if anything was. Each begins a line. */
  public void throwIfAny() {
    if (!found.isEmpty()) {
      throw new SetupException(
          String.join("\n", found.keySet()), found.values().iterator().next().getCause());
    }
  }
}
