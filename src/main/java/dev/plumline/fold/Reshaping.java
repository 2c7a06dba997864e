package dev.plumline.fold;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.plumline.change.ByteReader;
import dev.plumline.change.Cells;
import dev.plumline.fold.Layouts.StoredColumn;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.value.Bytes;
import java.util.BitSet;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Takes cells from an earlier shape of their table to a later one, by their columns' names.
 *
 * <p>A stored form is text, so a value that is still on its way keeps it under any new type, and
 * the database judges it. A stale one is kept only if the new type is sure to take it.
 */
final class Reshaping {
  private final ByteReader reader = new ByteReader();
  private final int[] places;
  private final boolean[] fits;
  private final @Nullable Cast[] casts;
  private boolean identity = true;
  private long dropped;

  /** For a type whose text is another once the database has cast it. */
  private interface Cast extends UnaryOperator<String> {}

  Reshaping(List<StoredColumn> from, Feed to) {
    List<String> names = to.target().columns().stream().map(Column::name).toList();
    places = new int[from.size()];
    fits = new boolean[from.size()];
    casts = new Cast[from.size()];
    for (int was = 0; was < places.length; was++) {
      StoredColumn column = from.get(was);
      boolean stays = was < names.size() && names.get(was).equals(column.name());
      places[was] = stays ? was : names.indexOf(column.name());
      if (places[was] >= 0) {
        fits[was] = column.fits(to, places[was]);
        casts[was] = cast(column.type(), to.target().columns().get(places[was]).type().name());
      }
      identity &= stays && fits[was] && casts[was] == null;
    }
  }

  private static @Nullable Cast cast(String from, String to) {
    return from.equals("float4") && to.equals("float8")
        ? text -> Double.toString(Float.parseFloat(text))
        : null;
  }

  /** Whether every cell stays as it is. */
  boolean identity() {
    return identity;
  }

  /** The row under the later shape. What stands before its layers stays. */
  Folded of(Folded row) {
    Bytes out = new Bytes().append(row.bytes(), 0, row.from());
    Bytes cells = new Bytes();
    for (Layers layers = new Layers().over(row.bytes(), row.from(), row.bytes().length);
        layers.next(); ) {
      append(row.bytes(), layers.cellsFrom, layers.cellsTo, row.stale(), cells.clear());
      Layers.append(row.bytes(), layers.versionFrom, layers.versionTo, layers.delete, cells, out);
    }
    return new Folded(out.toArray(), row.from(), row.origin(), row.delete(), moved(row.stale()));
  }

  /** The cells of a change under the later shape. */
  byte[] of(byte[] cells) {
    Bytes out = new Bytes();
    append(cells, 0, cells.length, null, out);
    return out.toArray();
  }

  /** How many values on their way have lost their column since the last call. */
  long takeDropped() {
    long count = dropped;
    dropped = 0;
    return count;
  }

  private @Nullable BitSet moved(@Nullable BitSet stale) {
    if (stale == null) {
      return null;
    }
    BitSet moved = new BitSet();
    stale.stream()
        .filter(was -> was < places.length && fits[was])
        .forEach(was -> moved.set(places[was]));
    return moved;
  }

  private void append(byte[] source, int from, int to, @Nullable BitSet stale, Bytes out) {
    for (reader.over(source).skip(from); reader.position() < to; ) {
      int was = reader.varintAsInt();
      int size = reader.varintAsInt();
      int start = reader.skip(Math.max(0, size - 1));
      boolean isStale = stale != null && stale.get(was);
      Cast cast = casts[was];
      if (isStale ? !fits[was] : places[was] < 0) {
        dropped += isStale || size == 0 ? 0 : 1;
      } else if (size == 0) {
        Cells.appendNull(out, places[was]);
      } else if (cast == null) {
        Cells.append(out, places[was], source, start, reader.position());
      } else {
        byte[] text = cast.apply(new String(source, start, size - 1, US_ASCII)).getBytes(US_ASCII);
        Cells.append(out, places[was], text, 0, text.length);
      }
    }
  }
}
