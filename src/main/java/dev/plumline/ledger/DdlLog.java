package dev.plumline.ledger;

import dev.plumline.db.Fingerprint;
import dev.plumline.db.Session;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * The DDL that jobs have run, for people, and the columns that it made, for jobs. Both are written
 * in the DDL's own transaction, and rows are only ever inserted.
 */
public final class DdlLog {
  static final String TABLE = "ddl";
  static final String MADE = "made_columns";

  private final WorkSchema work;
  private boolean present;

  /** A statement that has been run. */
  public record Applied(String table, String statement, String origin, Instant at) {}

  public DdlLog(WorkSchema work) {
    this.work = work;
  }

  /** Stands for a field's exact spelling, which may be of any length and hold any character. */
  public static long mark(String field) {
    return Fingerprint.of(field);
  }

  /** Notes statements that have just been run. Their times keep their order. */
  public void record(Session session, String table, List<String> statements, String origin)
      throws SQLException {
    for (String statement : statements) {
      session.update(
          "INSERT INTO %s VALUES (?, ?, ?, ?, clock_timestamp())".formatted(work.table(TABLE)),
          work.job(),
          table,
          statement,
          origin);
    }
  }

  /**
   * Notes new columns.
   *
   * @param fields by column
   * @param withTable whether the table is new too, so that nothing earlier is true of it
   */
  public void recordMade(
      Session session, String table, Map<String, String> fields, boolean withTable)
      throws SQLException {
    session.update(
        "INSERT INTO %s VALUES (?, ?, ?, ?, ?, clock_timestamp())".formatted(work.table(MADE)),
        work.job(),
        table,
        withTable,
        fields.keySet().toArray(String[]::new),
        fields.values().stream().mapToLong(DdlLog::mark).toArray());
  }

  /** The columns of a table that any job has made, each with the {@link #mark} of its field. */
  public Map<String, Long> madeColumns(Session session, String table) throws SQLException {
    String query =
        """
        SELECT columns[i], fields[i] FROM (
          SELECT *, generate_subscripts(columns, 1) AS i,
                 max(CASE WHEN with_table THEN made_at END) OVER () AS born
          FROM %s WHERE table_name = ?) made
        WHERE born IS NULL OR made_at >= born ORDER BY made_at"""
            .formatted(work.table(MADE));
    return isPresent(session)
        ? session.map(query, row -> row.getString(1), row -> row.getLong(2), table)
        : Map.of();
  }

  /** How many tables the job has made, other than this one. */
  public long tablesMade(Session session, String except) throws SQLException {
    String query =
        "SELECT count(DISTINCT table_name) FROM %s WHERE job = ? AND with_table AND table_name <> ?";
    return isPresent(session)
        ? session.number(query.formatted(work.table(MADE)), work.job(), except)
        : 0;
  }

  /** How many statements the job has run. */
  public long count(Session session) throws SQLException {
    String query = "SELECT count(*) FROM %s WHERE job = ?".formatted(work.table(TABLE));
    return isPresent(session) ? session.number(query, work.job()) : 0;
  }

  /** The job's statements after the first so many, in the order in which they were run. */
  public List<Applied> after(Session session, long first) throws SQLException {
    String query =
        "SELECT table_name, statement, origin, applied_at FROM %s WHERE job = ? ORDER BY applied_at OFFSET %s"
            .formatted(work.table(TABLE), first);
    return isPresent(session)
        ? session.list(
            query,
            row ->
                new Applied(
                    row.getString(1),
                    row.getString(2),
                    row.getString(3),
                    row.getTimestamp(4).toInstant()),
            work.job())
        : List.of();
  }

  /** Commands that only read also meet a work schema that is missing, or not yet upgraded. */
  private boolean isPresent(Session session) throws SQLException {
    present = present || work.hasTable(session, MADE);
    return present;
  }
}
