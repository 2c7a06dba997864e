package dev.plumline.schema;

import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Nulls;
import dev.plumline.config.TableSpec.OnDelete;
import dev.plumline.config.TableSpec.StoredRows;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Joins an entry's {@code stored-rows} and {@code on-delete} to its table. What does not fit is a
 * {@link SetupException}.
 *
 * @param fields the {@code fields} setting, by the columns' exact names
 * @param strict whether the table must have the columns already
 */
record RulesPlanner(TableSpec spec, Table table, Map<String, String> fields, boolean strict) {
  private static final Set<String> MARK_TYPES = Set.of("bool", "timestamp", "timestamptz");

  /** For a merged table, of which records fill these columns. */
  RowRules merged(List<Column> written) {
    boolean byPosition = spec.byLogPosition();
    return new RowRules(
        spec.share(),
        spec.storedRows(),
        spec.onDelete(),
        spec.nulls() == Nulls.SKIP,
        spec.storedRows() == StoredRows.COMPARE ? version(written, byPosition) : List.of(),
        byPosition,
        mark());
  }

  /** For any other table. A wildcard's turns out to have no key only now. */
  RowRules unmerged() {
    if (spec.storedRows() != StoredRows.OVERWRITE || spec.onDelete() != OnDelete.REMOVE) {
      throw refusal(
          "stored-rows and on-delete find a row by its key, and the table has none; give it an entry of its own, with key or with mode: keyless");
    }
    return RowRules.PLAIN;
  }

  /** While the table lacks a part of it, no stored row has a version. */
  private List<Column> version(List<Column> written, boolean byPosition) {
    List<String> names = byPosition ? List.of(TableSpec.POSITION) : spec.orderBy();
    List<Column> version =
        names.stream()
            .flatMap(name -> Names.filledBy(table.columns(), fields, name).stream())
            .toList();
    if ((strict && version.size() < names.size()) || !written.containsAll(version)) {
      throw refusal(
          "stored-rows: compare takes a row's version from its columns, so %s must be among those that the entry writes; add to the table or to columns what is missing"
              .formatted(String.join(" and ", names)));
    }
    return version.size() < names.size() ? List.of() : version.stream().distinct().toList();
  }

  private @Nullable Column mark() {
    String name = spec.markColumn();
    Column mark = name == null ? null : column(name).orElse(null);
    if (name != null && mark == null && strict) {
      throw refusal(
          "on-delete: mark needs the column %s; add it as a boolean or a timestamp, name another in mark-column, or let evolve add it"
              .formatted(name));
    }
    if (mark != null && (!MARK_TYPES.contains(mark.type().name()) || mark.generated())) {
      throw refusal(
          "the mark column %s is %s; name a plain boolean or timestamp in mark-column"
              .formatted(mark.name(), mark.generated() ? "generated" : mark.type().declared()));
    }
    return mark;
  }

  private Optional<Column> column(String name) {
    int place = Names.find(table.columns(), name);
    return place < 0 ? Optional.empty() : Optional.of(table.columns().get(place));
  }

  private SetupException refusal(String problem) {
    return new SetupException(table.id() + ": " + problem);
  }
}
