package dev.plumline.ledger;

import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import java.sql.SQLException;

/**
 * What {@code retry} needs to know of each reject beyond its row in {@code rejects}, which format 1
 * shares and so cannot grow. A reject's {@code rejected_at} is unique within its job, and is its
 * id.
 */
public record RejectNotes(WorkSchema work) {
  static final String TABLE = "reject_notes";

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

  /** Drops the notes and markers of rejects that were deleted by hand, and superseded writes. */
  public void prune(Session session) throws SQLException {
    Markers markers = new Markers(work);
    if (!markers.exist(session)) {
      return;
    }
    String gone = "NOT EXISTS (SELECT 1 FROM %s r WHERE r.job = %s AND r.rejected_at = e.%s)";
    String job = Sql.literal(work.job());
    work.prune(session, TABLE, gone.formatted(work.table("rejects"), job, "rejected_at"));
    new TableWrites(work).prune(session);
    session.atomically(
        inside -> {
          session.lock(work.commitLock());
          markers.settle(session, gone.formatted(work.table("rejects"), job, "reject"));
        });
    session.execute("VACUUM ANALYZE " + markers.table());
  }
}
