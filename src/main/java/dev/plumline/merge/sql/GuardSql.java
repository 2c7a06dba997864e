package dev.plumline.merge.sql;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.TableSpec.OnDelete;
import dev.plumline.schema.Column;
import dev.plumline.schema.RowRules;
import dev.plumline.stage.StagedRows;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The conditions that an entry's {@link RowRules} put on a stored row, {@code t}, and a staged one,
 * {@code g}. Each is empty where it would decide nothing, as for rows that were staged under other
 * rules.
 */
record GuardSql(RowRules rules, StagedRows staged, ColumnSql values) {
  private static final Set<String> TEXTS = Set.of("text", "varchar", "bpchar", "name");

  /** Whether the stored row is newer than the key's latest record. */
  Optional<String> outlivesRow() {
    return rules.version().stream()
        .findFirst()
        .flatMap(first -> outlives(rules.mark() != null ? rules.mark() : first));
  }

  /** Whether it is newer than the column's staged value, which a delete may have given. */
  Optional<String> outlives(Column column) {
    Optional<String> upsert = newerThan(rules.version());
    Optional<String> byDelete = outlivesDelete().flatMap(any -> givenByDelete(column));
    return byDelete.isEmpty()
        ? upsert
        : Optional.of(
            "CASE WHEN %s THEN %s ELSE %s END"
                .formatted(byDelete.get(), outlivesDelete().orElseThrow(), upsert.orElse("false")));
  }

  /** Where records give NULLs too, those of a delete are told only while it is the latest. */
  private Optional<String> givenByDelete(Column column) {
    if (rules.onDelete() == OnDelete.CLEAR) {
      return Optional.of(rules.fillsNulls() ? column : rules.version().get(0))
          .filter(values::isGiven)
          .map(values::nulled);
    }
    return Optional.of(column)
        .filter(mark -> mark.equals(rules.mark()) && values.isGiven(mark))
        .map(
            mark -> values.value(mark) + (mark.type().name().equals("bool") ? "" : " IS NOT NULL"));
  }

  /** Whether it is newer than the key's latest delete. */
  Optional<String> outlivesDelete() {
    return newerThan(rules.deleteVersion());
  }

  /**
   * A NULL version is never newer. Nor is that of the job's own snapshot row, against which the
   * fold has judged the record already.
   */
  private Optional<String> newerThan(List<Column> version) {
    if (version.isEmpty() || !version.stream().allMatch(values::isGiven)) {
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
        "coalesce(%s > %s%s, false)".formatted(stored, comparable(version, values::value), own));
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

  /** Whether the staged row has a new record that is no delete; empty if each has. */
  Optional<String> makesRow() {
    return staged.columns().stream()
        .filter(column -> RowRules.isUpsert(column.name()))
        .findAny()
        .map(
            upsert -> {
              String fresh = upsert.stale() ? " AND coalesce(get_bit(g._stale, %1$s), 0) = 0" : "";
              return ("g.c%s IS NOT NULL" + fresh).formatted(staged.place(upsert.name()));
            });
  }
}
