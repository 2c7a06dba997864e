package dev.plumline.decode;

import dev.plumline.change.Event;
import dev.plumline.config.TableSpec;
import dev.plumline.format.Dialect;
import dev.plumline.schema.Destination;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Routing;
import dev.plumline.schema.SourceTable;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * The tables that one decoder has sent records to. It announces each shape that the plan lacks,
 * under a number that no other decoder uses.
 */
final class FollowedTables {
  /** Of the tables that could not be made, so many have counts and warnings of their own. */
  private static final int MOST_MISSING = 1000;

  final Shapes shapes;
  final TableDecoder.Scratch scratch = new TableDecoder.Scratch();
  private final Plan plan;
  private final Dialect dialect;
  private final Routing routing;
  private final Decoder.Subtask subtask;
  private final Consumer<Event> out;
  private final IdentityHashMap<Feed, Integer> planned = new IdentityHashMap<>();
  private final Map<String, FollowedTable> tables = new LinkedHashMap<>();
  private final Map<String, DecodeCounts> counts = new LinkedHashMap<>();
  private BiConsumer<String, DecodeCounts> watcher = (id, own) -> {};
  private int announced;
  private int missing;
  private long interval;

  FollowedTables(
      Plan plan, Dialect dialect, Shapes shapes, Decoder.Subtask subtask, Consumer<Event> out) {
    this.plan = plan;
    this.dialect = dialect;
    this.shapes = shapes;
    this.subtask = subtask;
    this.out = out;
    routing = new Routing(plan);
    for (Feed feed : plan.feeds()) {
      planned.put(feed, planned.size());
      counts.put(feed.id(), new DecodeCounts(feed.id(), feed.spec()));
    }
  }

  List<Destination> destinations(SourceTable source) {
    return routing.of(source, shapes::locate);
  }

  /** Only a table that is there is kept, since a stream may name ever new ones. */
  FollowedTable at(Destination destination) {
    Feed known = routing.feed(destination).orElse(null);
    FollowedTable table =
        tables.get(
            known != null
                ? known.name()
                : destination.table().id() + destination.entry().share().suffix());
    if (table == null) {
      table = new FollowedTable(destination, known, this);
    }
    if (known != null) {
      keep(table);
    }
    return table;
  }

  void keep(FollowedTable table) {
    tables.put(table.name(), table);
    count(table);
  }

  void release(FollowedTable table) {
    tables.remove(table.name(), table);
  }

  boolean keepCounts(FollowedTable table) {
    if (!counts.containsKey(table.id())) {
      if (missing == MOST_MISSING) {
        return false;
      }
      missing++;
    }
    count(table);
    return true;
  }

  /** Where a source table goes instead, if the job has made this table for another. */
  Optional<Destination> elsewhere(Destination wanted, Feed there) {
    TableSpec entry = wanted.entry();
    return entry.creates() && !plan.spelling(entry, wanted.source()).equals(there.spelling())
        ? shapes
            .locate(entry, wanted.source())
            .filter(other -> !other.table().equals(wanted.table()))
        : Optional.empty();
  }

  private void count(FollowedTable table) {

    DecodeCounts known = counts.putIfAbsent(table.id(), table.counts);
    if (known == null) {
      watcher.accept(table.id(), table.counts);
    } else {
      table.counts = known;
    }
  }

  /** By id. */
  Map<String, DecodeCounts> counts() {
    return counts;
  }

  /** Hands over each table's counts: those that there are, and each later one. */
  void showCounts(BiConsumer<String, DecodeCounts> to) {
    watcher = to;
    counts.forEach(to);
  }

  /** Counts the checkpoints that have passed. */
  long interval() {
    return interval;
  }

  void nextInterval() {
    interval++;
  }

  /** Its number in the plan, or -1. */
  int plannedNumber(Feed feed) {
    return planned.getOrDefault(feed, -1);
  }

  /** Tells the later operators of a shape, under its table's number or else a new one. */
  int announce(int earlier, Feed feed) {
    int number =
        earlier >= 0
            ? earlier
            : plan.feeds().size() + announced++ * subtask.count() + subtask.index();
    routing.add(feed);
    out.accept(new Event.Reshaped(number, feed));
    return number;
  }

  void forget(Feed feed) {
    routing.remove(feed);
  }

  TableDecoder decoder(Feed feed, int number, DecodeCounts counts) {
    return new TableDecoder(plan, feed, number, dialect, scratch, counts);
  }
}
