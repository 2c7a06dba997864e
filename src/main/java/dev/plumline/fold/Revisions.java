package dev.plumline.fold;

import dev.plumline.change.Event.Change;
import dev.plumline.change.Event.Revision;
import dev.plumline.config.ExportSpec;
import dev.plumline.schema.Plan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells the export what happened to the rows of merged tables: each change as it comes, or each
 * changed row when its window closes.
 */
final class Revisions {
  private static final int ENTRY_BYTES = 200;

  /** By slot in the window: the row's cells before it, if it was live. */
  private final List<byte @Nullable []> earlier = new ArrayList<>();

  /** By slot in the window: the row's cells when it was last deleted. */
  private final Map<Integer, byte[]> deleted = new HashMap<>();

  /** By slot in the window: the latest source time of its changes. */
  private long[] millis = new long[64];

  private final Plan plan;
  private final Fold fold;
  private final Consumer<Revision> out;
  private HeldRows window = new HeldRows();
  private long windowBytes;
  private long sequence;

  Revisions(Plan plan, Fold fold, long sequence, Consumer<Revision> out) {
    this.plan = plan;
    this.fold = fold;
    this.sequence = sequence;
    this.out = out;
  }

  /** The row after the change starts with its key, as {@link HeldRows} has it. */
  void add(Lane lane, Change change, Folded before, Folded after) {
    ExportSpec export = lane.feed.spec().export();
    if (export == null) {
      return;
    }
    if (export.rows() == ExportSpec.Rows.CHANGES) {
      byte[] previous = cellsIfLive(before);
      byte[] known =
          Objects.requireNonNullElse(after.live() ? cellsIfLive(after) : previous, change.cells());
      boolean live = !change.removes(lane.feed);
      out.accept(
          new Revision(
              lane.number,
              live,
              advance(),
              change.origin(),
              change.cells(),
              known,
              previous,
              change.millis()));
      return;
    }
    int slot = window.find(after.bytes(), after.from());
    if (slot < 0) {
      slot = earlier.size();
      window.add(after);
      earlier.add(cellsIfLive(before));
    } else {
      window.set(slot, after);
    }
    if (slot == millis.length) {
      millis = Arrays.copyOf(millis, 2 * slot);
    }
    millis[slot] = Math.max(millis[slot], change.millis());
    if (before.live() && !after.live()) {
      deleted.put(slot, fold.cells(before.bytes(), before.from()));
    }
    windowBytes += ENTRY_BYTES + after.bytes().length;
    if (earlier.size() >= plan.job().batch().size() || windowBytes >= plan.job().batch().bytes()) {
      closeWindow();
    }
  }

  void closeWindow() {
    long shared = advance();
    for (int slot = 0; slot < earlier.size(); slot++) {
      Folded now = window.get(slot);
      byte[] cells = fold.cells(now.bytes(), now.from());
      byte[] known = now.live() ? cells : deleted.getOrDefault(slot, cells);
      byte[] previous = earlier.get(slot);
      out.accept(
          new Revision(
              window.table(slot),
              now.live(),
              shared,
              now.origin(),
              cells,
              known,
              previous,
              millis[slot]));
    }
    window = new HeldRows();
    Arrays.fill(millis, 0, earlier.size(), 0);
    earlier.clear();
    deleted.clear();
    windowBytes = 0;
  }

  long sequence() {
    return sequence;
  }

  /** The clock makes sequence numbers grow from one load to the next. */
  private long advance() {
    sequence = Math.max(sequence + 2, System.currentTimeMillis() * 1000);
    return sequence;
  }

  private byte @Nullable [] cellsIfLive(Folded row) {
    return row.live() ? fold.cells(row.bytes(), row.from()) : null;
  }
}
