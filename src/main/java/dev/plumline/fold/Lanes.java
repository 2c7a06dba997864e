package dev.plumline.fold;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event.Change;
import dev.plumline.fold.Layouts.StoredColumn;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Feeds;
import dev.plumline.schema.Plan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.flink.util.function.BiConsumerWithException;
import org.jspecify.annotations.Nullable;

/**
 * Brings the changes of all decoders to one shape for each table: the newest. A decoder that has
 * not yet seen it goes on sending the earlier one.
 */
final class Lanes {
  private final Plan plan;
  private final Feeds<Inlet> inlets;
  private final Map<String, Integer> planned = new HashMap<>();
  private final Map<List<?>, Lane> byForm = new HashMap<>();
  private final List<@Nullable Lane> byNumber = new ArrayList<>();
  private final BiConsumer<Lane, Feed> onShape;

  /** The changes that one decoder sends under one shape. */
  static final class Inlet {
    final Lane lane;
    private final Feed feed;
    private Feed reshapedTo;
    private @Nullable Reshaping reshaping;

    private Inlet(Lane lane, Feed feed) {
      this.lane = lane;
      this.feed = feed;
      reshapedTo = feed;
    }

    /** What takes its changes to their lane's shape; null if they have it. */
    @SuppressWarnings("ReferenceEquality")
    @Nullable Reshaping reshaping() {
      if (reshapedTo != lane.feed) {
        reshapedTo = lane.feed;
        Reshaping needed = new Reshaping(StoredColumn.of(feed), lane.feed);
        reshaping = needed.identity() ? null : needed;
      }
      return reshaping;
    }
  }

  /** {@code onShape} hears of each lane's first shape, and of each later one before it holds. */
  Lanes(Plan plan, BiConsumerWithException<Lane, Feed, Exception> onShape) {
    this.plan = plan;
    this.onShape = BiConsumerWithException.unchecked(onShape);
    inlets = new Feeds<>(plan, this::inlet);
    for (Feed feed : plan.feeds()) {
      planned.put(feed.name(), byNumber.size());
      byNumber.add(null);
    }
  }

  /** Takes a decoder's shape at once, so that a bounded run ends on the newest in every fold. */
  void announce(int number, Feed feed) {
    if (number < 0) {
      inlet(feed);
    } else {
      inlets.put(number, feed);
      inlets.get(number);
    }
  }

  Inlet of(Change change) {
    return inlets.get(change.table());
  }

  /** The lane of a feed's keys and versions of one form, if it still has that. */
  @Nullable Lane find(String feed, long form) {
    Integer number = planned.get(feed);
    if (number != null) {
      inlets.get(number);
    }
    return byForm.values().stream()
        .filter(lane -> lane.merges && lane.form == form && lane.feed.name().equals(feed))
        .findAny()
        .orElse(null);
  }

  /** Whether the lane's feed has merged rows in another, whose versions this one cannot see. */
  boolean hasSibling(Lane lane) {
    return byForm.values().stream()
        .anyMatch(
            other -> other.number != lane.number && other.merges && other.name.equals(lane.name));
  }

  Lane get(int number) {
    return requireNonNull(byNumber.get(number));
  }

  private Inlet inlet(Feed feed) {
    long form = KeyForm.of(plan, feed).fingerprint();
    List<?> name = List.of(feed.name(), feed.target().mode(), form);
    Lane lane = byForm.get(name);
    if (lane == null) {
      int number =
          feed.revision() == 0 ? requireNonNull(planned.get(feed.name())) : byNumber.size();
      lane = new Lane(plan, number, feed, form);
      if (number == byNumber.size()) {
        byNumber.add(lane);
      } else {
        byNumber.set(number, lane);
      }
      byForm.put(name, lane);
      onShape.accept(lane, feed);
    } else if (feed.revision() > lane.feed.revision()) {
      onShape.accept(lane, feed);
      lane.advance(plan, feed);
    }
    return new Inlet(lane, feed);
  }
}
