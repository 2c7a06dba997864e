package dev.plumline.verify;

import static java.util.stream.Collectors.joining;

import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.ledger.Markers;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.TableWrites;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.Merge;
import dev.plumline.merge.sql.ParkedSql;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedKeys;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagingSql;
import dev.plumline.verify.Suspects.Picked;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes the rows that mend a table through staging and the job's own merge. */
record MendingRows(Session session, Mirror mirror, Suspects suspects) {
  /**
   * Writes the rows of some suspects, and notes the reason of each that is refused. The caller
   * holds the locks.
   *
   * @param fresh a table of newer rows for them, which is used up; else their own are written
   */
  TableCounts write(Picked picked, @Nullable String fresh) throws SQLException {
    String chosen =
        "_id BETWEEN %d AND %d AND _id IN (SELECT _id FROM %s)"
            .formatted(picked.first(), picked.last(), picked.scope().table());
    String staging = mirror.temporary("staging");
    String from = fresh == null ? suspects.table() : fresh;
    StagedRows staged = stage(staging, from, chosen);
    Merge.Applied applied = Merge.applyAtOnce(session, mirror.plan(), mirror.target(), staged);
    overtakeRejects(staged.rest(0));
    String refused =
        "SELECT _line, _reason FROM " + applied.refused().select("_line, _reason") + " g";
    if (fresh != null) {
      refused += " UNION ALL SELECT _id, _flaw FROM " + fresh + " WHERE _flaw IS NOT NULL";
    }
    session.execute(
        """
        UPDATE %s SET _reason = NULL WHERE %s AND _reason IS NOT NULL;
        UPDATE %1$s SET _reason = reason FROM (%s) r (id, reason) WHERE %2$s AND _id = id;
        DROP TABLE %s"""
            .formatted(
                suspects.table(),
                chosen,
                refused,
                fresh == null ? staging : staging + ", " + fresh));
    if (!mirror.keyless() && hasParked()) {
      dropWaiting(chosen);
    }
    return applied.counts();
  }

  /** What upstream has now is newer than any reject of its key. */
  private void overtakeRejects(StagedRows written) throws SQLException {
    Markers markers = new Markers(work());
    if (markers.exist(session)) {
      if (!mirror.keyless()) {
        markers.overtake(
            session, mirror.target(), "sync", StagedKeys.written(mirror.target(), written));
      }
      new TableWrites(work()).wrote(session, Map.of(mirror.id(), true));
    }
  }

  private StagedRows stage(String staging, String from, String chosen) throws SQLException {
    Target target = mirror.target();
    session.execute(StagingSql.of(mirror.plan(), target).create(mirror.plan().server(), staging));
    String cells = mirror.cells(target.columns());
    session.execute(
        """
        INSERT INTO %s (_id, _after, _source, _line, _delete, _live, _nulls, %s)
        SELECT row_number() OVER (ORDER BY _id), 0, '', _id, _delete, _live, _nulls, %2$s
        FROM %s WHERE %s AND _flaw IS NULL"""
            .formatted(staging, cells, from, chosen));
    List<StagedColumn> columns =
        target.columns().stream()
            .map(column -> new StagedColumn(column.name(), null, true, true, true, false))
            .toList();
    return session.one(
        "SELECT count(*), bool_or(_delete), sum(_live::int) FROM " + staging,
        row ->
            new StagedRows(
                List.of(new StagedRows.Range(staging, 1, row.getLong(1))),
                new StagedRows.Staging(columns, false),
                row.getBoolean(2),
                row.getLong(3)));
  }

  /** A row that waits is no newer than the one that mended its key, and must not load over that. */
  private void dropWaiting(String chosen) throws SQLException {
    session.execute(
        "DELETE FROM %s p USING (SELECT %s FROM %s WHERE %s AND _reason IS NULL) s WHERE %s AND %s"
            .formatted(
                parked(),
                mirror.cells(mirror.identity()),
                suspects.table(),
                chosen,
                own(),
                sameKey()));
  }

  /**
   * Forgets the rows that have waited since before a time, after which upstream and the table
   * agreed on their keys. Mending another row could let them in.
   */
  void forgetOutdated(Instant before) throws SQLException {
    forget(
        before,
        "cells IS NOT NULL AND %s AND NOT EXISTS (SELECT 1 FROM %s s WHERE %s)"
            .formatted(own(), suspects.table(), sameKey()));
  }

  /**
   * Forgets what was parked before a time, now that the table holds what upstream had after it. The
   * job then no longer takes its state to know better than the table.
   */
  void forgetParked(Instant before) throws SQLException {
    forget(before, "table_name = " + Sql.literal(mirror.id()));
  }

  private void forget(Instant before, String condition) throws SQLException {
    if (hasParked()) {
      session.atomically(
          inside -> {
            session.lock(work().commitLock());
            session.execute(
                "DELETE FROM %s p WHERE since < '%s' AND %s"
                    .formatted(parked(), before, condition));
          });
    }
  }

  private String own() {
    return mirror.parts().stream()
        .map(part -> ParkedSql.belongsTo(part.entry()))
        .collect(joining(" OR ", "(", ")"));
  }

  /** Of a row that waits, {@code p}, and a suspect, {@code s}. Another table's has other types. */
  private String sameKey() {
    return mirror.identity().stream()
        .map(
            column ->
                "(CASE WHEN %s THEN p.cells->>%s END)::%s = s.%s"
                    .formatted(
                        own(),
                        Sql.literal(column.name()),
                        column.type().sql(),
                        mirror.cell(column)))
        .collect(joining(" AND "));
  }

  boolean hasParked() throws SQLException {
    return work().hasParked(session)
        && session.exists("SELECT 1 FROM " + parked() + " WHERE table_name = ?", mirror.id());
  }

  private String parked() {
    return new ParkedSql(work()).table();
  }

  private WorkSchema work() {
    return new WorkSchema(mirror.plan().job());
  }
}
