package dev.plumline.merge.sql;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Server;
import dev.plumline.db.Sql;
import dev.plumline.schema.Column;
import dev.plumline.schema.Table;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The statements that apply staged rows to a table, in SQL that PostgreSQL 9.4 takes. {@code t} is
 * the target and {@code g} the staged rows. Columns that none of the rows gives are left out.
 */
public final class MergeSql {
  private static final String OVERRIDING = " OVERRIDING SYSTEM VALUE";

  private final Server server;
  private final Target plan;
  private final Table table;
  private final StagedRows staged;
  private final Lookup lookup;
  private final ColumnSql values;

  public MergeSql(Server server, Target plan, StagedRows staged, Lookup lookup) {
    this.server = server;
    this.plan = plan;
    this.table = plan.table();
    this.staged = staged;
    this.lookup = lookup;
    values = new ColumnSql(plan, staged);
  }

  /** Which of the rows that delete their key. */
  public enum Deletes {
    ALL("_delete"),
    REPLACED("_delete AND _live"),
    FINAL("_delete AND NOT _live");

    public final String condition;

    Deletes(String condition) {
      this.condition = condition;
    }
  }

  public String delete(Deletes which) {
    return """
        DELETE FROM %s t
        USING %s g
        WHERE %s"""
        .formatted(table.sql(), rows(which.condition), match(which.condition));
  }

  ColumnSql values() {
    return values;
  }

  /** Whether any row may change its distribution or partition column. */
  public boolean moves() {
    return !placing().isEmpty();
  }

  private List<Column> placing() {
    return values.written().filter(column -> places(column) && !values.isKey(column)).toList();
  }

  /**
   * Moves such rows, which Greenplum cannot always do in an update: the row is inserted as it will
   * be, then deleted as it was.
   *
   * @param current the columns that the table has now, without generated ones
   */
  public List<String> move(List<String> current) {
    String moves =
        match("_live")
            + placing().stream()
                .map(
                    column ->
                        "t.%s IS DISTINCT FROM CAST(%s AS %s)"
                            .formatted(
                                column.sql(), values.updated(column), column.type().declared()))
                .collect(joining(" OR ", "\n  AND (", ")"));

    return List.of(
        """
        INSERT INTO %s (%s)%s
        SELECT %s
        FROM %1$s t, %s g
        WHERE %s"""
            .formatted(
                table.sql(),
                current.stream().map(Sql::identifier).collect(joining(", ")),
                server.version() >= 100000 ? OVERRIDING : "",
                current.stream()
                    .map(
                        name ->
                            table
                                .column(name)
                                .map(values::updated)
                                .orElse("t." + Sql.identifier(name)))
                    .collect(joining(",\n       ")),
                rows("_live"),
                moves),
        """
        DELETE FROM %s t
        USING %s g
        WHERE %s"""
            .formatted(table.sql(), rows("_live"), moves));
  }

  /** Empty if the rows give nothing but their keys. */
  public Optional<String> update() {
    return update(
        values
            .written()
            .filter(
                column ->
                    !values.isKey(column)
                        && !places(column)
                        && column.filling() != Column.Filling.IDENTITY_ALWAYS)
            .map(column -> column.sql() + " = " + values.updated(column)));
  }

  /**
   * Gives rows what a delete and an insert would, for those that others refer to. An identity
   * stays.
   *
   * @param current as for {@link #move}
   */
  public Optional<String> replace(List<String> current) {
    return update(
        current.stream()
            .filter(
                name ->
                    table
                        .column(name)
                        .filter(column -> values.isKey(column) || column.identity())
                        .isEmpty())
            .map(
                name ->
                    Sql.identifier(name)
                        + " = "
                        + table.column(name).map(values::inserted).orElse("DEFAULT")));
  }

  private Optional<String> update(Stream<String> each) {
    String assignments = each.collect(joining(",\n    "));
    return assignments.isEmpty()
        ? Optional.empty()
        : Optional.of(
            """
        UPDATE %s t
        SET %s
        FROM %s g
        WHERE %s"""
                .formatted(table.sql(), assignments, rows("_live"), match("_live")));
  }

  /**
   * An identity's next value cannot be asked for without a grant, so rows that lack one get a
   * statement without that column.
   */
  public List<String> insert() {
    List<Column> optional =
        values
            .given()
            .filter(
                column ->
                    column.identity() && !values.isKey(column) && values.about(column).absent())
            .toList();
    List<String> statements = new ArrayList<>();
    for (int lacking = 0; lacking < 1 << optional.size(); lacking++) {
      List<Column> columns = new ArrayList<>(values.written().toList());
      List<String> conditions = new ArrayList<>();
      for (int i = 0; i < optional.size(); i++) {
        boolean lacks = (lacking >> i & 1) == 1;
        conditions.add(values.value(optional.get(i)) + (lacks ? " IS NULL" : " IS NOT NULL"));
        if (lacks) {
          columns.remove(optional.get(i));
        }
      }
      statements.add(insert(columns, conditions));
    }
    return statements;
  }

  private String insert(List<Column> columns, List<String> conditions) {
    if (plan.merges()) {
      conditions.add(
          "NOT EXISTS (SELECT 1 FROM %s t WHERE %s)"
              .formatted(
                  matches(keys().map(key -> "t." + key.sql()).collect(joining(", "))), sameKey()));
    }
    // An expression sees a column's default only if the statement computes it, and then the row
    // must get that very value.
    values
        .read()
        .filter(column -> !columns.contains(column) && !column.identity())
        .forEach(columns::add);
    List<Column> plain = columns.stream().filter(column -> !values.computed(column)).toList();
    String source =
        "SELECT %s\nFROM %s g%s"
            .formatted(
                plain.stream()
                    .map(column -> values.inserted(column) + " AS " + column.sql())
                    .collect(joining(",\n       ")),
                rows(plan.merges() ? "_live" : "true"),
                conditions.isEmpty() ? "" : "\nWHERE " + String.join("\n  AND ", conditions));
    if (!plan.computed().isEmpty()) {
      source =
          "SELECT %s FROM (%s) %s"
              .formatted(
                  columns.stream()
                      .map(
                          column ->
                              values.computed(column) ? values.expression(column) : column.sql())
                      .collect(joining(", ")),
                  source,
                  Sql.identifier(table.name()));
    }
    return "INSERT INTO %s%s%s\n%s"
        .formatted(
            table.sql(),
            columns.isEmpty() ? "" : " (" + names(columns) + ")",
            overriding(columns),
            source);
  }

  /**
   * The stored rows that have a live staged one. Joining first keeps the target out of the hash
   * table of a further join, and OFFSET stops the planner from undoing that.
   */
  String matches(String list) {
    return "(SELECT %s FROM %s t, %s g WHERE %s OFFSET 0)"
        .formatted(list, table.sql(), rows("_live"), match("_live"));
  }

  String rows(String condition) {
    // The planner takes each such condition to leave one row in two hundred.
    return staged.select(
        "*",
        " AND "
            + condition
            + (plan.merges() && lookup.understated()
                ? " AND _id + 0 = _id AND _after + 0 = _after"
                : ""));
  }

  String match(String condition) {
    List<Column> indexed =
        keys().filter(key -> lookup.indexColumns().contains(key.name())).toList();
    if (indexed.isEmpty()) {
      return sameKey()
          + lookup.spans().stream().map(span -> "\n  AND " + span.sql()).collect(joining());
    }
    String listed =
        indexed.stream()
            .map(
                key ->
                    "%s = ANY (ARRAY(SELECT DISTINCT %s FROM %s g))"
                        .formatted(stored(key), values.value(key), rows(condition)))
            .collect(joining(" AND "));
    // Greenplum would copy a plain condition to the staged rows, and search the list for each one.
    String never =
        server.greenplum()
            ? " OR "
                + stored(plan.columns().get(plan.place(lookup.indexColumns().get(0))))
                + " = ANY ('{}')"
            : "";
    return sameKey() + "\n  AND (" + listed + never + ")";
  }

  String sameKey() {
    return keys().map(key -> stored(key) + " = " + values.value(key)).collect(joining(" AND "));
  }

  /** A domain over an enum has no operators of its own. */
  private static String stored(Column key) {
    return "t." + key.sql() + (key.type().labels().isEmpty() ? "" : "::" + key.type().sql());
  }

  private String overriding(List<Column> columns) {
    return columns.stream().anyMatch(column -> column.filling() == Column.Filling.IDENTITY_ALWAYS)
        ? OVERRIDING
        : "";
  }

  private static String names(List<Column> columns) {
    return columns.stream().map(Column::sql).collect(joining(", "));
  }

  private Stream<Column> keys() {
    return plan.keyColumns().stream();
  }

  private boolean places(Column column) {
    return server.greenplum()
        && (table.distribution().columns().contains(column.name())
            || table.partitionColumns().contains(column.name()));
  }
}
