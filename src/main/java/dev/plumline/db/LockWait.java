package dev.plumline.db;

import static java.util.stream.Collectors.joining;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;

/** A server process that waits for a lock, and the sessions in its way, in words for a notice. */
public record LockWait(int backend, String subject, String reason) {
  private static final String ON_POSTGRESQL =
      """
      SELECT wanted.pid, wanted.locktype, wanted.relation, unnest(pg_blocking_pids(wanted.pid)) AS blocker
      FROM pg_locks wanted WHERE NOT wanted.granted""";

  /**
   * Greenplum 6 lacks {@code pg_blocking_pids}, and on 7 it does not see the segments. A reader is
   * in the way only of a lock that shuts readers out.
   */
  private static final String ON_GREENPLUM =
      """
      SELECT waiter.pid, wanted.locktype, wanted.relation, holder.pid AS blocker
      FROM pg_locks wanted
      JOIN pg_locks held ON held.mppsessionid <> wanted.mppsessionid AND held.gp_segment_id = wanted.gp_segment_id
       AND held.locktype = wanted.locktype AND (held.granted OR held.mode = 'AccessExclusiveLock')
       AND (held.mode <> 'AccessShareLock' OR wanted.mode = 'AccessExclusiveLock')
       AND (held.database, held.relation, held.transactionid::text, held.virtualxid, held.classid, held.objid) IS NOT DISTINCT FROM
           (wanted.database, wanted.relation, wanted.transactionid::text, wanted.virtualxid, wanted.classid, wanted.objid)
      JOIN pg_stat_activity waiter ON waiter.sess_id = wanted.mppsessionid
      JOIN pg_stat_activity holder ON holder.sess_id = held.mppsessionid
      WHERE NOT wanted.granted""";

  /** A subquery for the server processes that hold an advisory lock in this database. */
  public static String holders(long lock) {
    return """
        (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND classid = '%d' AND objid = '%d'
           AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))"""
        .formatted(lock >>> 32, lock & 0xFFFFFFFFL);
  }

  /** A subquery for the server processes that are in the way of whichever holds this one. */
  public static String blockersOfHolder(Server server, long lock) {
    return "(SELECT blocker FROM (%s) w WHERE pid IN %s)"
        .formatted(server.greenplum() ? ON_GREENPLUM : ON_POSTGRESQL, holders(lock));
  }

  /** Finds those among these server processes. Statements are left out: they may hold passwords. */
  static String query(Server server, Collection<Integer> backends) {
    return """
        SELECT w.pid, w.locktype, w.relation::regclass::text,
               string_agg(DISTINCT format('session %%s (user %%s, application %%s)', w.blocker, a.usename, a.application_name), ', ')
        FROM (%s) w LEFT JOIN pg_stat_activity a ON a.pid = w.blocker
        WHERE w.pid IN (%s) GROUP BY 1, 2, 3"""
        .formatted(
            server.greenplum() ? ON_GREENPLUM : ON_POSTGRESQL,
            backends.stream().map(String::valueOf).collect(joining(", ")));
  }

  static LockWait read(ResultSet row) throws SQLException {
    String table = row.getString(3);
    String subject =
        table != null
            ? "a lock on " + table
            : row.getString(2).equals("advisory")
                ? "a commit or another advisory lock"
                : "a lock that a transaction holds";
    return new LockWait(row.getInt(1), subject, "blocked by " + row.getString(4));
  }
}
