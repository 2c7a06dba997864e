package dev.plumline.retry;

import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.ledger.Markers;
import dev.plumline.ledger.RejectNotes;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.message.RejectContext;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.util.function.FunctionUtils;

/** A job's rejects, as {@code retry} reads and removes them. Those of no table are under "". */
record RejectList(WorkSchema work) {
  private static final int BATCH_ROWS = 10_000;
  private static final int BATCH_BYTES = 32 << 20;

  /** How many each table has. */
  Map<String, Long> counts(Session session) throws SQLException {
    return session.map(
        "SELECT coalesce(table_name, ''), count(*) FROM %s WHERE job = ? GROUP BY 1 ORDER BY 1"
            .formatted(rejects()),
        row -> row.getString(1),
        row -> row.getLong(2),
        work.job());
  }

  /** The next of some tables' rejects between two times, in their first order. */
  List<StoredReject> batch(
      Session session, Set<String> tables, Instant after, Instant until, boolean flat)
      throws SQLException {
    return session.list(
        """
        SELECT s.*, md5(record) <> digest AS edited FROM (
          SELECT b.*, sum(bytes) OVER (ORDER BY rejected_at) - bytes AS before FROM (
            SELECT rejected_at, coalesce(table_name, ''), origin, reason, coalesce(record, '') AS record, raw,
              context, digest, deletes, live, coalesce(octet_length(record), 0) + coalesce(octet_length(raw), 0) AS bytes
            FROM %s LEFT JOIN %s USING (job, rejected_at)
            WHERE job = ? AND coalesce(table_name, '') = ANY (?::text[]) AND rejected_at > ?::timestamptz AND rejected_at <= ?::timestamptz
            ORDER BY rejected_at LIMIT %d) b) s
        WHERE before < %d ORDER BY rejected_at"""
            .formatted(rejects(), notes(), BATCH_ROWS, BATCH_BYTES),
        row -> read(row, flat),
        work.job(),
        tables.toArray(String[]::new),
        after.toString(),
        until.toString());
  }

  private static StoredReject read(ResultSet row, boolean flat) throws SQLException {
    Instant id = row.getTimestamp("rejected_at").toInstant();
    String table = row.getString(2);
    String origin = row.getString("origin");
    String reason = row.getString("reason");
    String record = row.getString("record");
    byte[] raw = row.getBytes("raw");
    if (row.getObject("live") == null) {
      return UnnotedRejects.guess(id, table, origin, reason, record, raw, flat);
    }
    byte[] context = row.getBytes("context");
    return new StoredReject(
        id,
        table,
        origin,
        reason,
        record,
        raw,
        true,
        context == null
            ? null
            : FunctionUtils.uncheckedFunction(RejectContext.FORMAT::fromBytes).apply(context),
        row.getBoolean("edited"),
        row.getBoolean("deletes"),
        row.getBoolean("live"));
  }

  /** Those of these that are still there. Another retry may have loaded some. */
  Set<Instant> present(Session session, Collection<Instant> ids) throws SQLException {
    return Set.copyOf(
        session.list(
            "SELECT rejected_at FROM %s WHERE job = ? AND rejected_at IN %s"
                .formatted(rejects(), among(ids)),
            row -> row.getTimestamp(1).toInstant(),
            work.job()));
  }

  /** Gives rejects the reasons that they have now. */
  void explain(Session session, Map<Instant, String> reasons) throws SQLException {
    if (!reasons.isEmpty()) {
      session.update(
          """
          UPDATE %s r SET reason = g.reason FROM (SELECT unnest(?::timestamptz[]) AS id, unnest(?::text[]) AS reason) g
          WHERE r.job = ? AND r.rejected_at = g.id"""
              .formatted(rejects()),
          reasons.keySet().stream().map(Instant::toString).toArray(String[]::new),
          reasons.values().toArray(String[]::new),
          work.job());
    }
  }

  /** On Greenplum this locks other jobs' rejects out, so it comes last in its transaction. */
  void remove(Session session, Collection<Instant> ids) throws SQLException {
    if (!ids.isEmpty()) {
      new Markers(work).settle(session, "reject IN " + among(ids));
      for (String table : List.of(rejects(), notes())) {
        session.update(
            "DELETE FROM %s WHERE job = ? AND rejected_at IN %s".formatted(table, among(ids)),
            work.job());
      }
    }
  }

  private static String among(Collection<Instant> ids) {
    String array = Sql.array(ids.stream().map(Instant::toString).toList());
    return "(SELECT unnest(" + Sql.literal(array) + "::timestamptz[]))";
  }

  private String rejects() {
    return work.table("rejects");
  }

  private String notes() {
    return new RejectNotes(work).table();
  }
}
