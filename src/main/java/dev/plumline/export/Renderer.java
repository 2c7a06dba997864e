package dev.plumline.export;

import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.schema.Plan;
import dev.plumline.value.Bytes;
import java.util.Arrays;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Turns one table's rows into lines under their prefixes. It knows nothing of Flink. */
final class Renderer {

  private static final int PREFIX_SHOWN = 60;

  private final Plan plan;
  private final ExportLayout layout;
  private final RowFormat format;
  private final BiConsumer<Bytes, Bytes> out;
  private final Cells row;
  private final Bytes prefix = new Bytes();
  private final Bytes earlierPrefix = new Bytes();
  private final Bytes line = new Bytes();
  private final Bytes key = new Bytes();

  /** {@code out} takes each line's prefix and text, both of which are reused. */
  Renderer(Plan plan, ExportLayout layout, BiConsumer<Bytes, Bytes> out) {
    this.plan = plan;
    this.layout = layout;
    this.out = out;
    format =
        layout.parquet()
            ? PackedRows.format(layout.fields())
            : new LineFormat(plan, layout.feed(), layout.fields(), layout.csv());
    row = new Cells(layout.feed().target().columns().size());
  }

  /** Writes an appended row, or says why it cannot. */
  Event.@Nullable Reject write(Event.Change change) {
    layout.prefix().sourceTime.set(change.millis());
    String excess = layout.prefix().render(row.over(change.cells()), prefix);
    if (excess != null) {
      return reject(change.origin(), excess);
    }
    write(prefix, !change.delete(), 0);
    return null;
  }

  /** Writes a merged row, after a delete under the prefix that it leaves; or says why it cannot. */
  Event.@Nullable Reject write(Event.Revision revision) {
    // The earlier prefix is rendered with this time too, so time alone moves no row.
    layout.prefix().sourceTime.set(revision.millis());
    byte[] before = revision.before();
    byte[] placed = revision.live() || before == null ? revision.known() : before;
    String excess = layout.prefix().render(row.over(placed), prefix);
    if (revision.live() && before != null && leavesPrefix(before)) {
      row.over(keyOf(before));
      write(earlierPrefix, false, revision.sequence() - 1);
    }
    if (excess != null) {
      row.over(placed);
      // A row with such a prefix was never written, and has been reported: its delete is moot.
      return revision.live() || before == null ? reject(revision.origin(), excess) : null;
    }
    row.over(revision.cells());
    write(prefix, revision.live(), revision.sequence());
    return null;
  }

  private boolean leavesPrefix(byte[] before) {
    return layout.prefix().render(row.over(before), earlierPrefix) == null
        && !Arrays.equals(
            prefix.array(), 0, prefix.length(), earlierPrefix.array(), 0, earlierPrefix.length());
  }

  private byte[] keyOf(byte[] cells) {
    row.over(cells);
    key.truncate(0);
    for (int place : layout.feed().target().key()) {
      Cells.append(key, place, cells, row.from(place), row.to(place));
    }
    return key.toArray();
  }

  private void write(Bytes under, boolean live, long sequence) {
    format.append(row, under, live, sequence, line.clear());
    out.accept(under, line);
  }

  private Event.Reject reject(Origin origin, String excess) {
    int[] shown = prefix.toString().codePoints().limit(PREFIX_SHOWN).toArray();
    String start = new String(shown, 0, shown.length);
    return new Event.Reject(
        layout.id(),
        origin.toString(),
        "the prefix \"%s…\" %s; shorten the value or change export.prefix".formatted(start, excess),
        LineFormat.record(plan, layout.feed(), row),
        null);
  }
}
