package dev.plumline.fold;

import dev.plumline.change.Event.Change;
import dev.plumline.schema.Feed;
import dev.plumline.value.Bytes;

/**
 * Folds the rejected records of one key, outside any job. They may come from several runs, so a
 * {@code rank} stands for each one's place in the source.
 */
public final class Replay {

  private final Feed feed;
  private final Fold fold;
  private final boolean byLogPosition;
  private byte[] row = {};
  private boolean deleted;

  public Replay(Feed feed) {
    this.feed = feed;
    fold = new Fold(feed.target().columns().size());
    byLogPosition = feed.spec().byLogPosition();
  }

  public void apply(Change change, int rank) {
    Bytes next = new Bytes();
    if (byLogPosition) {
      fold.applyLogged(
          row, 0, version(change, rank), change.removes(feed), change.cells(), false, next);
    } else {
      fold.apply(row, 0, version(change, rank), change.removes(feed), change.cells(), next);
    }
    deleted |= fold.deleted();
    row = next.toArray();
  }

  /** What the records so far do to another. */
  public Overtaking over(Change other, int rank) {
    return Overtaking.of(fold, feed, row, 0, version(other, rank));
  }

  private Bytes version(Change change, int rank) {
    Change own = feed.spec().orderBy().isEmpty() ? change.unordered() : change;
    Change ranked =
        new Change(
            0,
            0,
            own.delete(),
            own.key(),
            own.order(),
            Change.BY_ARRIVAL,
            own.origin(),
            0,
            own.cells(),
            0);
    Versions versions = new Versions((long) rank << Integer.SIZE | change.part());
    return byLogPosition ? versions.ofLogged(ranked, row, 0) : versions.of(ranked);
  }

  /** Whether what the table holds must go first. */
  public boolean deleted() {
    return deleted;
  }

  public boolean live() {
    return Fold.live(row, 0);
  }

  public byte[] cells() {
    return fold.cells(row, 0);
  }
}
