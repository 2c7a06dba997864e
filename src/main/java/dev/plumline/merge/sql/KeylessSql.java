package dev.plumline.merge.sql;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Server;
import dev.plumline.schema.Column;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * The statements that remove one equal row from a table without a key, for each staged delete.
 *
 * <p>Rows are compared by their image: their values as one text. So NULL equals NULL, a type needs
 * no equality of its own, and the join can hash. The nth delete of an image takes the nth stored
 * row that has it.
 */
public final class KeylessSql {
  private final Server server;
  private final Target target;
  private final StagedRows staged;
  private final ColumnSql values;

  public KeylessSql(Server server, Target target, StagedRows staged) {
    this.server = server;
    this.target = target;
    this.staged = staged;
    values = new ColumnSql(target, staged);
  }

  /** Gives each mask that the deletes have: a 1 for each staged column that they compare. */
  public String masks() {
    return "SELECT DISTINCT %s FROM %s g".formatted(mask(), staged.select("*", " AND _delete"));
  }

  private String mask() {
    return IntStream.range(0, staged.columns().size())
        .mapToObj(
            "CASE WHEN c%1$s IS NULL THEN coalesce(get_bit(_nulls, %1$s), 0) ELSE 1 END"::formatted)
        .collect(joining(", ", "array_to_string(ARRAY[", "]::int[], '')"));
  }

  /** Gives the ids of the deletes that find no row. */
  public String unmatched(String mask) {
    return "SELECT w._id FROM %s w LEFT JOIN %s h USING (image, n) WHERE h.place IS NULL"
        .formatted(wanted(mask), held(mask));
  }

  public String delete(String mask) {
    return "DELETE FROM %s t\nWHERE %s IN (SELECT h.place FROM %s w JOIN %s h USING (image, n))"
        .formatted(target.table().sql(), place(), wanted(mask), held(mask));
  }

  private String wanted(String mask) {
    return "(SELECT _id, image, row_number() OVER (PARTITION BY image ORDER BY _id) AS n FROM %s g)"
        .formatted(deletes(mask));
  }

  private String held(String mask) {
    return """
        (SELECT place, image, row_number() OVER (PARTITION BY image ORDER BY rest) AS n
         FROM (SELECT %s AS place, %s AS image, %s AS rest FROM %s t) t WHERE image IN (SELECT image FROM %s g))"""
        .formatted(
            place(),
            image(mask, column -> "t." + column.sql()),
            rest(mask),
            target.table().sql(),
            deletes(mask));
  }

  /** A delete that is older than a column means a row with NULL there, so such rows sort first. */
  private String rest(String mask) {
    List<String> compared = compared(mask).stream().map(Column::name).toList();
    return target.table().columns().stream()
        .filter(column -> !compared.contains(column.name()))
        .map(column -> "t." + column.sql() + " IS NOT NULL")
        .collect(joining(", ", "ARRAY[", "]::boolean[]"));
  }

  private String deletes(String mask) {
    String image =
        image(
            mask,
            column -> "CAST(%s AS %s)".formatted(values.value(column), column.type().declared()));
    String rows = staged.select("*", " AND _delete AND %s = '%s'".formatted(mask(), mask));
    return "(SELECT _id, %s AS image FROM %s g)".formatted(image, rows);
  }

  private String place() {
    return "concat(t.tableoid, t.ctid" + (server.greenplum() ? ", t.gp_segment_id)" : ")");
  }

  private List<Column> compared(String mask) {
    return values
        .given()
        .filter(column -> mask.charAt(staged.place(column.name())) == '1')
        .toList();
  }

  private String image(String mask, Function<Column, String> value) {
    return compared(mask).stream()
        .map(column -> text(column, value.apply(column)))
        .collect(joining(", ", "ROW(", ")::text"));
  }

  /** A numeric of any scale shows zeros at its end, which are no part of its value. */
  private static String text(Column column, String value) {
    return column.type().name().equals("numeric") && column.type().modifier() < 0
        ? "rtrim((%s + 0.0)::text, '0')".formatted(value)
        : value;
  }
}
