package dev.plumline.verify;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.TableSpec.OnDelete;
import dev.plumline.db.Sql;
import dev.plumline.schema.Column;
import dev.plumline.schema.Table;
import dev.plumline.verify.Mirror.Part;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The differences of a table that has a key, from one full join of the table and its copies.
 * Upstream's values are {@code c0}, {@code c1} and so on, and the stored ones {@code tc0}, {@code
 * tc1}. With several entries, the table should be the full join of their sources.
 */
final class KeyedDiffSql implements DiffSql {
  private final Mirror mirror;
  private final Table table;
  private final List<Column> key;
  private final String keys;

  KeyedDiffSql(Mirror mirror) {
    this.mirror = mirror;
    table = mirror.target().table();
    key = mirror.target().keyColumns();
    keys = mirror.cells(key);
  }

  @Override
  public String differences(@Nullable Scope scope, boolean withValues) {
    String only = scope == null ? "" : " JOIN %s s USING (%s)".formatted(scope.table(), keys);
    List<String> sides = new ArrayList<>();
    for (Part part : mirror.parts()) {
      String values = Mirror.list(part.given(), column -> DiffSql.copied(mirror, column));
      sides.add(
          "(SELECT u.* FROM (SELECT _from AS _from%d, _flaw AS _flaw%1$d, _stamp AS _stamp%1$d, %s FROM %s) u%s) u%1$d"
              .formatted(number(part), values, mirror.copy(part), only));
    }
    sides.add(storedRows(scope, only) + " t");
    String joins =
        sides.stream()
            .skip(1)
            .map(side -> "\nFULL JOIN " + side + " USING (" + keys + ")")
            .collect(joining());
    return """
        SELECT %s %s, ROW(%2$s)::text AS _key,
               %s::int::bigint AS _missing, %s::bigint AS _extra, %s::int::bigint AS _different,
               CASE WHEN %5$s THEN %s END AS _columns, %s AS _flaw,
               coalesce(_place::text || '/', concat(md5(ROW(%s)::text), %s)) AS _version%s
        FROM %s
        WHERE %3$s OR %4$s > 0 OR %5$s"""
        .formatted(
            mirror.target().uniqueKey() ? "" : "DISTINCT ON (" + keys + ")",
            keys,
            missing(),
            extra(),
            different(),
            differingColumns(),
            "coalesce(%s, CASE WHEN _copies > 0 AND NOT (ROW(%s) IS NOT NULL) THEN 'its key is NULL, so delete it yourself' END)"
                .formatted(flaw(), keys),
            mirror.cells(mirror.compared()),
            ofEachPart("_stamp"),
            withValues ? ",\n" + mending() : "",
            sides.get(0) + joins);
  }

  /**
   * The table's rows. {@code _place} changes whenever a row is written, and {@code _copies} counts
   * the rows that have its key.
   */
  private String storedRows(@Nullable Scope scope, String only) {
    String keyList =
        Mirror.list(key, column -> ValueSql.stored(column) + " AS " + mirror.cell(column));
    String values =
        Stream.concat(mirror.compared().stream(), mirror.marks().stream())
            .map(column -> ", " + ValueSql.stored(column) + " AS " + twin(column))
            .collect(joining());
    String from = table.sql() + " t" + (scope == null ? "" : byIndex(scope));
    String rows =
        "(SELECT %s%s, %s AS _place FROM %s) r%s"
            .formatted(keyList, values, ValueSql.stamp(mirror), from, only);
    return mirror.target().uniqueKey()
        ? "(SELECT r.*, 1 AS _copies FROM %s)".formatted(rows)
        : """
          (SELECT r.*, coalesce(d.n, 1) AS _copies FROM %s
           LEFT JOIN (SELECT %s, count(*) AS n FROM (SELECT %s FROM %s) k%s
                      GROUP BY %2$s HAVING count(*) > 1) d USING (%2$s))"""
            .formatted(rows, keys, keyList, from, only);
  }

  private String byIndex(Scope scope) {
    Column first = scope.indexed();
    if (first == null) {
      return "";
    }
    // Greenplum would copy a plain condition to the other side of the join.
    String never = mirror.plan().server().greenplum() ? " OR %1$s = ANY ('{}')" : "";
    return (" WHERE %s = ANY (ARRAY(SELECT DISTINCT %s FROM %s))" + never)
        .formatted(ValueSql.stored(first), mirror.cell(first), scope.table());
  }

  /** A marked row counts as absent. */
  private String missing() {
    String revived =
        any(mirror.parts().stream().map(part -> present(part) + " AND " + marked(part)));
    return "(%s AND _copies IS NULL OR %s)".formatted(wanted(), revived);
  }

  /** The number of rows too many. One that is only to be marked or cleared counts too. */
  private String extra() {
    return "(CASE WHEN _copies IS NULL THEN 0 WHEN %s OR %s OR NOT %s AND %s THEN _copies WHEN %3$s THEN _copies - 1 ELSE 0 END)"
        .formatted(toRemove(), anyToMark(), wanted(), anyDiffers());
  }

  private String different() {
    return "(_copies IS NOT NULL AND %s AND (%s IS NOT NULL OR %s) AND NOT %s AND NOT %s)"
        .formatted(wanted(), flaw(), anyDiffers(), missing(), anyToMark());
  }

  /** Whether upstream has the key. */
  private String wanted() {
    return any(mirror.parts().stream().map(this::present));
  }

  private String present(Part part) {
    return "_from" + number(part) + " IS NOT NULL";
  }

  private String marked(Part part) {
    return any(part.mark().map(mark -> ValueSql.marked(mark, twin(mark))));
  }

  /** Whether no source has the key, and the deletes that said so would have removed the row. */
  private String toRemove() {
    List<Part> removing =
        mirror.parts().stream().filter(part -> part.onDelete() == OnDelete.REMOVE).toList();
    return "(NOT %s AND %s)"
        .formatted(
            wanted(),
            removing.equals(mirror.parts()) ? "true" : any(removing.stream().map(this::leftOver)));
  }

  private String anyToMark() {
    return any(mirror.parts().stream().map(this::toMark));
  }

  /** Another entry may have made the row, so that no delete of this one's ever came. */
  private String toMark(Part part) {
    return any(
        part.mark()
            .map(
                mark ->
                    "_copies IS NOT NULL AND NOT %s AND NOT %s AND %s"
                        .formatted(
                            present(part),
                            marked(part),
                            mirror.parts().size() == 1 ? "true" : leftOver(part))));
  }

  /** Whether the row has values that only this entry can have given it. */
  private String leftOver(Part part) {
    return any(
        part.compared().stream()
            .filter(column -> column.defaultSql() == null)
            .map(column -> twin(column) + "::text IS NOT NULL"));
  }

  private String anyDiffers() {
    return any(
        mirror.parts().stream()
            .flatMap(part -> part.compared().stream().map(column -> differs(part, column))));
  }

  private String differingColumns() {
    return mirror.parts().stream()
        .flatMap(
            part ->
                part.compared().stream()
                    .map(
                        column ->
                            "CASE WHEN %s THEN %s END"
                                .formatted(differs(part, column), Sql.literal(column.name()))))
        .collect(joining(", ", "array_remove(ARRAY[", "]::text[], NULL)"));
  }

  private String differs(Part part, Column column) {
    return known(part, column)
        + " AND "
        + ValueSql.differs(part, column, twin(column), mirror.cell(column));
  }

  /**
   * Whether it is known what a column should hold. Where the entry's sources lack the key, that is
   * NULL, unless a delete leaves values or another entry's insert gives defaults.
   */
  private String known(Part part, Column column) {
    boolean empties =
        (part.onDelete() == OnDelete.CLEAR || part.onDelete() == OnDelete.REMOVE)
            && (column.defaultSql() == null || mirror.parts().size() == 1);
    String giving =
        IntStream.range(0, part.sources().size())
            .filter(i -> part.sources().get(i).decoder().typeOf(column) != null)
            .mapToObj(Integer::toString)
            .collect(joining(", "));
    return "coalesce(_from%d IN (%s), %s)".formatted(number(part), giving, empties);
  }

  private String flaw() {
    return "coalesce(" + ofEachPart("_flaw") + ")";
  }

  private String ofEachPart(String column) {
    return mirror.parts().stream().map(part -> column + number(part)).collect(joining(", "));
  }

  /** The row that mends a difference, with the columns that staging gives it. */
  private String mending() {
    List<String> nulls = new ArrayList<>();
    List<String> list = new ArrayList<>();
    list.add(
        "(%s OR coalesce(_copies, 1) > 1 AND %s) AS _delete, NOT %1$s AS _live"
            .formatted(toRemove(), wanted()));
    for (Column column : mirror.target().columns()) {
      Given given = given(column);
      nulls.add("(%s AND %s::text IS NULL)::int::bit".formatted(given.when(), given.value()));
      if (!key.contains(column)) {
        list.add(
            "CASE WHEN %s THEN %s END AS %s"
                .formatted(given.when(), given.value(), mirror.cell(column)));
      }
    }
    list.add("(" + String.join(" || ", nulls) + ")::varbit AS _nulls");
    return String.join(",\n", list);
  }

  /** A column's value in a row that mends, and when the row gives it. */
  private record Given(String when, String value) {}

  private Given given(Column column) {
    String cell = mirror.cell(column);
    for (Part part : mirror.parts()) {
      if (part.mark().anyMatch(column::equals)) {
        String value =
            ValueSql.isFlag(column)
                ? toMark(part)
                : "(CASE WHEN %s THEN now() END)".formatted(toMark(part));
        return new Given(
            any(Stream.of(toMark(part), present(part))), value + "::" + column.type().sql());
      }
      if (part.compared().contains(column)) {
        return new Given(known(part, column), cell);
      }
    }
    // A fact is that of the last record, which a stored row keeps.
    return new Given(
        "(%s OR coalesce(_copies, 1) > 1) AND %s IS NOT NULL".formatted(missing(), cell), cell);
  }

  private int number(Part part) {
    return mirror.parts().indexOf(part);
  }

  private String twin(Column column) {
    return "t" + mirror.cell(column);
  }

  private static String any(Stream<String> conditions) {
    return Stream.concat(conditions, Stream.of("false")).collect(joining(" OR ", "(", ")"));
  }
}
