package dev.plumline.cli;

import dev.plumline.config.SetupException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Option;

/** The argument that limits a command to some of the job's tables. */
final class TableArguments {
  private static final int MOST_NAMED = 20;

  @Option(
      names = "--table",
      paramLabel = "NAME",
      description = "Only this table, with or without its schema. May be repeated.")
  List<String> names = new ArrayList<>();

  boolean given() {
    return !names.isEmpty();
  }

  /** Those of these table ids that are asked for; all if none is. Each name must match one. */
  Set<String> among(Collection<String> ids) {
    Set<String> chosen = new TreeSet<>(given() ? List.of() : ids);
    for (String name : names) {
      List<String> found = matching(ids, name, text -> text);
      if (found.isEmpty()) {
        found = matching(ids, name, text -> text.replace("\"", "").toLowerCase(Locale.ROOT));
      }
      if (found.isEmpty()) {
        List<String> some = ids.stream().distinct().sorted().limit(MOST_NAMED).toList();
        throw new SetupException(
            "--table %s: the job has no such table. It has %s%s"
                .formatted(
                    name,
                    some.isEmpty() ? "none yet" : String.join(", ", some),
                    Set.copyOf(ids).size() > MOST_NAMED ? " and more, which check lists" : ""));
      }
      chosen.addAll(found);
    }
    return chosen;
  }

  private static List<String> matching(
      Collection<String> ids, String name, UnaryOperator<String> form) {
    return ids.stream()
        .filter(id -> ("." + form.apply(id)).endsWith("." + form.apply(name)))
        .toList();
  }
}
