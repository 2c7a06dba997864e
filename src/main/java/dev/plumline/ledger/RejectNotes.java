package dev.plumline.ledger;

import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * What {@code retry} needs to know of each reject beyond its row in {@code rejects}, which format 1
 * shares and so cannot grow. A reject's {@code rejected_at} is unique within its job, and is its
 * id.
 *
 * <p>Once a job has rejects, its commits also note when they write to a merged table. That is all
 * there is to go by for a reject whose key could not be read.
 */
public record RejectNotes(WorkSchema work) {
  static final String TABLE = "reject_notes";
  static final String WRITES = "table_writes";

  /** When rows were last written to a table, or deleted from it. The epoch stands for never. */
  public record Writes(Instant any, Instant deletes) {}

  public String table() {
    return work.table(TABLE);
  }

  /**
   * A subquery that gives rows the ids of new rejects, as {@code _at}. The caller holds the commit
   * lock, and inserts them before it asks again.
   */
  public String numbered(Session session, Server server, String rows, String order)
      throws SQLException {
    new Markers(work).create(session, server);
    String last =
        session.one(
            "SELECT greatest(clock_timestamp(), max(rejected_at))::text FROM %s WHERE job = ?"
                .formatted(table()),
            row -> row.getString(1),
            work.job());
    return "(SELECT g.*, %s::timestamptz + interval '1 microsecond' * row_number() OVER (ORDER BY %s) AS _at FROM %s g)"
        .formatted(Sql.literal(last), order, rows);
  }

  /** Notes a reader's rejects, which are {@link #numbered}. */
  public void ofRecords(Session session, String rejects) throws SQLException {
    insert(session, "context, md5(record), false, true", rejects + " g WHERE note IS NOT NULL");
  }

  /** Notes rows that the database refused, which are {@link #numbered}. */
  public void ofRows(Session session, String rows, boolean removes) throws SQLException {
    insert(
        session,
        "NULL::bytea, NULL::text, " + (removes ? "_delete, _live" : "false, true"),
        rows + " g");
  }

  private void insert(Session session, String list, String from) throws SQLException {
    session.execute(
        "INSERT INTO %s SELECT %s, _at, %s FROM %s"
            .formatted(table(), Sql.literal(work.job()), list, from));
  }

  /** Notes that tables were written, each with whether any row was to be deleted. */
  public void wrote(Session session, Map<String, Boolean> tables) throws SQLException {
    if (!tables.isEmpty()) {
      session.update(
          "INSERT INTO %s SELECT ?, unnest(?::text[]), unnest(?::boolean[]), clock_timestamp()"
              .formatted(work.table(WRITES)),
          work.job(),
          tables.keySet().toArray(String[]::new),
          tables.values().stream().map(String::valueOf).toArray(String[]::new));
    }
  }

  public Writes writes(Session session, String table) throws SQLException {
    return session.one(
        """
        SELECT coalesce(max(written_at), 'epoch'), coalesce(max(CASE WHEN deletes THEN written_at END), 'epoch')
        FROM %s WHERE job = ? AND table_name = ?"""
            .formatted(work.table(WRITES)),
        row -> new Writes(row.getTimestamp(1).toInstant(), row.getTimestamp(2).toInstant()),
        work.job(),
        table);
  }

  /** Whether the job has ever deleted from a table, as far as its ledger tells. */
  public boolean everDeleted(Session session, String table) throws SQLException {
    return Optional.ofNullable(new Ledger(work).tables(session, Long.MAX_VALUE).get(table))
        .filter(entry -> entry.totals().deleted() > 0)
        .isPresent();
  }

  /** Drops the notes and markers of rejects that were deleted by hand, and superseded writes. */
  public void prune(Session session) throws SQLException {
    Markers markers = new Markers(work);
    if (!markers.exist(session)) {
      return;
    }
    String gone = "NOT EXISTS (SELECT 1 FROM %s r WHERE r.job = %s AND r.rejected_at = e.%s)";
    String job = Sql.literal(work.job());
    work.prune(session, TABLE, gone.formatted(work.table("rejects"), job, "rejected_at"));
    work.prune(
        session,
        WRITES,
        "written_at < (SELECT max(written_at) FROM %s WHERE job = e.job AND table_name = e.table_name AND deletes = e.deletes)"
            .formatted(work.table(WRITES)));
    session.atomically(
        inside -> {
          session.lock(work.commitLock());
          markers.settle(session, gone.formatted(work.table("rejects"), job, "reject"));
        });
    session.execute("VACUUM ANALYZE " + markers.table());
  }
}
