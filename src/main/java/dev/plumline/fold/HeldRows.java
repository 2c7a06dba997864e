package dev.plumline.fold;

import dev.plumline.change.ByteReader;
import dev.plumline.change.Origin;
import dev.plumline.value.Bytes;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Folded rows on the heap. Millions must fit, so a row is one array that starts with its key, and
 * the rest lies in parallel arrays. A slot is a row's place in those, in order of arrival.
 */
final class HeldRows {
  private static final int INITIAL_SLOTS = 1024;

  /** An array's header, and a slot's share of the parallel arrays and the index. */
  private static final int SLOT_BYTES = 56;

  /** A small {@link BitSet} with its array. */
  private static final int MASK_BYTES = 48;

  private final ByteReader reader = new ByteReader();
  private final BitSet deletes = new BitSet();
  private byte[][] rows = new byte[INITIAL_SLOTS][];
  private String[] sources = new String[INITIAL_SLOTS];
  private long[] numbers = new long[INITIAL_SLOTS];
  private @Nullable BitSet[] stale = new BitSet[INITIAL_SLOTS];

  /** Open addressing. An entry is a hash above a slot plus one; 0 is free. */
  private long[] index = new long[2 * INITIAL_SLOTS];

  /** Until some row has stale places, their array is not read, which would miss the cache. */
  private boolean anyStale;

  private int size;
  private long bytes;

  /** Begins a row: the layers are appended to this. */
  static void appendKey(Bytes out, int table, byte[] key) {
    out.appendVarint(table).appendSized(key, 0, key.length);
  }

  /** The slot of the key that {@link #appendKey} wrote, or -1. */
  int find(byte[] key, int length) {
    int hash = hash(key, length);
    for (int at = hash & (index.length - 1); index[at] != 0; at = (at + 1) & (index.length - 1)) {
      if ((int) (index[at] >> 32) == hash) {
        int slot = (int) index[at] - 1;
        if (rows[slot].length >= length && Arrays.equals(rows[slot], 0, length, key, 0, length)) {
          return slot;
        }
      }
    }
    return -1;
  }

  /** Holds the row of a new key. */
  void add(Folded row) {
    if (size == rows.length) {
      int slots = size + size / 2;
      rows = Arrays.copyOf(rows, slots);
      sources = Arrays.copyOf(sources, slots);
      numbers = Arrays.copyOf(numbers, slots);
      stale = Arrays.copyOf(stale, slots);
    }
    if (size > index.length / 2) {
      long[] old = index;
      index = new long[2 * old.length];
      for (long entry : old) {
        if (entry != 0) {
          enter(entry);
        }
      }
    }
    rows[size] = Folded.NOTHING.bytes();
    bytes += SLOT_BYTES;
    set(size++, row);
    enter((long) hash(row.bytes(), row.from()) << 32 | size);
  }

  void set(int slot, Folded row) {
    bytes += row.bytes().length - rows[slot].length;
    rows[slot] = row.bytes();
    // A store, even of the same value, would have the collector scan this part of the array.
    if (!row.origin().source().equals(sources[slot])) {
      sources[slot] = row.origin().source();
    }
    anyStale |= row.stale() != null;
    if (anyStale && (row.stale() != null || stale[slot] != null)) {
      bytes += (row.stale() == null ? 0 : MASK_BYTES) - (stale[slot] == null ? 0 : MASK_BYTES);
      stale[slot] = row.stale();
    }
    numbers[slot] = row.origin().number();
    deletes.set(slot, row.delete());
  }

  /** Lets go of all but the key. */
  void evict(int slot) {
    Folded row = get(slot);
    bytes -= row.bytes().length - row.from();
    rows[slot] = Arrays.copyOf(row.bytes(), row.from());
  }

  boolean evicted(int slot) {
    return layersFrom(slot) == rows[slot].length;
  }

  Folded get(int slot) {
    Origin origin = new Origin(sources[slot], numbers[slot]);
    return new Folded(
        rows[slot], layersFrom(slot), origin, deletes.get(slot), anyStale ? stale[slot] : null);
  }

  int table(int slot) {
    return reader.over(rows[slot]).varintAsInt();
  }

  byte[] key(int slot) {
    reader.over(rows[slot]).varint();
    return reader.sized();
  }

  /** The slots that hold a row. */
  IntStream slots() {
    return IntStream.range(0, size).filter(slot -> !evicted(slot));
  }

  /** About how much heap all this takes. */
  long bytes() {
    return bytes;
  }

  private int layersFrom(int slot) {
    reader.over(rows[slot]).varint();
    reader.skip(reader.varintAsInt());
    return reader.position();
  }

  private void enter(long entry) {
    int at = (int) (entry >> 32) & (index.length - 1);
    while (index[at] != 0) {
      at = (at + 1) & (index.length - 1);
    }
    index[at] = entry;
  }

  private static int hash(byte[] key, int length) {
    long hash = 0;
    for (int i = 0; i < length; i++) {
      hash = (hash + key[i]) * 0x9E3779B97F4A7C15L;
    }
    return (int) (hash >>> 32);
  }
}
