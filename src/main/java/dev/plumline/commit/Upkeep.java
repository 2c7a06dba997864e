package dev.plumline.commit;

import dev.plumline.db.Fault;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.ledger.TableCounts;
import dev.plumline.schema.Table;
import dev.plumline.schema.TableStatistics;
import dev.plumline.schema.Target;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;

/**
 * Vacuums and analyses a continuous job's targets, by how much they have changed. Greenplum does
 * not do that by itself, and PostgreSQL's autovacuum is slow for a table that changes this fast.
 */
final class Upkeep {
  private static final long LEAST_ROWS = 1000;

  private final Server server;
  private final Map<String, Wear> wear;

  /**
   * What has happened to a table.
   *
   * @param dead row versions left behind since the last vacuum
   * @param changed rows written since the last analysis, where one that was added or removed counts
   *     five times
   */
  record Wear(long dead, long changed) {}

  Upkeep(Server server, Map<String, Wear> wear) {
    this.server = server;
    this.wear = new TreeMap<>(wear);
  }

  Map<String, Wear> wear() {
    return wear;
  }

  void after(Session session, Target target, TableCounts counts) throws SQLException {
    Table table = target.table();
    if (!target.maintained() || !target.loads() || !table.stored() || !table.owned()) {
      return;
    }
    Wear was = wear.getOrDefault(target.id(), new Wear(0, 0));
    Wear now =
        new Wear(
            was.dead() + counts.updated() + counts.deleted(),
            was.changed() + counts.updated() + 5 * (counts.inserted() + counts.deleted()));
    wear.put(target.id(), now);
    if (Math.max(now.dead(), now.changed()) < LEAST_ROWS) {
      return;
    }
    long rows = TableStatistics.estimateRows(session, table);
    boolean vacuum = now.dead() >= LEAST_ROWS + rows / 4;
    boolean analyse = now.changed() >= 20 * LEAST_ROWS + rows;
    if (!vacuum && !analyse) {
      return;
    }
    // A vacuum at least counts the rows.
    String command =
        !analyse || TableStatistics.crashesAnalysis(session, server, target)
            ? "VACUUM "
            : vacuum ? "VACUUM ANALYZE " : "ANALYZE ";
    // What fails is not tried at every commit, since it may have brought the server down.
    wear.put(target.id(), new Wear(vacuum ? 0 : now.dead(), analyse ? 0 : now.changed()));
    // Commits wait meanwhile, so a lock that is held is not waited for.
    String usual = session.setting("lock_timeout");
    session.execute("SET lock_timeout = '1s'");
    try {
      session.execute(command + table.sql());
    } catch (SQLException e) {
      if (Fault.lockBusy(e)) {
        wear.put(target.id(), now);
      }
      throw e;
    } finally {
      session.execute("SET lock_timeout = " + Sql.literal(usual));
    }
  }
}
