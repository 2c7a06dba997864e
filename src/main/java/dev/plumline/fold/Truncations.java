package dev.plumline.fold;

import dev.plumline.change.Event.Change;
import dev.plumline.fold.Floors.Floor;
import dev.plumline.value.Bytes;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * What truncates do to folded rows. The commit empties the table, so the fold sends none of a
 * table's older rows, and all of its newer ones, even those that it has sent before.
 */
final class Truncations {
  private static final byte[] NO_CELLS = {};

  private final Floors floors;
  private final Fold fold;
  private final Versions versions;
  private final StoredRows stored;
  private final Bytes version = new Bytes();
  private final Bytes out = new Bytes();

  /** The lanes in which a newer row may have come before a truncate of this checkpoint. */
  private final Set<Lane> overtaken = new LinkedHashSet<>();

  private boolean anyFresh;

  Truncations(Floors floors, Fold fold, Versions versions, StoredRows stored) {
    this.floors = floors;
    this.fold = fold;
    this.versions = versions;
    this.stored = stored;
  }

  /** Says whether the truncate counts, which it does not after a later one. */
  boolean take(Lane lane, Change truncate) {
    versions.passTruncate();
    if (!floors.raise(
        lane.name,
        new Floor(
            versions.of(truncate).toArray(), lane.byLogPosition ? truncate.order() : NO_CELLS))) {
      return false;
    }
    anyFresh = true;
    if (!lane.bySource || truncate.file() != Change.BY_ARRIVAL) {
      overtaken.add(lane);
    }
    return true;
  }

  /** Whether a truncate has come since the last checkpoint, and so after some held rows. */
  boolean anyFresh() {
    return anyFresh;
  }

  /** What its table's latest truncate leaves of a row. What stands before the layers may go. */
  Folded cut(Lane lane, Folded row) {
    Floor floor = floors.of(lane);
    if (floor == null) {
      return row;
    }
    version.clear().append(floor.version());
    if (lane.byLogPosition) {
      fold.applyLogged(row.bytes(), row.from(), version, true, NO_CELLS, false, out.clear());
    } else {
      fold.apply(row.bytes(), row.from(), version, true, NO_CELLS, out.clear());
    }
    return new Folded(out.toArray(), 0, row.origin(), row.delete(), row.stale());
  }

  /** Has the stored rows that outlive a truncate wait for this checkpoint. */
  void resendNewer(HeldRows held) throws Exception {
    Bytes name = new Bytes();
    for (Lane lane : overtaken) {
      stored.forEachSent(
          lane,
          (key, row) -> {
            HeldRows.appendKey(name.clear(), lane.number, key);
            Folded left = cut(lane, row);
            if (left.live() && held.find(name.array(), name.length()) < 0) {
              stored.spill(lane, key, new Folded(left.bytes(), 0, left.origin(), false, null));
            }
          });
    }
  }

  void passCheckpoint() {
    overtaken.clear();
    anyFresh = false;
  }
}
