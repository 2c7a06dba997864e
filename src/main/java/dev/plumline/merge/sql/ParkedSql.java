package dev.plumline.merge.sql;

import static java.util.stream.Collectors.joining;

import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.db.Sql;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Column;
import dev.plumline.schema.Target;
import dev.plumline.stage.Lot;
import dev.plumline.stage.RejectRows;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagingSql;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * A job's table of parked rows, and the statements that move rows between it and staging.
 *
 * <p>A row that waits has {@code cells}: its values as text by column name, so that it outlasts any
 * change of the table's columns. Its {@code records} are those of the commit that it came in. A row
 * without cells only says that its key was refused. Each job has a table of its own, since on
 * Greenplum a delete locks out every other writer.
 */
public record ParkedSql(String table) {
  public ParkedSql(WorkSchema work) {
    this(work.table(work.parked().name()));
  }

  /**
   * The first two columns of a table's rows. Keys mean nothing under other key columns, or to
   * another entry.
   */
  private static String owner(Target target) {
    return Sql.literal(target.id())
        + ", "
        + Sql.literal(String.join(", ", target.keyNames()) + target.rules().share().suffix());
  }

  public static String belongsTo(Target target) {
    return "(table_name, key_columns) = (" + owner(target) + ")";
  }

  /** The condition on the rows that have waited this long. */
  public static String overdue(Duration wait) {
    return "cells IS NOT NULL AND since <= now() - interval '1 millisecond' * " + wait.toMillis();
  }

  /** Notes the keys that a query gives as refused. */
  public String insertRefused(Target target, String keys) {
    return "INSERT INTO %s (table_name, key_columns, _key, since) SELECT %s, _key, now() FROM (%s EXCEPT SELECT _key FROM %1$s WHERE %s) k"
        .formatted(table, owner(target), keys, belongsTo(target));
  }

  /**
   * Parks staged rows, in a lot or at rest. Each takes over from the parked row of its key what it
   * does not say itself, which state may have forgotten by now.
   */
  public String insertWaiting(Target target, StagedRows rows, Lot lot, long records) {
    String insert =
        """
        INSERT INTO %s
        SELECT %s, now(), (SELECT coalesce(max(_id), 0) FROM %1$s) + row_number() OVER (ORDER BY g._id),
               %s::int, g._reason, g._source, g._line, %s, %s,\s"""
            .formatted(table, owner(target), lot.value(), RejectRows.record(target, rows), records);
    return insert + (target.merges() ? mergedRows(target, rows) : appendedRows(target, rows));
  }

  private static String appendedRows(Target target, StagedRows rows) {
    return "NULL, %s, %s, NULL FROM %s g"
        .formatted(
            target.keyless() ? "g._delete, g._live" : "false, true",
            cells(rows, name -> "NULL"),
            rows.select("*"));
  }

  private String mergedRows(Target target, StagedRows rows) {
    String stale =
        list(
            rows,
            (name, place) ->
                "CASE WHEN get_bit(g._stale, %s) = 1 AND (p._key IS NULL OR NOT p._delete AND (%s = ANY (p.stale) OR (p.cells->%2$s) IS NULL)) THEN %2$s END"
                    .formatted(place, name));
    String cells = cells(rows, "CASE WHEN NOT g._delete THEN (p.cells->%s)::text END"::formatted);
    return """
        g._key, g._delete OR coalesce(p._delete, false), g._live, %s, %s
        FROM %s g LEFT JOIN (SELECT _key, _delete, cells, stale FROM %s WHERE %s) p ON p._key = g._key"""
        .formatted(cells, stale, rows.select("*"), table, belongsTo(target));
  }

  /** A staged row's values as a JSON object, with a fallback for each that it leaves out. */
  private static String cells(StagedRows rows, UnaryOperator<String> fallback) {
    String fields =
        list(
            rows,
            (name, place) ->
                "to_json(%s::text)::text || ':' || CASE WHEN get_bit(g._nulls, %s) = 1 THEN 'null' ELSE coalesce(to_json(g.c%2$s::text)::text, %s) END"
                    .formatted(name, place, fallback.apply(name)));
    return "('{' || array_to_string(" + fields + ", ',') || '}')::jsonb";
  }

  /** Shows a table's waiting rows as its staging would. Nothing is known of their values. */
  public record View(Target target) implements StagedRows.Layout {
    @Override
    public List<StagedColumn> columns() {
      return target.columns().stream()
          .map(column -> new StagedColumn(column.name(), null, true, true, true, true))
          .toList();
    }

    @Override
    public boolean keyed() {
      return target.merges();
    }

    @Override
    public String from(String table) {
      List<String> names = new ArrayList<>();
      StringBuilder values = new StringBuilder();
      for (Column column : target.columns()) {
        String name = Sql.literal(column.name());
        String cast = StagingSql.isMoney(column.type()) ? "::numeric" : "";
        values.append(", (cells->>%s)%s AS c%s".formatted(name, cast, names.size()));
        names.add(name);
      }
      String nulls = bits(names, "jsonb_typeof(cells->%s) = 'null'");
      return "(SELECT _id, _id AS _after, _key, _lot, _reason, _source, _line, _id AS _file, 0 AS _part, _delete, _live, _record, %s AS _nulls, %s AS _stale%s FROM %s) p"
          .formatted(nulls, bits(names, "%s = ANY (stale)"), values, table);
    }
  }

  private static String bits(List<String> names, String condition) {
    return names.stream()
        .map(name -> "CASE WHEN " + condition.formatted(name) + " THEN '1' ELSE '0' END")
        .collect(joining(", ", "array_to_string(ARRAY[", "]::text[], '')::varbit"));
  }

  /** An array with an item for each column, from its name as a literal and its place. */
  private static String list(StagedRows rows, BiFunction<String, Integer, String> item) {
    List<StagedColumn> columns = rows.columns();
    return IntStream.range(0, columns.size())
        .mapToObj(place -> item.apply(Sql.literal(columns.get(place).name()), place))
        .collect(joining(",\n", "ARRAY[", "]::text[]"));
  }
}
