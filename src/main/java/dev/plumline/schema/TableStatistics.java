package dev.plumline.schema;

import dev.plumline.db.Server;
import dev.plumline.db.Session;
import java.sql.SQLException;

/** What ANALYZE has found of a table, and whether it may look again. */
public final class TableStatistics {
  private TableStatistics() {}

  /** The planner's count of a table's rows, partitions included. */
  public static long estimateRows(Session session, Table table) throws SQLException {
    return session.number(
        """
        WITH RECURSIVE tree (oid) AS (SELECT ?::regclass::oid UNION ALL SELECT inhrelid FROM pg_inherits, tree WHERE inhparent = tree.oid)
        SELECT coalesce(sum(greatest(reltuples, 0)), 0)::bigint FROM pg_class c JOIN tree ON tree.oid = c.oid
        WHERE NOT EXISTS (SELECT 1 FROM pg_inherits WHERE inhparent = c.oid)""",
        table.sql());
  }

  /** Whether the table, or a partition of it, is one that {@link Server#samplesColumnsBadly}. */
  public static boolean crashesAnalysis(Session session, Server server, Target target)
      throws SQLException {
    return server.samplesColumnsBadly()
        && target.removes()
        && session.exists(
            """
            SELECT 1 FROM pg_appendonly o JOIN pg_class c ON c.oid = o.relid JOIN pg_am m ON m.oid = c.relam
            WHERE m.amname = 'ao_column' AND o.blkdirrelid = 0
              AND (c.oid = ?::regclass OR c.oid IN (SELECT relid FROM pg_partition_tree(?::regclass)))""",
            target.table().sql(),
            target.table().sql());
  }
}
