package dev.plumline.verify;

import static java.util.stream.Collectors.joining;

import dev.plumline.schema.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The differences of a keyless table: the rows that upstream and the table do not have equally
 * often. Grouping finds them, since it takes NULL to equal NULL.
 */
record MultisetDiffSql(Mirror mirror) implements DiffSql {
  /** No lookup finds rows that have no key, so each look is at the whole table. */
  @Override
  public String differences(@Nullable Scope scope, boolean withValues) {
    Mirror.Part part = mirror.parts().get(0);
    List<Column> compared = part.compared();
    List<Column> given = part.given();
    return """
        SELECT %s, md5(ROW(%s)::text) AS _key,
               greatest(sum(_wanted) - sum(_stored), 0) AS _missing, %s AS _extra, 0::bigint AS _different,
               NULL::text[] AS _columns, min(_flaw) AS _flaw, sum(_wanted) || '/' || sum(_stored) AS _version%s
        FROM (SELECT 1 AS _wanted, 0 AS _stored, _flaw, %s FROM %s
              UNION ALL SELECT 0, 1, NULL, %s FROM %s t) r
        GROUP BY %2$s
        HAVING sum(_wanted) > sum(_stored) OR %3$s > 0"""
        .formatted(
            Mirror.list(given, column -> sample(column) + " AS " + mirror.cell(column)),
            Mirror.list(
                compared, column -> ValueSql.comparable(column.type(), mirror.cell(column))),
            "greatest(sum(_stored) - sum(_wanted), 0)",
            withValues ? mending() : "",
            Mirror.list(given, column -> DiffSql.copied(mirror, column)),
            mirror.copy(part),
            Mirror.list(given, ValueSql::stored),
            mirror.target().table().sql());
  }

  /** The value in one row of the group. If the table has too many, it is one of the table's. */
  private String sample(Column column) {
    String cell = mirror.cell(column);
    if (mirror.compared().contains(column)
        && ValueSql.comparable(column.type(), cell).equals(cell)) {
      return cell;
    }
    return "(CASE WHEN sum(_stored) > sum(_wanted) THEN min(CASE WHEN _stored = 1 THEN %s::text END) ELSE min(CASE WHEN _wanted = 1 THEN %1$s::text END) END)::%s"
        .formatted(cell, column.type().sql());
  }

  private String mending() {
    return mirror.target().columns().stream()
        .map(column -> "(%s::text IS NULL)::int::bit".formatted(sample(column)))
        .collect(
            joining(
                " || ",
                ",\nsum(_stored) > sum(_wanted) AS _delete, sum(_wanted) > sum(_stored) AS _live, (",
                ")::varbit AS _nulls"));
  }
}
