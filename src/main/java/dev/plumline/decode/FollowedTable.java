package dev.plumline.decode;

import dev.plumline.message.BadRecordException;
import dev.plumline.schema.Destination;
import dev.plumline.schema.Feed;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One table as a decoder follows it. Its shape is looked at again for the first record after each
 * checkpoint, and whenever a record suggests that it has changed.
 */
final class FollowedTable {
  private static final int MOST_FIELDS_ASKED = 2000;
  private static final int LOOKS_FOR_REJECTS = 10;

  DecodeCounts counts;
  private final Destination destination;
  private final FollowedTables all;

  /** The hashes of the unknown fields that have had their look. */
  private final Set<Integer> asked = new HashSet<>();

  private @Nullable Feed feed;
  private @Nullable TableDecoder decoder;
  private @Nullable String unusable;
  private long lookedIn = -1;
  private int looksLeft;

  /** The decoder's own number for the table, once it has announced a shape. */
  private int number = -1;

  FollowedTable(Destination destination, @Nullable Feed known, FollowedTables all) {
    this.destination = destination;
    this.all = all;
    feed = known;
    counts = new DecodeCounts(id(), destination.entry());
  }

  String id() {
    return feed != null ? feed.id() : destination.table().id();
  }

  /** Null while the target lacks the table. */
  @Nullable TableDecoder decoder() throws BadRecordException {
    if (lookedIn != all.interval()) {
      lookedIn = all.interval();
      looksLeft = LOOKS_FOR_REJECTS;
      look();
    } else if (unusable != null) {
      changedForReject();
    }
    if (unusable != null) {
      throw new BadRecordException(unusable);
    }
    return decoder;
  }

  /** The same for a record that has already come to it. */
  TableDecoder present() throws BadRecordException {
    if (unusable != null || decoder == null) {
      throw new BadRecordException(unusable != null ? unusable : "the table is gone");
    }
    return decoder;
  }

  /** Whether the table has changed, as fields that had no column may mean. */
  boolean changedFor(List<String> unknown) {
    boolean anyNew = false;
    for (int i = 0; i < unknown.size() && asked.size() < MOST_FIELDS_ASKED; i++) {
      anyNew |= asked.add(unknown.get(i).hashCode());
    }
    return anyNew && look();
  }

  /** Whether the table has changed, as a record that does not fit it may mean. */
  boolean changedForReject() {
    if (looksLeft == 0) {
      return false;
    }
    looksLeft--;
    return look();
  }

  private boolean look() {
    TableDecoder before = decoder;
    try {
      boolean known = feed != null && !feed.awaitsSource();
      Optional<Feed> now = known ? all.shapes.current(feed) : Optional.empty();
      if (now.isEmpty() && (!known || destination.entry().creates())) {
        now = all.shapes.open(destination);
      }
      unusable = null;
      now.ifPresentOrElse(this::adopt, this::lose);
    } catch (BadRecordException e) {
      unusable = e.reason();
      all.keep(this);
      counts.warn(unusable, reason -> "its records are rejects, since " + reason);
    }
    return decoder != before;
  }

  @SuppressWarnings("ReferenceEquality")
  private void adopt(Feed now) {
    if (now == feed && decoder != null) {
      return;
    }
    feed = now;
    all.keep(this);
    int planned = all.plannedNumber(now);
    if (planned < 0) {
      number = all.announce(number, now);
    }
    decoder = all.decoder(now, planned < 0 ? number : planned, counts);
  }

  private void lose() {
    if (feed != null) {
      all.forget(feed);
    }
    feed = null;
    decoder = null;
  }
}
