package dev.plumline.commit;

import dev.plumline.change.Receipt;
import dev.plumline.change.Receipt.Staged;
import dev.plumline.db.Session;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.Markers;
import dev.plumline.ledger.RejectNotes;
import dev.plumline.ledger.TableWrites;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.MergeLog;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.RejectRows;
import dev.plumline.stage.StagedKeys;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes one commit's rejects, and keeps up what {@code retry} needs to know of all the job's. */
final class CommitRejects implements MergeLog {
  private final Session session;
  private final Plan plan;
  private final Commit commit;
  private final WorkSchema work;
  private final RejectNotes notes;
  private final Markers markers;

  /** The tables that have markers, once that has been asked. */
  private @Nullable List<String> marked;

  /** A subquery for the readers' rejects with their ids, if there are any. */
  private @Nullable String numbered;

  CommitRejects(Session session, Plan plan, Commit commit) {
    this.session = session;
    this.plan = plan;
    this.commit = commit;
    work = new WorkSchema(plan.job());
    notes = new RejectNotes(work);
    markers = new Markers(work);
  }

  /**
   * Moves the readers' rejects in, and gives their number by table. Those of no table are under the
   * empty name.
   */
  Map<String, Long> ofReaders() throws SQLException {
    List<Staged> reported = commit.markerReports();
    String reports = reported.isEmpty() ? null : StagedRows.of(work, reported).select("*");
    Map<String, Long> counts = new HashMap<>();
    if (!commit.rejects().isEmpty()) {
      StagedRows staged = StagedRows.of(work, commit.rejects());
      String rejects =
          notes.numbered(session, plan.server(), staged.select("*"), "file, line, _id");
      RejectRows.insertAt(
          session, work, "table_name, origin, reason, record, raw, _at", rejects + " g");
      notes.ofRecords(session, rejects);
      numbered = rejects;
      counts.putAll(
          session.map(
              "SELECT coalesce(table_name, ''), count(*) FROM %s s GROUP BY 1"
                  .formatted(staged.select("table_name")),
              row -> row.getString(1),
              row -> row.getLong(2)));
      for (Target target : plan.tables()) {
        if (reports != null && target.merges() && counts.containsKey(target.id())) {
          markers.addReported(session, plan, target, commit, reports, rejects);
        }
      }
    }
    if (reports != null && markers.exist(session)) {
      markers.update(session, commit, reports);
    }
    return counts;
  }

  @Override
  public void applying(Target target, StagedRows rows) throws SQLException {
    if (marked == null) {
      marked = markers.exist(session) ? markers.tables(session) : List.of();
    }
    if (target.merges() && marked.contains(target.id())) {
      markers.overtake(session, target, commit.token(), StagedKeys.written(target, rows));
    }
  }

  @Override
  public void refused(Target target, StagedRows rows) throws SQLException {
    String order = target.merges() ? "_id" : "_file, _source, _line, _part, _id";
    String refused = notes.numbered(session, plan.server(), rows.select("*"), order);
    RejectRows.refuse(session, work, target, rows, refused);
    notes.ofRows(session, refused, target.removes());
    if (target.merges()) {
      markers.addRefused(session, target, StagedKeys.key(target, rows), refused);
      marked = null;
    }
  }

  /**
   * Takes all of a table's rejects as older than its truncate, but for those that the fold knows
   * better.
   */
  void truncated(Feed feed, Receipt.Truncated truncate) throws SQLException {
    if (feed.target().merges()) {
      markers.truncated(session, feed.id(), commit.token());
    }
    // In source order, those that have no marker go by their places.
    if (!feed.target().merges() || feed.spec().orderBy().isEmpty()) {
      String firstLater =
          numbered == null
              ? "NULL"
              : "(SELECT coalesce(min(CASE WHEN (greatest(file, 0), line) > (%d, %d) THEN _at END), max(_at) + interval '1 microsecond') FROM %s g)"
                  .formatted(truncate.file(), truncate.origin().number(), numbered);
      Instant before =
          session.one(
              "SELECT coalesce(" + firstLater + ", clock_timestamp())",
              row -> row.getTimestamp(1).toInstant());
      new TableWrites(work).replace(session, feed.id(), before);
    }
  }

  /** Notes which tables the commit has written, after all its rejects. */
  void finish() throws SQLException {
    Map<String, Boolean> deletes = new HashMap<>();
    for (Staged staged : commit.receipts(Staged.class)) {
      Staged.Shape shape = staged.shape();
      if (staged.table() != null && (shape == null || !shape.key().isEmpty())) {
        deletes.merge(staged.table(), staged.deletes() > 0, Boolean::logicalOr);
      }
    }
    if (!deletes.isEmpty() && markers.exist(session)) {
      new TableWrites(work).wrote(session, deletes);
    }
  }
}
