package dev.plumline.merge.sql;

import dev.plumline.db.Server;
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

  /** Scans the target, and keeps the rows that pass the filters. */
  record ByScan(List<ScanFilter> filters, boolean understated) implements Lookup {}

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
