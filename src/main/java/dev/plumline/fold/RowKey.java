package dev.plumline.fold;

import dev.plumline.change.Event;
import dev.plumline.flink.Shuffle;
import dev.plumline.flink.StreamType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What the stream is keyed by. Savepoints depend on its bytes and its hash.
 *
 * @param table the fingerprint of the table's id, which outlasts any reordering of tables
 */
public record RowKey(long table, byte[] key) {
  public static final StreamType<RowKey> TYPE =
      new StreamType<>(RowKey.class, new RowKeySerializer());

  /** Appended rows go to the writers in runs of this many lines. */
  private static final int RUN = 4096;

  private static final byte[] NONE = {};

  /** Sends each merged row to its fold, and spreads everything else. */
  public static RowKey of(Event event) {
    if (event instanceof Event.Change change) {
      return change.key().length > 0
          ? new RowKey(change.keyspace(), change.key())
          : new RowKey(change.origin().number() / RUN + change.origin().source().hashCode(), NONE);
    } else if (event instanceof Event.Marker marker) {
      return of(marker.change());
    } else if (event instanceof Event.Settled settled) {
      return new RowKey(settled.row().keyspace(), settled.row().key());
    }
    return event instanceof Event.Addressed to
        ? Shuffle.keyOf(to.receiver(), to.receivers(), number -> new RowKey(number, NONE))
        : new RowKey(0, NONE);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RowKey that && table == that.table && Arrays.equals(key, that.key);
  }

  @Override
  public int hashCode() {
    int hash = Long.hashCode(table);
    for (byte next : key) {
      hash = (hash ^ (next & 0xFF)) * 0x01000193;
    }
    return hash;
  }
}
