package dev.plumline.merge;

import static java.util.stream.Collectors.joining;

import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.db.Sql;
import dev.plumline.ledger.StagingName;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.ledger.WorkSchemaFormat.Definition;
import dev.plumline.schema.Target;
import dev.plumline.stage.RejectRows;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagingSql;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * A job's table of parked rows, and the statements that move rows between it and staging.
 *
 * <p>A row that waits has {@code cells}: its values as text by column name, so that it outlasts any
 * change of the table's columns. Its {@code records} are those of the commit that it came in. A row
 * without cells only says that its key was refused. Each job has a table of its own, since on
 * Greenplum a delete locks out every other writer.
 */
public final class ParkedSql {
  private final WorkSchema work;

  public ParkedSql(WorkSchema work) {
    this.work = work;
  }

  String name() {
    return "parked_" + StagingName.fingerprint(work.job());
  }

  String table() {
    return work.table(name());
  }

  public Definition definition() {
    return new Definition(
        name(),
        """
        table_name text NOT NULL, key_columns text NOT NULL, _key text, since timestamptz NOT NULL,
        _id bigint, _lot int, _reason text, _source text, _line bigint, _delete boolean, _live boolean,
        cells jsonb, stale text[], _record text, records bigint""",
        "BY (_key)");
  }

  /** The first two columns of a table's rows. Keys mean nothing under other key columns. */
  static String owner(Target table) {
    return Sql.literal(table.id()) + ", " + Sql.literal(String.join(", ", table.keyNames()));
  }

  static String belongsTo(Target table) {
    return "(table_name, key_columns) = (" + owner(table) + ")";
  }

  /** The condition on the rows that have waited this long. */
  static String overdue(Duration wait) {
    return "cells IS NOT NULL AND since <= now() - interval '1 millisecond' * " + wait.toMillis();
  }

  /** Notes the keys that a query gives as refused. */
  public String insertRefused(Target table, String keys) {
    return "INSERT INTO %s SELECT %s, _key, now() FROM (%s EXCEPT SELECT _key FROM %1$s WHERE %s) k"
        .formatted(table(), owner(table), keys, belongsTo(table));
  }

  /**
   * Parks staged rows, in a lot or at rest. Each takes over from the parked row of its key what it
   * does not say itself, which state may have forgotten by now.
   */
  String insertWaiting(Target table, StagedRows rows, String lot, long records) {
    boolean merges = table.merges();
    String kept = merges ? "NOT g._delete" : "false";
    String cells =
        list(
            rows,
            place ->
                "to_json(%s::text)::text || ':' || CASE WHEN get_bit(g._nulls, %s) = 1 THEN 'null' ELSE coalesce(to_json(g.c%2$s::text)::text, CASE WHEN %s THEN (p.cells->%1$s)::text END) END"
                    .formatted(name(rows, place), place, kept));
    String stale =
        list(
            rows,
            place ->
                "CASE WHEN get_bit(g._stale, %s) = 1 AND (p._key IS NULL OR NOT p._delete AND (%s = ANY (p.stale) OR (p.cells->%2$s) IS NULL)) THEN %2$s END"
                    .formatted(place, name(rows, place)));
    return """
        INSERT INTO %s
        SELECT %s, %s, now(), (SELECT coalesce(max(_id), 0) FROM %1$s) + row_number() OVER (ORDER BY g._id),
               %s, g._reason, g._source, g._line, %s,
               ('{' || array_to_string(%s, ',') || '}')::jsonb, %s, %s, %s
        FROM %s g LEFT JOIN (SELECT _key, _delete, cells, stale FROM %1$s WHERE %s) p ON %s"""
        .formatted(
            table(),
            owner(table),
            merges ? "g._key" : "NULL",
            lot,
            merges ? "g._delete OR coalesce(p._delete, false), g._live" : "false, true",
            cells,
            merges ? stale : "NULL",
            RejectRows.record(table, rows),
            records,
            rows.select("*"),
            belongsTo(table),
            merges ? "p._key = g._key" : "false");
  }

  /** The select list that shows waiting rows as a staging table of this table would. */
  static String view(Target table) {
    List<String> names =
        table.columns().stream().map(column -> Sql.literal(column.name())).toList();
    return "_id, _id AS _after, _key, _lot, _reason, _source, _line, _id AS _file, 0 AS _part, _delete, _live, _record, "
        + bits(names, "jsonb_typeof(cells->%s) = 'null'")
        + " AS _nulls, "
        + bits(names, "%s = ANY (stale)")
        + " AS _stale"
        + IntStream.range(0, names.size())
            .mapToObj(
                place ->
                    ", (cells->>%s)%s AS c%s"
                        .formatted(
                            names.get(place),
                            StagingSql.isMoney(table.columns().get(place).type())
                                ? "::numeric"
                                : "",
                            place))
            .collect(joining());
  }

  /** The columns of {@link #view}, of which nothing is known. */
  static List<StagedColumn> columns(Target table) {
    return table.columns().stream()
        .map(column -> new StagedColumn(column.name(), true, true, true, true))
        .toList();
  }

  private static String bits(List<String> names, String condition) {
    return names.stream()
        .map(name -> "CASE WHEN " + condition.formatted(name) + " THEN '1' ELSE '0' END")
        .collect(joining(", ", "array_to_string(ARRAY[", "]::text[], '')::varbit"));
  }

  private static String name(StagedRows rows, int place) {
    return Sql.literal(rows.columns().get(place).name());
  }

  private static String list(StagedRows rows, IntFunction<String> item) {
    return IntStream.range(0, rows.columns().size())
        .mapToObj(item)
        .collect(joining(",\n", "ARRAY[", "]::text[]"));
  }
}
