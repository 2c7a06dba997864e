package dev.plumline.verify;

import static java.util.stream.Collectors.joining;

import dev.plumline.verify.Mirror.Part;
import org.jspecify.annotations.Nullable;

/**
 * The differences of a keyless table: one row for each that upstream or the table has too many.
 * Rows are counted by their image, a digest of their values, in which NULL equals NULL.
 */
record MultisetDiffSql(Mirror mirror) implements DiffSql {
  /** No lookup finds rows that have no key, so each look is at the whole table. */
  @Override
  public String differences(@Nullable Scope scope, boolean withValues) {
    return """
        SELECT %s, concat(_image, _live, _n) AS _key,
               _live::int::bigint AS _missing, (NOT _live)::int::bigint AS _extra, 0::bigint AS _different,
               NULL::text[] AS _columns, _flaw, concat(_wanted, '/', _stored, '/', _stamps || '/') AS _version%s
        FROM (SELECT r.*, _wanted, _stored, row_number() OVER same AS _n, sum(hashtext(_stamp)) OVER same AS _stamps
              FROM %s r
              JOIN (SELECT _image, sum(_live::int) AS _wanted, sum((NOT _live)::int) AS _stored FROM %3$s r
                    GROUP BY _image HAVING 2 * sum(_live::int) <> count(*)) c USING (_image)
              WHERE _live = (_wanted > _stored) WINDOW same AS (PARTITION BY _image)) d
        WHERE _n <= abs(_wanted - _stored)"""
        .formatted(mirror.cells(part().given()), withValues ? mending() : "", bothSides());
  }

  private Part part() {
    return mirror.parts().get(0);
  }

  /** Upstream's rows, which are {@code _live}, and the table's. */
  private String bothSides() {
    return """
        (SELECT md5(ROW(_flaw, %s)::text)::uuid AS _image, b.*
         FROM (SELECT true AS _live, _flaw, _stamp, %s FROM %s
               UNION ALL SELECT false, NULL, %s::text, %s FROM %s t) b)"""
        .formatted(
            Mirror.list(
                part().compared(), column -> ValueSql.spelt(part(), column, mirror.cell(column))),
            Mirror.list(part().given(), column -> DiffSql.copied(mirror, column)),
            mirror.copy(part()),
            ValueSql.stamp(mirror),
            Mirror.list(part().given(), ValueSql::stored),
            mirror.target().table().sql());
  }

  /** A row that is too many has its own values, which the delete then finds. */
  private String mending() {
    return mirror.target().columns().stream()
        .map(
            column ->
                "(%s::text IS NULL%s)::int::bit"
                    .formatted(
                        mirror.cell(column),
                        part().compared().contains(column) ? "" : " AND NOT _live"))
        .collect(joining(" || ", ",\nNOT _live AS _delete, _live, (", ")::varbit AS _nulls"));
  }
}
