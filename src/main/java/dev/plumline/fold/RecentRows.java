package dev.plumline.fold;

import dev.plumline.value.Bytes;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Copies on the heap of the rows that were last written to keyed state, so that a busy key costs no
 * read from RocksDB. They are all let go at once: when their room is needed, when a table changes
 * its shape, and before state could have forgotten the oldest.
 */
final class RecentRows {
  private final Bytes name = new Bytes();
  private final long budget;
  private final long ttlMillis;
  private final LongSupplier clock;
  private HeldRows rows = new HeldRows();
  private long since;

  /** Whether state has no other rows, as in a run that began without any. */
  private boolean complete;

  /** They take at most half of the budget, and only what the held rows leave of it. */
  RecentRows(long budget, boolean stateIsEmpty, Duration ttl, LongSupplier clock) {
    this.budget = budget;
    complete = stateIsEmpty;
    ttlMillis = ttl.toMillis();
    this.clock = clock;
  }

  /** The key's row, with no stale places; null if only state can tell. */
  @Nullable Folded find(int lane, byte[] key) {
    if (rows.bytes() > 0 && clock.getAsLong() - since >= ttlMillis) {
      clear();
    }
    HeldRows.appendKey(name.clear(), lane, key);
    int slot = rows.find(name.array(), name.length());
    return slot >= 0 ? rows.get(slot) : complete ? Folded.NOTHING : null;
  }

  /** Takes the held rows, as they are about to be written to state. */
  void putAll(HeldRows held) {
    if (rows.bytes() + held.bytes() > budget / 2) {
      clear();
    }
    if (rows.bytes() == 0) {
      since = clock.getAsLong();
    }
    if (held.bytes() <= budget / 2) {
      held.slots().forEach(slot -> put(held.get(slot)));
    }
  }

  private void put(Folded row) {
    Folded sent = new Folded(row.bytes(), row.from(), row.origin(), false, null);
    int slot = rows.find(row.bytes(), row.from());
    if (slot >= 0) {
      rows.set(slot, sent);
    } else {
      rows.add(sent);
    }
  }

  void makeRoomFor(HeldRows held) {
    if (rows.bytes() > 0 && rows.bytes() + held.bytes() > budget) {
      clear();
    }
  }

  void clear() {
    complete = false;
    rows = rows.bytes() == 0 ? rows : new HeldRows();
  }
}
