package dev.plumline.fold;

import dev.plumline.change.Event.Change;
import dev.plumline.value.Bytes;

/**
 * Gives changes their versions: bytes that sort as the changes of a key count, the latest last. A
 * version is the change's order and then its place in the source. Each is valid until the next.
 */
final class Versions {
  private static final int ERA_BITS = 36;

  private final Bytes version = new Bytes();
  private final Layers layers = new Layers();

  /** Counts the changes that are ordered by arrival. */
  private long arrivals;

  Versions(long arrivals) {
    this.arrivals = arrivals;
  }

  long arrivals() {
    return arrivals;
  }

  long nextArrival() {
    return ++arrivals;
  }

  /**
   * Moves the count of arrivals on to the next round number. Every fold does so for every truncate,
   * so a truncate lies between the same counts in all of them, as a rescaled job needs.
   */
  void passTruncate() {
    arrivals = ((arrivals >> ERA_BITS) + 1) << ERA_BITS;
  }

  Bytes of(Change change) {
    version.clear().append(change.order());
    return appendPlace(change);
  }

  /**
   * Under {@code log-position}, where a snapshot row has the version that {@link Snapshots} reads.
   */
  Bytes ofLogged(Change change, byte[] row, int from) {
    byte[] order = change.order();
    if (order[0] != Change.SNAPSHOT) {
      return of(change);
    }
    if (change.delete()) {
      return ofTombstone(change, row, from);
    }
    version.clear().append(Change.SNAPSHOT);
    int placeLength = appendPlace(change).length() - 1;
    return version.append(order, 1, order.length).append(placeLength);
  }

  /**
   * A tombstone has no position. It comes from Kafka, in order, so it takes that of the key's
   * latest change.
   */
  private Bytes ofTombstone(Change change, byte[] row, int from) {
    for (layers.over(row, from, row.length); layers.next(); ) {
      if (layers.versionFrom < layers.versionTo && row[layers.versionFrom] != Change.SNAPSHOT) {
        int arrival = layers.versionFrom;
        while (Snapshots.afterPart(row, arrival) < layers.versionTo) {
          arrival = Snapshots.afterPart(row, arrival);
        }
        version.clear().append(row, layers.versionFrom, arrival);
        return appendPlace(change);
      }
    }
    version.clear().appendSortable(0);
    return appendPlace(change);
  }

  private Bytes appendPlace(Change change) {
    return change.file() == Change.BY_ARRIVAL
        ? version.appendSortable(nextArrival())
        : version
            .appendSortable(change.file())
            .appendSortable(change.origin().number())
            .appendSortable(change.part());
  }
}
