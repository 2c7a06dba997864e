package dev.plumline.retry;

import dev.plumline.change.Event;
import dev.plumline.change.LoadedRow;
import dev.plumline.change.MarkedRow;
import dev.plumline.change.NamedCells;
import dev.plumline.change.Origin;
import dev.plumline.fold.Overtaking;
import dev.plumline.fold.Replay;
import dev.plumline.retry.Retrial.Part;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.RowRules;
import dev.plumline.schema.Target;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes one row of the rejects of a key that are to load, each without what has overtaken it.
 *
 * <p>A refused row holds what state knew, and what is left of a rejected record is newer than all
 * of that. So the rows lie at the bottom, in the order of their commits, and the records are folded
 * on top by the job's own rule.
 */
final class KeyRetry {
  /** A reject's part, with its marker. */
  record Loading(Retrial retrial, Part part, KeyMarker marker) {
    /** Its values that are still the newest, with its key and what the merge's guards need. */
    Map<String, @Nullable String> values() {
      Target target = part.target();
      Set<String> lost = new HashSet<>(marker.overtaken());
      target.keyNames().forEach(lost::remove);
      // Where a delete is an update, only deletes have come since. It must not make their row.
      Optional<String> upsert =
          target
              .rules()
              .upsert()
              .map(Column::name)
              .filter(
                  name ->
                      !lost.contains(name)
                          && target.columns().stream().map(Column::name).anyMatch(lost::contains));
      target.rules().version().forEach(column -> lost.remove(column.name()));
      lost.removeIf(RowRules::isHidden);
      upsert.ifPresent(lost::add);

      Map<String, @Nullable String> values = part.values();
      values.keySet().removeAll(lost);
      return values;
    }

    boolean deletes() {
      return part.removes() || (retrial.reject().deletes() && marker.overtaken().isEmpty());
    }
  }

  final Feed feed;
  private final List<Loading> loading;
  private final List<KeyMarker> inOrder;
  private final List<Loading> rows = new ArrayList<>();
  private final Replay records;
  private final List<Column> columns;
  private boolean anyRecords;
  private byte[] latest = {};

  /** {@code markers} are all that the key has, in the order of their rejects. */
  KeyRetry(List<Loading> loading, List<KeyMarker> markers) {
    this.loading = loading;
    feed = loading.get(0).part().feed();
    columns = feed.target().columns();
    inOrder = inSourceOrder(markers.stream().filter(marker -> marker.mayBeOf(feed)).toList());
    records = new Replay(feed);
    Map<Long, List<Loading>> byMarker = new HashMap<>();
    loading.forEach(
        one -> byMarker.computeIfAbsent(one.marker().id(), unused -> new ArrayList<>()).add(one));
    for (int rank = 0; rank < inOrder.size(); rank++) {
      for (Loading one : byMarker.getOrDefault(inOrder.get(rank).id(), List.of())) {
        Event.Change change = one.part().change();
        if (one.retrial().isRow()) {
          rows.add(one);
          continue;
        }
        records.apply(change.as(0, NamedCells.encode(one.values(), columns)), rank);
        anyRecords = true;
        latest = higher(latest, change.order());
      }
    }
  }

  /** Parallel readers of one run may have their files committed in any order. */
  private static List<KeyMarker> inSourceOrder(List<KeyMarker> markers) {
    List<KeyMarker> ordered = new ArrayList<>(markers);
    for (int from = 0, to = 0; from < ordered.size(); from = to) {
      String run = ordered.get(from).run();
      while (to < ordered.size() && ordered.get(to).run().equals(run)) {
        to++;
      }
      if (!run.isEmpty()) {
        ordered
            .subList(from, to)
            .sort(
                Comparator.comparingLong(marker -> marker.row() == null ? 0 : marker.row().file()));
      }
    }
    return ordered;
  }

  private static byte[] higher(byte[] one, byte[] other) {
    return Arrays.compareUnsigned(one, other) >= 0 ? one : other;
  }

  Event.Row row(Origin origin) {
    Map<String, @Nullable String> values = new HashMap<>();
    boolean delete = false;
    boolean live = false;
    for (Loading row : rows) {
      if (row.deletes()) {
        values.clear();
        delete = true;
      }
      values.putAll(row.values());
      live = !row.part().removes();
    }
    if (anyRecords) {
      if (records.deleted()) {
        values.clear();
        delete = true;
      }
      values.putAll(NamedCells.of(records.cells(), columns));
      live = records.live();
    }
    return new Event.Row(0, key(), delete, live, origin, NamedCells.encode(values, columns), null);
  }

  byte[] key() {
    return loading.get(0).part().change().key();
  }

  /** What is written of each record, by its marker. None has a value that another has beaten. */
  Map<Long, LoadedRow> loaded() {
    Map<Long, LoadedRow> loaded = new HashMap<>();
    for (Loading one : loading) {
      if (one.retrial().isRow()) {
        continue;
      }
      Map<String, @Nullable String> own = one.values();
      Map<String, @Nullable String> key = new HashMap<>();
      feed.target().keyNames().forEach(column -> key.put(column, own.remove(column)));
      Map<String, @Nullable String> newest = NamedCells.of(records.cells(), columns);
      own.entrySet().retainAll(newest.entrySet());
      if (one.deletes() || records.live()) {
        loaded.put(one.marker().id(), new LoadedRow(one.deletes(), key, own));
      }
    }
    return loaded;
  }

  /** Whether it loads the last of the key's rows that the database refused. */
  boolean endsRefusal() {
    return !rows.isEmpty()
        && rows.size() == inOrder.stream().filter(marker -> marker.row() == null).count();
  }

  /** The markers of the key's other rejects, as they are once the row is written. */
  List<KeyMarker> others() {
    Set<Long> own = new HashSet<>();
    loading.forEach(one -> own.add(one.marker().id()));
    List<KeyMarker> others = new ArrayList<>();
    for (int rank = 0; rank < inOrder.size(); rank++) {
      KeyMarker other = inOrder.get(rank);
      if (!own.contains(other.id())) {
        Overtaking newer = over(other, rank);
        Set<String> overtaken = new HashSet<>(other.overtaken());
        overtaken.addAll(newer.columns());
        // A version begins with its order, so this is above every version of that order.
        byte[] above = Arrays.copyOf(latest, latest.length + 1);
        above[latest.length] = -1;
        byte[] highest = other.latest() == null ? above : higher(other.latest(), above);
        others.add(
            new KeyMarker(
                other.id(),
                other.reject(),
                other.run(),
                other.row(),
                overtaken,
                other.deleted() || newer.deleted(),
                highest));
      }
    }
    return others;
  }

  private Overtaking over(KeyMarker other, int rank) {
    MarkedRow record = other.row();
    if (record != null) {
      return record.order() == null
          ? new Overtaking(List.of(), false)
          : records.over(record.change(0, false, new byte[0]), rank);
    }
    List<Loading> newer =
        loading.stream()
            .filter(one -> !one.retrial().isRow() || one.marker().reject().isAfter(other.reject()))
            .toList();
    return new Overtaking(
        newer.stream().flatMap(one -> one.values().keySet().stream()).distinct().toList(),
        newer.stream().anyMatch(Loading::deletes));
  }
}
