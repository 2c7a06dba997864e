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
import java.util.Map;

/**
 * The statements that add staged rows to a table, in SQL that PostgreSQL 9.4 takes. {@code t} is
 * the target and {@code g} the staged rows. Columns that none of the rows gives are left out.
 */
public sealed class InsertSql permits MergeSql {
  static final String OVERRIDING = " OVERRIDING SYSTEM VALUE";

  final Server server;
  final Target target;
  final Table table;
  final StagedRows staged;
  final ColumnSql values;

  public InsertSql(Server server, Target target, StagedRows staged) {
    this.server = server;
    this.target = target;
    this.table = target.table();
    this.staged = staged;
    values = new ColumnSql(target, staged);
  }

  /** The queries that find those of the rows which the table would refuse. */
  public ScreenSql screen(Map<String, String> collations) {
    return new ScreenSql(this, collations);
  }

  /** The staged rows that leave a row in the table. */
  String liveRows() {
    return staged.select("*", target.keyless() ? " AND _live" : " AND true");
  }

  public List<String> insert() {
    return insertWhere(List.of());
  }

  /**
   * An identity's next value cannot be asked for without a grant, so rows that lack one get a
   * statement without that column.
   */
  List<String> insertWhere(List<String> always) {
    List<Column> optional =
        values
            .given()
            .filter(Column::identity)
            .filter(column -> !values.isKey(column) && values.about(column).absent())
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
      conditions.addAll(always);
      statements.add(insert(columns, conditions));
    }
    return statements;
  }

  private String insert(List<Column> columns, List<String> conditions) {
    // An expression sees a column's default only if the statement computes it, and then the row
    // must get that very value.
    values
        .read()
        .filter(column -> !columns.contains(column) && !column.identity())
        .forEach(columns::add);
    List<Column> plain = columns.stream().filter(column -> !values.computed(column)).toList();
    String inserted =
        plain.stream()
            .map(column -> values.inserted(column) + " AS " + column.sql())
            .collect(joining(",\n       "));
    String where = conditions.isEmpty() ? "" : "\nWHERE " + String.join("\n  AND ", conditions);
    String source = "SELECT %s\nFROM %s g%s".formatted(inserted, liveRows(), where);
    if (!target.computed().isEmpty()) {
      String list =
          columns.stream()
              .map(column -> values.computed(column) ? values.expression(column) : column.sql())
              .collect(joining(", "));
      source = "SELECT %s FROM (%s) %s".formatted(list, source, Sql.identifier(table.name()));
    }
    String names = columns.stream().map(Column::sql).collect(joining(", ", " (", ")"));
    boolean overrides =
        columns.stream().anyMatch(column -> column.filling() == Column.Filling.IDENTITY_ALWAYS);
    return "INSERT INTO %s%s%s\n%s"
        .formatted(
            table.sql(), columns.isEmpty() ? "" : names, overrides ? OVERRIDING : "", source);
  }
}
