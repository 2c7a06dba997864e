package dev.plumline.verify;

import dev.plumline.schema.Column;
import org.jspecify.annotations.Nullable;

/** The query for the rows in which a table differs from its copies of upstream, as pure text. */
sealed interface DiffSql permits KeyedDiffSql, MultisetDiffSql {
  /**
   * The keys that a look is limited to.
   *
   * @param table has each of them once
   * @param indexed a column of the key that an index starts with, if the keys are few enough for it
   */
  record Scope(String table, @Nullable Column indexed) {}

  static DiffSql of(Mirror mirror) {
    return mirror.keyless() ? new MultisetDiffSql(mirror) : new KeyedDiffSql(mirror);
  }

  /**
   * One row for each key that differs, or each keyless row. Beside the cells of {@link
   * Mirror#identity}, it has:
   *
   * <ul>
   *   <li>{@code _key}: those as one text;
   *   <li>{@code _missing}, {@code _extra} and {@code _different}: numbers of rows;
   *   <li>{@code _columns}: the names of those that differ;
   *   <li>{@code _flaw}: why no write can mend it, if that is so;
   *   <li>{@code _version}: a text that stays the same for as long as the stream leaves it alone.
   *       It ends with upstream's stamps, if the copies have those.
   * </ul>
   *
   * @param withValues whether it also has the row that mends it: {@code _delete}, {@code _live},
   *     {@code _nulls} and the other cells
   */
  String differences(@Nullable Scope scope, boolean withValues);

  /** A cell of a copy, in its column's type. */
  static String copied(Mirror mirror, Column column) {
    return "%s::%s AS %1$s".formatted(mirror.cell(column), column.type().sql());
  }
}
