package dev.plumline.fold;

import dev.plumline.change.StoredJson;
import dev.plumline.schema.Plan;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Each feed's latest truncate. It counts as a delete of every key, which a row meets when it is
 * next read. So what is older goes and what is newer stays, in whatever order they come.
 *
 * @param feeds by name
 */
public record Floors(Map<String, Floor> feeds) {
  static final StoredJson<Floors> FORMAT =
      new StoredJson<>("The savepoint's truncates", Floors.class);

  /**
   * A truncate.
   *
   * @param order its log position, or nothing
   */
  record Floor(byte[] version, byte[] order) {
    /** A message that is sent again has its old position, and a later arrival. */
    boolean isAbove(Floor other) {
      return Arrays.compareUnsigned(version, other.version) > 0
          && (order.length == 0 || !Arrays.equals(order, other.order));
    }
  }

  /** The highest that any subtask had, of the tables that the job still has. */
  static Floors restored(List<Floors> saved, Plan plan) {
    Floors all = new Floors(new TreeMap<>());
    saved.forEach(part -> part.feeds.forEach(all::raise));
    all.feeds.keySet().removeIf(id -> !plan.covers(id));
    return all;
  }

  /** Says whether the truncate is the feed's latest. */
  boolean raise(String feed, Floor floor) {
    Floor was = feeds.get(feed);
    boolean higher = was == null || floor.isAbove(was);
    if (higher) {
      feeds.put(feed, floor);
    }
    return higher;
  }

  @Nullable Floor of(Lane lane) {
    return feeds.isEmpty() ? null : feeds.get(lane.name);
  }
}
