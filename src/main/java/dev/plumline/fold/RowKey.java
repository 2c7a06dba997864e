package dev.plumline.fold;

import dev.plumline.change.Event;
import dev.plumline.db.Fingerprint;
import dev.plumline.flink.StreamType;
import dev.plumline.schema.Plan;
import java.util.Arrays;
import org.apache.flink.api.java.functions.KeySelector;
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

  /** Sends each merged row to its fold, and spreads everything else. */
  public static KeySelector<Event, RowKey> selector(Plan plan) {
    long[] tables = fingerprints(plan);
    byte[] none = new byte[0];
    return event -> {
      if (!(event instanceof Event.Change change)) {
        return new RowKey(0, none);
      }
      return change.key().length > 0
          ? new RowKey(tables[change.table()], change.key())
          : new RowKey(change.origin().number() / RUN + change.origin().source().hashCode(), none);
    };
  }

  static long[] fingerprints(Plan plan) {
    return plan.feeds().stream().mapToLong(feed -> Fingerprint.of(feed.id())).toArray();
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
