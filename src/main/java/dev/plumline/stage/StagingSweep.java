package dev.plumline.stage;

import static java.util.stream.Collectors.joining;

import dev.plumline.change.Receipt;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.StagingName;
import dev.plumline.ledger.WorkSchema;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps staging small. It works between commits, never waits for a lock, and leaves for next time
 * what it cannot do now.
 */
public final class StagingSweep {
  /**
   * Truncating costs some catalog, so a table is left until it has this many rows, or has served
   * this many commits.
   */
  private static final long WORTHWHILE_ROWS = 4096;

  private static final long WORTHWHILE_COMMITS = 25;

  private static final int DROPPED_AT_ONCE = 64;

  private final WorkSchema work;
  private final Run run;

  /** By staging table, how near it is to being worth truncating, in rows. */
  private final Map<String, Long> used = new HashMap<>();

  public StagingSweep(WorkSchema work, Run run) {
    this.work = work;
    this.run = run;
  }

  /** Empties this run's tables that hold nothing newer than the commit. */
  public void truncateAfter(Session session, Commit commit) throws SQLException {
    for (var staged : commit.byStagingTable().entrySet()) {
      long rows = staged.getValue().stream().mapToLong(Receipt.Staged::rows).sum();
      used.merge(staged.getKey(), Math.max(rows, WORTHWHILE_ROWS / WORTHWHILE_COMMITS), Long::sum);
    }
    for (var entry : Map.copyOf(used).entrySet()) {
      String table = work.table(entry.getKey());
      String newer = "SELECT 1 FROM " + table + " WHERE _after >= " + commit.checkpoint();
      Session.Work<Boolean> truncate =
          inside -> !inside.exists(newer) && inside.execute("TRUNCATE " + table) == 0;
      if (entry.getValue() >= WORTHWHILE_ROWS && whenFree(session, table, truncate)) {
        used.remove(entry.getKey());
      }
    }
  }

  /**
   * Drops what other runs left: bounded ones that have no connection any more, and earlier
   * continuous ones if {@code superseded}, which is once this run has committed a checkpoint of its
   * own. Says whether it got them all.
   */
  public boolean dropLeftovers(Session session, boolean superseded) throws SQLException {
    List<StagingName> left = new ArrayList<>();
    for (StagingName name : StagingName.list(session, work)) {
      if (!name.run().equals(run.id())
          && (name.bounded() ? work.hasEnded(session, name.run()) : superseded)) {
        left.add(name);
      }
    }
    return drop(session, left);
  }

  /** Drops this run's tables, when it is a bounded one that has ended. */
  public boolean dropOwn(Session session) throws SQLException {
    return drop(
        session,
        StagingName.list(session, work).stream()
            .filter(name -> name.run().equals(run.id()))
            .toList());
  }

  /** Many go in one transaction. If one of them is in use, the others go by halves. */
  private boolean drop(Session session, List<StagingName> names) throws SQLException {
    String tables = names.stream().map(name -> work.table(name.toString())).collect(joining(", "));
    if (names.isEmpty()
        || (names.size() <= DROPPED_AT_ONCE
            && whenFree(session, tables, inside -> inside.execute("DROP TABLE " + tables) == 0))) {
      return true;
    }
    int half = names.size() / 2;
    if (half == 0) {
      return false;
    }
    boolean first = drop(session, names.subList(0, half));
    return drop(session, names.subList(half, names.size())) && first;
  }

  private static boolean whenFree(Session session, String table, Session.Work<Boolean> work)
      throws SQLException {
    try {
      return session.transaction(
          inside -> {
            inside.execute("LOCK " + table + " IN ACCESS EXCLUSIVE MODE NOWAIT");
            return work.run(inside);
          });
    } catch (SQLException e) {
      if (Fault.lockBusy(e)) {
        return false;
      }
      throw e;
    }
  }
}
