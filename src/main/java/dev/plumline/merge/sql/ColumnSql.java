package dev.plumline.merge.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.db.Sql;
import dev.plumline.schema.Column;
import dev.plumline.schema.RowRules;
import dev.plumline.schema.Table;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What each column of a row becomes, as an SQL expression over {@code t}, the target, and {@code
 * g}, the staged rows.
 */
final class ColumnSql {
  private final Target target;
  private final Table table;
  private final StagedRows staged;

  /** The places in staging of the columns that some row gives. */
  private final Map<Column, Integer> given = new LinkedHashMap<>();

  ColumnSql(Target target, StagedRows staged) {
    this.target = target;
    this.table = target.table();
    this.staged = staged;
    for (Column column : target.columns()) {
      int place = staged.place(column.name());
      if (place >= 0
          && (isKey(column)
              || column.hidden()
              || staged.columns().get(place).valued()
              || staged.columns().get(place).nulled())) {
        given.put(column, place);
      }
    }
  }

  GuardSql guard() {
    return new GuardSql(target.rules(), staged, this);
  }

  boolean isGiven(Column column) {
    return given.containsKey(column);
  }

  /** Whether the staged row sets the column to NULL. */
  String nulled(Column column) {
    return "get_bit(g._nulls, " + given.get(column) + ") = 1";
  }

  Stream<Column> given() {
    return given.keySet().stream();
  }

  Stream<Column> written() {
    return table.columns().stream().filter(column -> given.containsKey(column) || computed(column));
  }

  /** The columns that any {@code set} expression may read. */
  Stream<Column> read() {
    return table.columns().stream()
        .filter(other -> written().anyMatch(column -> computed(column) && mentions(column, other)));
  }

  /** Errs towards yes, which costs only a value that is not used. */
  private boolean mentions(Column computedColumn, Column other) {
    Pattern word =
        Pattern.compile(
            "(?<!\\w)" + Pattern.quote(other.name().replace("\"", "\"\"")) + "(?!\\w)",
            Pattern.CASE_INSENSITIVE);
    return !computed(other)
        && !other.generated()
        && word.matcher(target.computed().getOrDefault(computedColumn.name(), "")).find();
  }

  boolean computed(Column column) {
    return target.computed().containsKey(column.name());
  }

  boolean isKey(Column column) {
    return target.keyNames().contains(column.name());
  }

  /** Whether its value in a new row can be told without drawing on a sequence. */
  boolean foreseeable(Column column) {
    boolean numbered =
        column.identity() || String.valueOf(column.defaultSql()).contains("nextval(");
    return !numbered
        || computed(column)
        || isKey(column)
        || (given.containsKey(column) && !about(column).absent());
  }

  /** A column's value in a row that exists. */
  String updated(Column column) {
    return resolved(
        column,
        other -> {
          String stored = "t." + other.sql();
          if (!given.containsKey(other)) {
            return cast(stored, other.type().declared());
          }
          String fresh = overwritten(other);
          String kept = guard().fills(other) ? "coalesce(%s, %s)".formatted(stored, fresh) : stored;
          return guard()
              .outlives(other)
              .filter(newer -> !isKey(other))
              .map(newer -> "CASE WHEN %s THEN %s ELSE %s END".formatted(newer, kept, fresh))
              .orElse(fresh);
        });
  }

  /** The same if the stored row is the older. It keeps its own where the staged one is stale. */
  private String overwritten(Column column) {
    String stored = "t." + column.sql();
    return !isKey(column) && about(column).stale()
        ? "CASE WHEN get_bit(g._stale, %s) = 1 THEN %s ELSE %s END"
            .formatted(given.get(column), stored, givenOr(column, stored))
        : givenOr(column, stored);
  }

  /** Whether the staged row is to change the stored one; empty if each is. */
  Optional<String> updates() {
    String fills =
        written()
            .filter(column -> isGiven(column) && !isKey(column) && guard().fills(column))
            .map(
                column ->
                    " OR t.%s IS NULL AND NOT (%s IS NULL)"
                        .formatted(column.sql(), overwritten(column)))
            .collect(joining());
    return guard().outlivesRow().map(newer -> "(NOT " + newer + fills + ")");
  }

  /** A column's value in a new row. */
  String inserted(Column column) {
    return resolved(
        column,
        other -> {
          String usual = other.defaultSql();
          if (usual == null) {
            return given.containsKey(other) ? value(other) : cast("NULL", other.type().sql());
          }
          return given.containsKey(other)
              ? givenOr(other, cast(usual, other.type().sql()))
              : cast(usual, other.type().declared());
        });
  }

  /** The column's value, where this gives those of the columns that are not computed. */
  private String resolved(Column column, Function<Column, String> plain) {
    if (!computed(column)) {
      return plain.apply(column);
    }
    String row =
        table.columns().stream()
            .filter(other -> mentions(column, other))
            .map(other -> plain.apply(other) + " AS " + other.sql())
            .collect(joining(", "));
    return row.isEmpty()
        ? expression(column)
        : "(SELECT %s FROM (SELECT %s) %s)"
            .formatted(expression(column), row, Sql.identifier(table.name()));
  }

  /** The staged value, or the other one where the row gives none. */
  private String givenOr(Column column, String fallback) {
    if (isKey(column) || !about(column).absent()) {
      return value(column);
    }
    return about(column).nulled()
        ? "CASE WHEN %s THEN NULL ELSE coalesce(%s, %s) END"
            .formatted(nulled(column), value(column), fallback)
        : "coalesce(%s, %s)".formatted(value(column), fallback);
  }

  private static String cast(String value, String type) {
    return "CAST(" + value + " AS " + type + ")";
  }

  String value(Column column) {
    // After any other change of type, the value is read as it would have been at a start.
    String was = about(column).type();
    String through = was == null || column.type().takesValuesOf(was) ? "::" : "::text::";
    String value = "g.c" + given.get(column) + through + column.type().sql();
    return column.type().name().startsWith("timestamp")
            && staged.place(RowRules.upsert(column).name()) >= 0
        ? "CASE WHEN %s = '%s' THEN %s ELSE %1$s END"
            .formatted(value, RowRules.COMMIT_TIME, cast("now()", column.type().sql()))
        : value;
  }

  /** The line break ends any comment in the user's SQL. */
  String expression(Column column) {
    return cast("(" + target.computed().get(column.name()) + "\n)", column.type().sql());
  }

  StagedColumn about(Column column) {
    return staged.columns().get(requireNonNull(given.get(column)));
  }
}
