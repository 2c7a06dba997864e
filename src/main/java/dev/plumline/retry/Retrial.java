package dev.plumline.retry;

import dev.plumline.change.Event.Change;
import dev.plumline.change.NamedCells;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Target;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A reject that has been decoded again. It loads whole or not at all.
 *
 * @param flaw why it is still a reject, if it is
 * @param ownFlaw whether that is a limit of {@code retry}, and so no new reason for the reject
 * @param complete whether the parts are all that it has to say, as they are without a flaw
 */
record Retrial(
    StoredReject reject,
    List<Part> parts,
    @Nullable String flaw,
    boolean ownFlaw,
    boolean complete) {
  /**
   * What it does to one row. With a flaw, the cells only show which columns it gives.
   *
   * @param ordered whether the change has its order
   */
  record Part(Feed feed, Change change, boolean ordered) {
    Target target() {
      return feed.target();
    }

    boolean removes() {
      return change.removes(feed);
    }

    Map<String, @Nullable String> values() {
      return NamedCells.of(change.cells(), target().columns());
    }
  }

  static Retrial flawed(StoredReject reject, String flaw) {
    return new Retrial(reject, List.of(), flaw, false, false);
  }

  /** Of one that {@code retry} will not load. */
  static Retrial declined(StoredReject reject, String why) {
    return new Retrial(reject, List.of(), why, true, false);
  }

  /** Whether it is a folded row that the database refused, and not a record. */
  boolean isRow() {
    return reject.context() == null;
  }
}
