package dev.plumline.ledger;

import dev.plumline.db.Session;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * When a job's tables were last written. That is all there is to go by for a reject that has no
 * marker. A job notes it from its first reject on; the ledger tells less, but of all jobs and
 * times.
 */
public record TableWrites(WorkSchema work) {
  static final String TABLE = "table_writes";

  /** When rows were last written to a table, and deleted from it. The epoch stands for never. */
  public record Times(Instant any, Instant deletes) {
    public static final Times NEVER = new Times(Instant.EPOCH, Instant.EPOCH);

    public Times and(Times other) {
      return new Times(
          Collections.max(List.of(any, other.any)),
          Collections.max(List.of(deletes, other.deletes)));
    }
  }

  /** Notes that tables were written, each with whether any row was to be deleted. */
  public void wrote(Session session, Map<String, Boolean> tables) throws SQLException {
    if (!tables.isEmpty()) {
      session.update(
          "INSERT INTO %s SELECT ?, unnest(?::text[]), unnest(?::text[]), clock_timestamp()"
              .formatted(work.table(TABLE)),
          work.job(),
          tables.keySet().toArray(String[]::new),
          tables.values().stream().map(any -> any ? "delete" : "write").toArray(String[]::new));
    }
  }

  /** Notes that nothing is left in a table of the records that were rejected before a time. */
  public void replace(Session session, String table, Instant before) throws SQLException {
    if (work.hasTable(session, TABLE)) {
      session.update(
          "INSERT INTO " + work.table(TABLE) + " VALUES (?, ?, 'replace', ?::timestamptz)",
          work.job(),
          table,
          before.toString());
    }
  }

  /** The latest time that {@link #replace} was given, by table. */
  public Map<String, Instant> replaced(Session session) throws SQLException {
    return session.map(
        "SELECT table_name, max(written_at) FROM %s WHERE job = ? AND kind = 'replace' GROUP BY 1"
            .formatted(work.table(TABLE)),
        row -> row.getString(1),
        row -> row.getTimestamp(2).toInstant(),
        work.job());
  }

  /** Notes that {@code pre-sql} has run, which may write to any table, if the job has rejects. */
  public void ranPreSql(Session session) throws SQLException {
    session.update(
        "INSERT INTO %s SELECT job, '', 'pre-sql', clock_timestamp() FROM %s WHERE job = ? LIMIT 1"
            .formatted(work.table(TABLE), work.table("rejects")),
        work.job());
  }

  /** When {@link #ranPreSql} last noted that; else the epoch. */
  public Instant lastPreSql(Session session) throws SQLException {
    return times(session, "written_at", "false", TABLE, "kind = 'pre-sql' AND job = ?", "").any();
  }

  /** As the job has noted them. */
  public Times noted(Session session, String table) throws SQLException {
    return times(
        session, "written_at", "kind = 'delete'", TABLE, "kind <> 'replace' AND job = ?", table);
  }

  /**
   * As the job's ledger bounds them. It does not count the delete of a row that was not there, so
   * any record that it does not account for may have been one.
   *
   * @param begun whether the last commit counts from its beginning, and so as older than its own
   *     rejects
   */
  public Times committed(Session session, String table, boolean begun) throws SQLException {
    return times(
        session,
        begun ? "committed_at - millis * interval '1 millisecond'" : "committed_at",
        "deleted > 0 OR records <> inserted + updated + rejected",
        "table_commits",
        "job = ?",
        table);
  }

  /** As the ledgers of the work schema's other jobs bound them. */
  public Times ofOtherJobs(Session session, String table) throws SQLException {
    return times(
        session,
        "committed_at",
        "deleted > 0",
        "table_commits",
        "inserted + updated + deleted > 0 AND job <> ?",
        table);
  }

  private Times times(
      Session session, String time, String deletes, String from, String whose, String table)
      throws SQLException {
    return session.one(
        """
        SELECT coalesce(max(%s), 'epoch'), coalesce(max(CASE WHEN %s THEN %1$s END), 'epoch')
        FROM %s WHERE %s AND table_name = ?"""
            .formatted(time, deletes, work.table(from), whose),
        row -> new Times(row.getTimestamp(1).toInstant(), row.getTimestamp(2).toInstant()),
        work.job(),
        table);
  }

  void prune(Session session) throws SQLException {
    work.prune(
        session,
        TABLE,
        "written_at < (SELECT max(written_at) FROM %s WHERE job = e.job AND table_name = e.table_name AND kind = e.kind)"
            .formatted(work.table(TABLE)));
  }
}
