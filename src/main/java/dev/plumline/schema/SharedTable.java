package dev.plumline.schema;

import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;

/**
 * Sees to it that an entry fits the others of its table: they merge, by one key, and no two write
 * one column. What does not is a {@link SetupException}.
 *
 * @param exact gives the exact name of a column that a setting names
 */
record SharedTable(String id, TableSpec entry, UnaryOperator<String> exact) {

  /** What can be told without the table. */
  void requireMerged() {
    if (!entry.share().withOthers()) {
      return;
    }
    if (!entry.mayShare()) {
      throw new SetupException("tables: " + TableSpec.namedTwice(id));
    }
    if (!entry.key().isEmpty()) {
      requireApart(entry.key());
    }
  }

  /** Two entries may {@code set} one column, as each does to say when it last wrote. */
  void requireApart(List<String> key) {
    for (TableSpec other : entry.share().others()) {
      if (!other.key().isEmpty() && !names(other.key()).equals(names(key))) {
        throw new SetupException(
            "%s: its entries have the keys %s and %s; give them the same key"
                .formatted(id, names(key), names(other.key())));
      }
      Set<String> both = names(entry.writtenColumns());
      both.retainAll(names(other.writtenColumns()));
      both.removeAll(names(key));
      both.removeIf(name -> sets(entry, name) && sets(other, name));
      if (!both.isEmpty()) {
        throw new SetupException(
            "%s: its entries overlap in %s; apart from the key, leave each column, and each mark column, to one entry"
                .formatted(id, String.join(", ", both)));
      }
    }
  }

  private boolean sets(TableSpec spec, String name) {
    return names(spec.set().keySet()).contains(name);
  }

  private Set<String> names(Collection<String> written) {
    return new TreeSet<>(written.stream().map(exact).toList());
  }
}
