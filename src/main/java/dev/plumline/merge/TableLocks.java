package dev.plumline.merge;

import dev.plumline.db.Fingerprint;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.schema.Target;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The locks that a transaction takes before it merges. */
public final class TableLocks {
  private TableLocks() {}

  /**
   * Keeps other merges out of a table until the transaction ends. No reader is blocked, unless the
   * session says so. On PostgreSQL the lock is advisory, since a table's lock would cancel its
   * autovacuum at every commit.
   */
  public static void lock(Session session, Server server, Target target) throws SQLException {
    if (server.greenplum() && target.table().stored()) {
      String mode = session.excludesReaders() ? "ACCESS EXCLUSIVE" : "EXCLUSIVE";
      session.execute("LOCK %s IN %s MODE".formatted(target.table().sql(), mode));
    } else {
      session.lock(Fingerprint.of("plumline table " + target.id()));
    }
  }

  /**
   * Locks those of the tables that need it, in one order, so that two jobs never deadlock. Gives
   * those that needed it, and that a role which may only insert cannot lock.
   */
  public static List<Target> lockAll(Session session, Server server, Collection<Target> targets)
      throws SQLException {
    Set<Target> ordered = new TreeSet<>(Comparator.comparing(Target::id));
    targets.stream()
        .filter(target -> target.removes() || session.excludesReaders())
        .forEach(ordered::add);
    List<Target> unlocked = new ArrayList<>();
    for (Target target : ordered) {
      if (target.removes() || !target.table().stored() || mayLock(session, target)) {
        lock(session, server, target);
      } else {
        unlocked.add(target);
      }
    }
    return unlocked;
  }

  private static boolean mayLock(Session session, Target target) throws SQLException {
    return session.exists(
        "SELECT 1 WHERE has_table_privilege(?, 'UPDATE, DELETE, TRUNCATE')", target.table().sql());
  }
}
