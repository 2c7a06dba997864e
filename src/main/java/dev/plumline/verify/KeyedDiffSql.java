package dev.plumline.verify;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Sql;
import dev.plumline.schema.Column;
import dev.plumline.schema.Table;
import dev.plumline.verify.Mirror.OnDelete;
import dev.plumline.verify.Mirror.Part;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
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
          "(SELECT u.* FROM (SELECT _from AS _from%d, _flaw AS _flaw%1$d, %s FROM %s) u%s) u%1$d"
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
               coalesce(_place::text, md5(ROW(%s)::text)) AS _version%s
        FROM %s
        WHERE %3$s OR %4$s > 0 OR %5$s"""
        .formatted(
            mirror.unique() ? "" : "DISTINCT ON (" + keys + ")",
            keys,
            missing(),
            extra(),
            different(),
            differingColumns(),
            "coalesce(%s, CASE WHEN _copies > 0 AND NOT (ROW(%s) IS NOT NULL) THEN 'its key is NULL, so delete it yourself' END)"
                .formatted(flaw(), keys),
            mirror.cells(mirror.compared()),
            withValues ? ",\n" + mending() : "",
            sides.get(0) + joins);
  }

  /**
   * The table's rows. {@code _place} changes whenever a row is written, and {@code _copies} counts
   * the rows that have its key.
   */
  private String storedRows(@Nullable Scope scope, String only) {
    // An append-optimized table has no xmin.
    String system = mirror.plan().server().greenplum() ? "t.ctid" : "t.xmin";
    String keyList =
        Mirror.list(key, column -> ValueSql.stored(column) + " AS " + mirror.cell(column));
    String values =
        Stream.concat(mirror.compared().stream(), Stream.ofNullable(mirror.mark()))
            .map(column -> ", " + ValueSql.stored(column) + " AS " + twin(column))
            .collect(joining());
    String from = table.sql() + " t" + (scope == null ? "" : byIndex(scope));
    String rows =
        "(SELECT %s%s, %s AS _place FROM %s) r%s"
            .formatted(keyList, values, table.stored() ? system : "md5(t::text)", from, only);
    return mirror.unique()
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

  private String missing() {
    return "(%s AND _copies IS NULL OR %s AND %s)".formatted(wanted(), marked(), unmarks());
  }

  /** The number of rows too many. One that is only to be cleared counts too. */
  private String extra() {
    if (mirror.keeps()) {
      return "0";
    }
    return "(CASE WHEN _copies IS NULL THEN 0 WHEN NOT %s AND (%s OR NOT %s AND %s) THEN _copies WHEN %3$s THEN _copies - 1 ELSE 0 END)"
        .formatted(marked(), gone(), wanted(), anyDiffers());
  }

  private String different() {
    return mirror.keeps()
        ? "false"
        : "(_copies IS NOT NULL AND %s AND NOT %s AND NOT %s AND (%s IS NOT NULL OR %s))"
            .formatted(wanted(), marked(), gone(), flaw(), anyDiffers());
  }

  /** Whether upstream has the key. */
  private String wanted() {
    return any(mirror.parts().stream().map(this::present));
  }

  private String present(Part part) {
    return "_from" + number(part) + " IS NOT NULL";
  }

  private String marked() {
    Column mark = mirror.mark();
    return mark == null ? "false" : ValueSql.marked(mark, twin(mark));
  }

  /** Whether upstream has the key in a source whose records take the mark away. */
  private String unmarks() {
    return any(parts(OnDelete.MARK::equals).map(this::present));
  }

  /** Whether the row is to be deleted, or marked. */
  private String gone() {
    boolean mayStay = parts(rule -> rule == OnDelete.CLEAR || rule == OnDelete.IGNORE).count() > 0;
    return "(NOT %s AND %s OR %s)"
        .formatted(wanted(), mayStay ? leftOver(OnDelete.REMOVE) : "true", leftOver(OnDelete.MARK));
  }

  /** Whether the row has values of an entry whose sources lack the key. */
  private String leftOver(OnDelete rule) {
    return any(
        parts(rule::equals)
            .flatMap(
                part ->
                    part.compared().stream()
                        .filter(column -> column.defaultSql() == null)
                        .map(
                            column ->
                                "NOT %s AND %s::text IS NOT NULL"
                                    .formatted(present(part), twin(column)))));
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
    boolean single =
        part.sources().stream().anyMatch(source -> "real".equals(source.decoder().typeOf(column)));
    return known(part, column)
        + " AND "
        + ValueSql.differs(column.type(), twin(column), mirror.cell(column), single);
  }

  /**
   * Whether it is known what a column should hold. Where the entry's sources lack the key, that is
   * NULL, unless a delete leaves values or another entry's insert gives defaults.
   */
  private String known(Part part, Column column) {
    boolean empties =
        part.onDelete() == OnDelete.CLEAR
            || (part.onDelete() == OnDelete.REMOVE && column.defaultSql() == null);
    String giving =
        IntStream.range(0, part.sources().size())
            .filter(i -> part.sources().get(i).decoder().typeOf(column) != null)
            .mapToObj(Integer::toString)
            .collect(joining(", "));
    return "coalesce(_from%d IN (%s), %s)".formatted(number(part), giving, empties);
  }

  private String flaw() {
    return mirror.parts().stream()
        .map(part -> "_flaw" + number(part))
        .collect(joining(", ", "coalesce(", ")"));
  }

  /** The row that mends a difference, with the columns that staging gives it. */
  private String mending() {
    String removes = mirror.mark() == null && !mirror.keeps() ? gone() : "false";
    List<String> nulls = new ArrayList<>();
    List<String> list = new ArrayList<>();
    list.add(
        "(%s OR coalesce(_copies, 1) > 1 AND %s) AS _delete, NOT %1$s AS _live"
            .formatted(removes, wanted()));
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
    if (column.equals(mirror.mark())) {
      String value =
          ValueSql.isFlag(column) ? gone() : "(CASE WHEN %s THEN now() END)".formatted(gone());
      return new Given(any(Stream.of(gone(), missing())), value + "::" + column.type().sql());
    }
    String cell = mirror.cell(column);
    for (Part part : mirror.parts()) {
      if (part.compared().contains(column)) {
        return new Given(known(part, column) + " AND NOT " + gone(), cell);
      }
    }
    // A fact is that of the last record, which a stored row keeps.
    return new Given(missing() + " AND " + cell + " IS NOT NULL", cell);
  }

  private Stream<Part> parts(Predicate<OnDelete> rule) {
    return mirror.parts().stream().filter(part -> rule.test(part.onDelete()));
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
