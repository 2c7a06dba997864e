package dev.plumline.merge.sql;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Session;
import dev.plumline.schema.Column;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The least and the greatest value that staged rows have in an integer column of their key. A scan
 * drops the target's other rows before the join, which would look each one up in its hash table
 * and, if that has outgrown memory, first write it to disk.
 */
record KeySpan(Column column, long least, long greatest) {
  private static final Set<String> INTEGERS = Set.of("int2", "int4", "int8");

  /** One for each integer column of the key, over the rows that meet a condition. */
  static List<KeySpan> of(Session session, Target table, StagedRows staged, String condition)
      throws SQLException {
    List<Column> integers =
        table.keyColumns().stream()
            .filter(key -> key.type().builtIn() && INTEGERS.contains(key.type().name()))
            .toList();
    if (integers.isEmpty()) {
      return List.of();
    }
    String bounds =
        integers.stream()
            .map(
                key -> "min(c%1$s::bigint), max(c%1$s::bigint)".formatted(staged.place(key.name())))
            .collect(joining(", "));
    return session.one(
        "SELECT " + bounds + " FROM " + staged.select("*", " AND " + condition) + " s",
        row -> {
          List<KeySpan> spans = new ArrayList<>();
          for (int i = 0; i < integers.size(); i++) {
            spans.add(new KeySpan(integers.get(i), row.getLong(2 * i + 1), row.getLong(2 * i + 2)));
          }
          return spans;
        });
  }

  /**
   * The condition on the target, {@code t}. The planner takes this form to keep nearly every row. A
   * bare range could prune partitions, but stale statistics would then have the target hashed.
   */
  String sql() {
    return "nullif(t.%s BETWEEN %s AND %s, false) IS NOT NULL"
        .formatted(column.sql(), least, greatest);
  }
}
