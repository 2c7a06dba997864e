package dev.plumline.commit;

import dev.plumline.change.Event;
import dev.plumline.change.Positions;
import dev.plumline.change.Receipt;
import dev.plumline.db.Session;
import dev.plumline.ledger.Bookmark;
import dev.plumline.ledger.PositionLog;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the readers' positions into bookmarks. It needs no state, since readers report everything
 * when they start.
 */
final class PositionTracker {
  /** What one more bookmark costs to keep, counted in positions. */
  private static final int BOOKMARK = 100;

  /** A whole bookmark comes once those since the last cost this much more than it would. */
  private static final int SLACK = 20 * BOOKMARK;

  private final Positions all = new Positions();
  private final Positions moved = new Positions();
  private final Set<Integer> reported = new HashSet<>();
  private final Set<String> unfinishedExports = new HashSet<>();
  private boolean complete;
  private long sinceWhole = Long.MAX_VALUE;
  private @Nullable Bookmark unrecorded;

  /** With {@code complete}, the readers are taken to have reported by the first checkpoint. */
  PositionTracker(boolean complete) {
    this.complete = complete;
  }

  /** Takes a receipt if it is about positions. */
  boolean takes(Receipt receipt) {
    if (receipt instanceof Receipt.Positioned reached) {
      Event.Reached report = reached.report();
      all.putAll(report.positions());
      moved.putAll(report.positions());
      reported.add(report.reader());
      complete |= reported.size() == report.readers();
      return true;
    }
    if (receipt instanceof Receipt.Unfinished unfinished) {
      unfinishedExports.addAll(unfinished.tables());
      return true;
    }
    return false;
  }

  /** The positions that the next {@link #seal} moves. */
  Positions unsealed() {
    Positions copy = new Positions();
    if (complete) {
      copy.putAll(moved);
    }
    return copy;
  }

  /**
   * Marks a checkpoint, and gives the bookmark for its commit if it has one. There is none before
   * every reader has reported.
   */
  @Nullable Bookmark seal(boolean commits) {
    Set<String> unfinished = Set.copyOf(unfinishedExports);
    unfinishedExports.clear();
    boolean due = sinceWhole > all.size() + SLACK;
    if (!complete || !(commits || due || moved.size() > 0)) {
      return null;
    }
    Bookmark bookmark =
        due || unrecorded == null
            ? new Bookmark(due, new Positions(), unfinished)
            : new Bookmark(unrecorded.whole(), unrecorded.positions(), unfinished);
    if (due) {
      all.forgetGoneFiles();
    }
    sinceWhole = due ? 0 : sinceWhole + BOOKMARK + moved.size();
    Positions latest = moved.take();
    bookmark.positions().putAll(due ? all : latest);
    unrecorded = commits ? null : bookmark;
    return commits ? bookmark : null;
  }

  /**
   * Records, under the last commit's token, the bookmark of the checkpoints since that had nothing
   * to commit. Positions move without records when a file is removed or a transaction marker is
   * passed.
   */
  void amend(Session session, PositionLog log, String lastToken) throws SQLException {
    Bookmark bookmark = unrecorded;
    if (bookmark != null) {
      log.amend(session, bookmark, lastToken);
      unrecorded = null;
      if (bookmark.whole()) {
        log.prune(session);
      }
    }
  }
}
