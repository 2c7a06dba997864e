package dev.plumline.merge.sql;

import static java.util.stream.Collectors.joining;

import dev.plumline.schema.Column;
import dev.plumline.schema.RowRules;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The conditions that an entry's {@link RowRules} put on a stored row, {@code t}, and a staged one,
 * {@code g}. Each is empty where it would decide nothing, as for rows that were staged under other
 * rules.
 */
record GuardSql(RowRules rules, ColumnSql values) {
  private static final Set<String> TEXTS = Set.of("text", "varchar", "bpchar", "name");

  /** Whether the stored row is newer than the key's latest record. */
  Optional<String> outlivesRow() {
    return newerThan(rules.latestVersion());
  }

  /** Whether it is newer than the key's latest delete. */
  Optional<String> outlivesDelete() {
    return newerThan(rules.hiddenVersion());
  }

  /**
   * A NULL version is never newer. Nor is that of the job's own snapshot row, against which the
   * fold has judged the record already.
   */
  private Optional<String> newerThan(List<Column> staged) {
    if (staged.isEmpty() || !staged.stream().allMatch(values::isGiven)) {
      return Optional.empty();
    }
    String stored = comparable(rules.version(), GuardSql::stored);
    String own =
        rules
            .snapshot()
            .filter(values::isGiven)
            .map(column -> comparable(List.of(column), values::value))
            .map(snapshot -> " AND " + stored + " IS DISTINCT FROM " + snapshot)
            .orElse("");
    return Optional.of(
        "coalesce(%s > %s%s, false)".formatted(stored, comparable(staged, values::value), own));
  }

  /** A domain over an enum has no operators of its own. */
  private static String stored(Column column) {
    return "t." + column.sql() + "::" + column.type().sql();
  }

  /** Text compares by its bytes, as it does in the fold. */
  private static String comparable(List<Column> columns, Function<Column, String> value) {
    return columns.stream()
        .map(
            column ->
                column.type().name().equals("citext")
                    ? "lower(" + value.apply(column) + "::text) COLLATE \"C\""
                    : value.apply(column)
                        + (TEXTS.contains(column.type().name()) ? " COLLATE \"C\"" : ""))
        .collect(joining(", ", "(", ")"));
  }

  /** Whether an older row may give the column a value where the stored one has none. */
  boolean fills(Column column) {
    return rules.fillsNulls() && !column.equals(rules.mark()) && !rules.version().contains(column);
  }

  /** Whether the staged row has a new record that is no delete. */
  Optional<String> makesRow() {
    return rules.upsert().filter(values::isGiven).map(values::won);
  }
}
