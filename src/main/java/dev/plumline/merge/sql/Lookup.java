package dev.plumline.merge.sql;

import dev.plumline.db.Server;
import dev.plumline.schema.Column;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * How a merge finds the target's rows. Both ways are a hash join that holds only the staged rows or
 * their matches; a nested loop would go quadratic on stale statistics.
 */
public sealed interface Lookup {
  /** Whether the planner is told that there are next to no staged rows, and so builds on them. */
  boolean understated();

  /** Looks up the staged values of some key columns, at least one, in an index. */
  record ByIndex(List<String> columns) implements Lookup {
    @Override
    public boolean understated() {
      return true;
    }
  }

  /** Scans the target, and keeps the rows within the spans. */
  record ByScan(List<KeySpan> spans, boolean understated) implements Lookup {}

  /**
   * The least and the greatest value that staged rows have in an integer column of their key. A
   * scan drops the target's other rows before the join, which would look each one up in its hash
   * table and, if that has outgrown memory, first write it to disk.
   */
  record KeySpan(Column column, long least, long greatest) {
    /**
     * The condition on the target, {@code t}. The planner takes this form to keep nearly every row.
     * A bare range could prune partitions, but stale statistics would then have the target hashed.
     */
    String sql() {
      return "nullif(t.%s BETWEEN %s AND %s, false) IS NOT NULL"
          .formatted(column.sql(), least, greatest);
    }
  }

  /**
   * The planner's settings for it. They reach triggers and foreign-key checks too, so they are few.
   */
  default Map<String, String> settings(Server server) {
    Map<String, String> settings =
        new TreeMap<>(
            Map.of("enable_nestloop", "off", "enable_mergejoin", "off", "enable_hashjoin", "on"));
    if (this instanceof ByIndex) {
      settings.putAll(Map.of("enable_seqscan", "off", "random_page_cost", "1"));
    }
    if (server.version() >= 110000) {
      settings.put("jit", "off");
    }
    if (server.greenplum()) {
      // Most scanned rows match nothing, and each entry in their bucket is a cache miss.
      settings.put("gp_hashjoin_tuples_per_bucket", "1");
    } else {
      settings.put("work_mem", "256MB");
    }
    return settings;
  }
}
