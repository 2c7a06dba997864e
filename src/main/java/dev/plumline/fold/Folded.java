package dev.plumline.fold;

import dev.plumline.change.Origin;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A key's row between two checkpoints.
 *
 * @param bytes ends with the row's layers, as {@link Fold} keeps them
 * @param from where the layers begin
 * @param origin where the key's latest record was read
 * @param delete whether a delete has come since the row was last sent to the table
 * @param stale the places that no record has won since then; null for none. Never changed
 */
record Folded(byte[] bytes, int from, Origin origin, boolean delete, @Nullable BitSet stale) {
  /** The row of a key that nothing is known about. */
  static final Folded NOTHING = new Folded(new byte[0], 0, new Origin("", 0), false, null);

  boolean live() {
    return Fold.live(bytes, from);
  }
}
