package dev.plumline.stage;

import static java.util.Objects.requireNonNullElse;

import dev.plumline.db.Sql;
import dev.plumline.ledger.KeyText;
import dev.plumline.schema.Column;
import dev.plumline.schema.Target;
import java.util.List;
import java.util.StringJoiner;

/** SQL that shows the staged rows of a merged table as markers know them. */
public final class StagedKeys {
  private StagedKeys() {}

  /** The {@link KeyText} of a staged row, {@code g}. */
  public static String key(Target target, StagedRows rows) {
    List<Column> key = target.keyColumns();
    List<Integer> places = key.stream().map(column -> rows.place(column.name())).toList();
    return KeyText.of(
        target,
        part -> "g.c" + places.get(part),
        part ->
            requireNonNullElse(
                rows.columns().get(places.get(part)).type(), key.get(part).type().name()));
  }

  /**
   * A subquery for each row's key, the columns that its own records won, and whether it deletes.
   */
  public static String written(Target target, StagedRows rows) {
    StringJoiner won = new StringJoiner(",\n", "array_remove(ARRAY[", "]::text[], NULL)");
    for (int place = 0; place < rows.columns().size(); place++) {
      String fresh = rows.keyed() ? StagingSql.fresh(place) : "";
      won.add(
          "CASE WHEN _live AND (c%s IS NOT NULL OR get_bit(_nulls, %1$s) = 1)%s THEN %s END"
              .formatted(place, fresh, Sql.literal(rows.columns().get(place).name())));
    }
    return "(SELECT %s AS key, %s AS overtaken, _delete AS deleted FROM %s g)"
        .formatted(key(target, rows), won, rows.select("*"));
  }
}
