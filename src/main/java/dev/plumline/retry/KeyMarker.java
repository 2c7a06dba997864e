package dev.plumline.retry;

import dev.plumline.change.Event.Change;
import dev.plumline.change.MarkedRow;
import dev.plumline.schema.Feed;
import java.time.Instant;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One of the job's {@link dev.plumline.ledger.Markers}.
 *
 * @param row null for that of a row which the database refused
 * @param overtaken the columns that newer records have given
 * @param latest the highest version among the key's other records; null if it has none
 */
record KeyMarker(
    long id,
    Instant reject,
    String run,
    @Nullable MarkedRow row,
    Set<String> overtaken,
    boolean deleted,
    byte @Nullable [] latest) {

  /** A table's row, by its {@link dev.plumline.ledger.KeyText}. */
  record TableKey(String table, String text) {}

  /** That of a refused row may be of any of its table's feeds. */
  boolean mayBeOf(Feed feed) {
    return row == null || row.feed().equals(feed.name());
  }

  /** Whether the key's other records are all older than this change, by its order alone. */
  boolean isBelow(Retrial.Part part) {
    byte[] order = part.change().order();
    return latest == null
        || (order[0] != Change.SNAPSHOT && Arrays.compareUnsigned(order, latest) > 0);
  }

  /** Whether it was kept for this very change, which an edit may have given another order. */
  boolean holdsFor(Retrial.Part part) {
    return row == null
        || part.feed().spec().orderBy().isEmpty()
        || (part.ordered() && Arrays.equals(row.order(), part.change().order()));
  }
}
