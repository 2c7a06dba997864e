package dev.plumline.merge.sql;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Sql;
import dev.plumline.schema.Column;
import dev.plumline.schema.Target;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Queries that find the staged rows which a constraint would refuse, without writing any. Each
 * gives a row's {@code _id}, and as {@code _test} the number of the test that it fails, or NULL.
 * This class takes every row to be new, as an appended one is.
 */
public sealed class ScreenSql {
  /** The test of a row whose fate depends on another staged row, which must go first. */
  public static final int LATER = 0;

  /** A condition that fails if it is false. */
  public record CheckConstraint(String sql, List<String> columns) {}

  /** A unique index over the rows that meet its predicate. */
  public record Unique(List<String> expressions, String predicate) {}

  /** The columns of {@code child} that refer to those of {@code parent}. */
  public record ForeignKey(
      String child, List<String> columns, String parent, List<String> referenced) {}

  final Target target;
  final ColumnSql values;
  private final InsertSql insert;
  private final Map<String, String> collations;

  /** A name for the staged row's id that no column has. */
  final String id;

  ScreenSql(InsertSql insert, Map<String, String> collations) {
    this.insert = insert;
    this.target = insert.target;
    this.values = insert.values;
    this.collations = collations;
    String free = "_id";
    while (target.table().column(free).isPresent()) {
      free += "_";
    }
    id = free;
  }

  /** Whether it can be told what these columns will hold. */
  public boolean foresees(List<String> columns) {
    return columns.stream()
        .allMatch(name -> target.table().column(name).filter(values::foreseeable).isPresent());
  }

  /** Tests 1 and up are the checks, in order. */
  public String violations(List<CheckConstraint> checks) {
    String tests =
        each(checks, i -> "WHEN NOT (%s) THEN %s".formatted(checks.get(i).sql(), i + 1), " ");
    return "SELECT %s AS _id, CASE %s END AS _test FROM %s".formatted(id, tests, rows(false));
  }

  /** Test 1 is for rows whose parent is neither stored nor among them. */
  public String orphans(ForeignKey key) {
    List<String> own = qualified(Sql.identifier(target.table().name()), key.columns());
    List<String> referenced = qualified("_parent", key.referenced());
    String among =
        !key.parent().equals(key.child())
            ? ""
            : " LEFT JOIN (SELECT DISTINCT %s FROM %s) _parent ON %s WHERE %s IS NULL"
                .formatted(
                    key.referenced().stream().map(Sql::identifier).collect(joining(", ")),
                    rows(false),
                    equal(own, referenced),
                    referenced.get(0));
    return "SELECT %s AS _id, CASE WHEN %s AND NOT EXISTS (SELECT 1 FROM %s _parent WHERE %s) THEN 1 END AS _test FROM %s%s"
        .formatted(id, notNull(own), key.parent(), equal(own, referenced), rows(false), among);
  }

  /** Test 1 is for deletes of rows that have children. */
  public static String parents(MergeSql merge, Step step, ForeignKey key) {
    return "SELECT g._id, CASE WHEN EXISTS (SELECT 1 FROM %s _child WHERE %s) THEN 1 END AS _test FROM %s t, %s g WHERE %s"
        .formatted(
            key.child(),
            equal(qualified("_child", key.columns()), qualified("t", key.referenced())),
            merge.table.sql(),
            merge.rows(step),
            merge.deleted(step));
  }

  /**
   * Test 1 is for rows whose value a stored row holds and keeps. {@link #LATER} is for those whose
   * value is held by a row that is staged too, or is given by an earlier staged row. Empty for an
   * index on a merged table's key.
   */
  public Optional<String> duplicates(Unique index) {
    List<String> parts = index.expressions();

    String listed = each(parts, i -> parts.get(i) + " AS " + id + i, ", ");
    String keys =
        target.keyNames().stream().map(key -> ", " + Sql.identifier(key)).collect(joining());
    List<String> wanted = IntStream.range(0, parts.size()).mapToObj(i -> "n." + id + i).toList();
    String same =
        equal(IntStream.range(0, parts.size()).mapToObj(i -> "t." + id + i).toList(), wanted);
    String holders =
        "(SELECT %s%s FROM %s WHERE %s) t"
            .formatted(listed, keys, target.table().sql(), index.predicate());
    // PostgreSQL looks each value up in the index. Greenplum would scan the table for each.
    String joined =
        insert.server.greenplum()
            ? holders + " ON " + same
            : "LATERAL (SELECT * FROM %s WHERE %s OFFSET 0) t ON true".formatted(holders, same);
    return Optional.of(
        """
        SELECT n.%1$s AS _id,
               CASE WHEN t.%1$s0 IS NOT NULL THEN %2$s
                    WHEN row_number() OVER (PARTITION BY %3$s ORDER BY n.%1$s_order) > 1 THEN %4$s END AS _test
        FROM (SELECT %1$s, %1$s_order, %5$s FROM %6$s WHERE %7$s) n LEFT JOIN %8$s%9$s
        WHERE %10$s"""
            .formatted(
                id,
                testIfHeld(),
                String.join(", ", wanted),
                LATER,
                listed,
                rows(true),
                index.predicate(),
                joined,
                joinStagedHolder(),
                notNull(wanted)));
  }

  String testIfHeld() {
    return "1";
  }

  /** What joins the row that holds a value, {@code t}, to its staged row. */
  String joinStagedHolder() {
    return "";
  }

  String sourceOrder() {
    return "g._file, g._source, g._line, g._part";
  }

  /** The staged rows, {@code g}, and what {@link #written} needs beside them. */
  String from() {
    return insert.liveRows() + " g";
  }

  String written(Column column) {
    return values.inserted(column);
  }

  /**
   * The rows as they would be written, under the table's name, and numbered in source order if
   * asked.
   */
  private String rows(boolean ordered) {
    List<Column> columns = target.table().columns().stream().filter(values::foreseeable).toList();
    String number =
        ordered ? ", row_number() OVER (ORDER BY %s) AS %s_order".formatted(sourceOrder(), id) : "";
    String list =
        columns.stream()
            .filter(column -> !column.generated())
            .map(column -> named(column, written(column)))
            .collect(joining());
    String plain = "SELECT g._id AS %s%s%s FROM %s".formatted(id, number, list, from());
    String generated =
        columns.stream()
            .filter(Column::generated)
            .map(column -> named(column, String.valueOf(column.defaultSql())))
            .collect(joining());
    return "(SELECT *%s FROM (%s) %3$s) %3$s"
        .formatted(generated, plain, Sql.identifier(target.table().name()));
  }

  private String named(Column column, String value) {
    String collation = collations.getOrDefault(column.name(), "");
    return ", CAST(%s AS %s)%s AS %s"
        .formatted(value, column.type().declared(), collation, column.sql());
  }

  private static List<String> qualified(String table, List<String> columns) {
    return columns.stream().map(name -> table + "." + Sql.identifier(name)).toList();
  }

  private static String equal(List<String> left, List<String> right) {
    return each(left, i -> left.get(i) + " = " + right.get(i), " AND ");
  }

  private static String notNull(List<String> values) {
    return each(values, i -> values.get(i) + " IS NOT NULL", " AND ");
  }

  private static String each(List<?> list, IntFunction<String> item, String separator) {
    return IntStream.range(0, list.size()).mapToObj(item).collect(joining(separator));
  }

  /** The same for a merged table, where a row may update a stored one. */
  static final class Merged extends ScreenSql {
    private final MergeSql merge;

    Merged(MergeSql merge, Map<String, String> collations) {
      super(merge, collations);
      this.merge = merge;
    }

    @Override
    public Optional<String> duplicates(Unique index) {
      List<String> parts = index.expressions();
      return target.keyNames().stream()
              .allMatch(key -> parts.contains(key) || parts.contains(Sql.identifier(key)))
          ? Optional.empty()
          : super.duplicates(index);
    }

    @Override
    String testIfHeld() {
      return "CASE WHEN g._id IS NULL THEN 1 WHEN g._id <> n.%s THEN %s END".formatted(id, LATER);
    }

    @Override
    String joinStagedHolder() {
      return " LEFT JOIN " + merge.liveRows() + " g ON " + merge.sameKey();
    }

    @Override
    String sourceOrder() {
      return "g._source, g._line";
    }

    @Override
    String from() {
      return "%s LEFT JOIN %s t ON %s WHERE CASE WHEN t.%s IS NULL THEN %s ELSE %s END"
          .formatted(
              super.from(),
              merge.matches("t.*"),
              merge.sameKey(),
              Sql.identifier(target.keyNames().get(0)),
              values.guard().makesRow().orElse("true"),
              merge.updates() ? values.updates().orElse("true") : "false");
    }

    @Override
    String written(Column column) {
      String key = Sql.identifier(target.keyNames().get(0));
      return "CASE WHEN t.%s IS NULL THEN %s ELSE CAST(%s AS %s) END"
          .formatted(key, values.inserted(column), values.updated(column), column.type().sql());
    }
  }
}
