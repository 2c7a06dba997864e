package dev.plumline.merge;

import static java.util.stream.Collectors.groupingBy;

import dev.plumline.change.Receipt.Staged;
import dev.plumline.db.Session;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.sql.MergeSql;
import dev.plumline.merge.sql.ParkedSql;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.Lot;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagedRows.Range;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What one commit of a continuous job does with the rows that earlier ones could not load, and with
 * those that it cannot load itself.
 *
 * <p>A row that clashes with another waits, and later commits try it again. Of a row that is
 * rejected, the key is noted, since the table lacks values that state takes to be written. A newer
 * row of either kind of key takes the parked row's place, and is applied from there.
 */
final class ParkedRows {
  private final Session session;
  private final Plan plan;
  private final WorkSchema work;
  private final ParkedSql sql;
  private final Lots lots;
  private final Duration wait;
  private final long records;
  private boolean anyTried;

  ParkedRows(Session session, Plan plan, Lots lots, Duration wait, long records) {
    this.records = records;
    this.session = session;
    this.plan = plan;
    this.lots = lots;
    work = new WorkSchema(plan.job());
    sql = new ParkedSql(work);
    this.wait = wait;
  }

  /** A round's staged rows and the parked ones that go with them, parent tables first. */
  List<MergeBatch> batches(Map<Target, List<Staged>> round, Set<Target> retried)
      throws SQLException {
    boolean keyed = round.values().stream().anyMatch(receipts -> receipts.get(0).keyed());
    List<String> withParked =
        keyed && work.hasParked(session)
            ? session.list(
                "SELECT DISTINCT table_name FROM " + sql.table(), row -> row.getString(1))
            : List.of();
    anyTried = false;
    List<MergeBatch> batches = new ArrayList<>();
    for (Target target : inPlanOrder(round.keySet(), retried)) {
      Lot lot = lots.next();
      long tried = retried.contains(target) ? wake(target, lot) : 0;
      List<MergeBatch> fresh = new ArrayList<>();
      for (StagedRows all : StagedRows.byTable(work, round.getOrDefault(target, List.of()))) {
        long taken =
            all.keyed() && withParked.contains(target.id()) ? replace(target, all, lot) : 0;
        tried += taken;
        boolean mayWait = !wait.isZero() && (all.keyed() || !target.merges());
        fresh.add(new MergeBatch(target, taken == 0 ? all : all.rest(taken), mayWait, lots));
      }
      if (tried > 0) {
        anyTried = true;
        batches.add(new MergeBatch(target, inLot(target, lot), true, lots));
      }
      batches.addAll(fresh);
    }
    return batches;
  }

  private List<Target> inPlanOrder(Set<Target> some, Set<Target> others) {
    Map<String, List<Target>> byName =
        Stream.concat(some.stream(), others.stream()).distinct().collect(groupingBy(Target::name));
    return plan.feeds().stream()
        .flatMap(feed -> byName.getOrDefault(feed.name(), List.of()).stream())
        .toList();
  }

  private long wake(Target target, Lot lot) throws SQLException {
    return session.execute(
        "UPDATE %s SET _lot = %s WHERE %s AND cells IS NOT NULL"
            .formatted(sql.table(), lot.value(), ParkedSql.belongsTo(target)));
  }

  /** Puts the staged rows whose keys are parked in the place of those, and gives their number. */
  private long replace(Target target, StagedRows staged, Lot lot) throws SQLException {
    String own = ParkedSql.belongsTo(target);
    // A delete that is an update does not bring the values that were refused before it.
    String replaces =
        MergeSql.makesRow(target, staged).map(" AND (p.waits OR %s)"::formatted).orElse("");
    String ids =
        "SELECT _id FROM %s g, (SELECT _key, cells IS NOT NULL AS waits FROM %s WHERE %s) p WHERE p._key = g._key%s"
            .formatted(staged.select("*"), sql.table(), own, replaces);
    StagedRows newer = lots.take(staged, "_id IN " + Lots.apart(ids));
    if (newer.rows() > 0) {
      session.execute(sql.insertWaiting(target, newer, newer.lot(), records));
      session.execute(
          "DELETE FROM %s WHERE %s AND _lot IS DISTINCT FROM %s AND _key IN %s; UPDATE %1$s SET _lot = %s WHERE _lot = %3$s"
              .formatted(sql.table(), own, newer.lot().value(), newer.select("_key"), lot.value()));
    }
    return newer.rows();
  }

  private StagedRows inLot(Target target, Lot lot) throws SQLException {
    return session.one(
        "SELECT min(_id), max(_id), bool_or(_delete), count(*) FROM %s WHERE _lot = %s"
            .formatted(sql.table(), lot.value()),
        row ->
            new StagedRows(
                List.of(new Range(sql.table(), row.getLong(1), row.getLong(2))),
                new ParkedSql.View(target),
                row.getBoolean(3),
                StagedRows.UNKNOWN,
                lot,
                row.getLong(4)));
  }

  /** Lets rows wait, and gives those of them that have waited for {@code errors.wait}. */
  StagedRows park(Target target, StagedRows rows) throws SQLException {
    if (rows.rows() == 0) {
      return rows;
    }
    if (rows.layout() instanceof StagedRows.Staging) {
      create();
      session.execute(sql.insertWaiting(target, rows, Lot.REST, records));
      if (target.rules().onDelete().soft()) {
        session.execute(
            "DELETE FROM %s WHERE %s AND cells IS NULL AND _key IN %s"
                .formatted(sql.table(), ParkedSql.belongsTo(target), rows.select("_key")));
      }
      return lots.open(rows);
    }
    StagedRows overdue = lots.take(rows, ParkedSql.overdue(wait));
    lots.move(rows, Lot.REST);
    return overdue;
  }

  void noteRefused(Target target, StagedRows rows) throws SQLException {
    if (rows.layout() instanceof ParkedSql.View && rows.keyed()) {
      session.execute(
          "UPDATE %s SET since = now(), _lot = NULL, _delete = NULL, cells = NULL, stale = NULL, _record = NULL WHERE _lot = %s"
              .formatted(sql.table(), rows.lot().value()));
    } else if (rows.keyed()) {
      create();
      session.execute(sql.insertRefused(target, rows.select("_key")));
    }
  }

  /** Forgets the parked rows that have loaded or become rejects, and notes what staging refused. */
  void finish(Map<Target, List<Staged>> round) throws SQLException {
    if (anyTried) {
      session.execute("DELETE FROM " + sql.table() + " WHERE _lot IS NOT NULL");
    }
    for (var receipts : round.entrySet()) {
      List<Staged> incomplete =
          receipts.getValue().stream()
              .filter(staged -> staged.keyed() && staged.unstageable() > 0)
              .toList();
      for (StagedRows rows : StagedRows.byTable(work, incomplete)) {
        create();
        String keys = rows.select("_key", " AND NOT _live");
        session.execute(sql.insertRefused(receipts.getKey(), keys));
      }
    }
  }

  private void create() throws SQLException {
    work.add(session, plan.server(), work.parked());
  }
}
