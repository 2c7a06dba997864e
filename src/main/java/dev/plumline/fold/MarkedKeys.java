package dev.plumline.fold;

import static java.util.Objects.requireNonNullElse;

import dev.plumline.change.Event;
import dev.plumline.change.Event.Change;
import dev.plumline.change.MarkedRow;
import dev.plumline.change.NamedCells;
import dev.plumline.flink.KeyedStates;
import dev.plumline.value.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * The versions that rejected records would have had, in keyed state by their markers' ids. Whenever
 * such a key is sent on, it reports what has overtaken each, so that {@code retry} need not guess.
 *
 * <p>A value is its lane's form and then the version, which is empty if the order was unreadable.
 */
final class MarkedKeys {
  private static final int FILTER_BITS = 1 << 23;

  /** Above every version. The layers of a row with snapshots have no single order. */
  private static final byte[] UNKNOWN = {-1, -1};

  private final MapStateDescriptor<Long, byte[]> name =
      new MapStateDescriptor<>(
          "markers", LongSerializer.INSTANCE, BytePrimitiveArraySerializer.INSTANCE);

  /** By hash, the keys that may have a marker. No other costs a read of state. */
  private final BitSet filter = new BitSet();

  private final KeyedStates<RowKey> states;
  private final MapState<Long, byte[]> markers;

  /**
   * How many each key has. To find that a map is empty, RocksDB steps over the removed entries of
   * all the keys that follow.
   */
  private final ValueState<Integer> count;

  private final Fold fold;
  private final Consumer<Event> out;

  MarkedKeys(KeyedStates<RowKey> states, Fold fold, Consumer<Event> out) throws Exception {
    this.states = states;
    this.fold = fold;
    this.out = out;
    markers = states.open(name);
    count = states.open(new ValueStateDescriptor<>("marker-counts", Integer.class));
    states.forEach(name, (key, unused) -> filter.set(bit(key)));
  }

  boolean any() {
    return !filter.isEmpty();
  }

  private void addToCount(int more) throws IOException {
    int now = requireNonNullElse(count.value(), 0) + more;
    if (now == 0) {
      count.clear();
    } else {
      count.update(now);
    }
  }

  private static int bit(RowKey key) {
    return key.hashCode() & (FILTER_BITS - 1);
  }

  /** Marks a key, and reports how its row stands. The version is null if it is not known. */
  void add(Lane lane, long note, Change change, @Nullable Bytes version, Folded row)
      throws Exception {
    RowKey key = new RowKey(lane.keyspace, change.key());
    long id = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
    byte[] own = version == null ? new byte[0] : version.toArray();
    filter.set(bit(key));
    states.select(key);
    addToCount(1);
    markers.put(
        id, ByteBuffer.allocate(Long.BYTES + own.length).putLong(lane.form).put(own).array());

    var marked =
        new MarkedRow(
            lane.name,
            lane.keyspace,
            lane.form,
            change.key(),
            version == null ? null : change.order(),
            change.file(),
            change.origin(),
            change.part());
    var target = lane.feed.target();
    Map<String, @Nullable String> values = NamedCells.of(change.cells(), target.columns());
    List<String> keyValues =
        target.keyNames().stream().map(column -> String.valueOf(values.get(column))).toList();
    var subject =
        new Event.MarkerReport.Subject(note, target.id(), target.keyNames(), keyValues, marked);
    out.accept(report(id, subject, lane, own, row));
  }

  /** Reports on the markers of a key whose row has changed. */
  void report(Lane lane, byte[] keyBytes, Folded row) {
    RowKey key = new RowKey(lane.keyspace, keyBytes);
    if (!filter.get(bit(key))) {
      return;
    }
    states.select(key);
    try {
      reportSelected(lane, row);
    } catch (Exception e) {
      throw new FlinkRuntimeException(e);
    }
  }

  /** Reports on all of a lane's markers, against the row that a truncate leaves of any key. */
  void reportAll(Lane lane, Folded floor) throws Exception {
    List<RowKey> keys = new ArrayList<>();
    states.forEach(name, (key, unused) -> keys.add(key));
    for (RowKey key : keys) {
      if (key.table() == lane.keyspace) {
        states.select(key);
        reportSelected(lane, floor);
      }
    }
  }

  private void reportSelected(Lane lane, Folded row) throws Exception {
    if (count.value() == null) {
      return;
    }
    for (Iterator<Map.Entry<Long, byte[]>> all = markers.iterator(); all.hasNext(); ) {
      Map.Entry<Long, byte[]> marker = all.next();
      byte[] version = version(lane, marker.getValue());
      Event.MarkerReport report =
          version == null ? null : report(marker.getKey(), null, lane, version, row);
      if (report != null) {
        out.accept(report);
      }
      // Nothing more can overtake it.
      if (report == null
          || report.deleted()
          || report.columns().size() == lane.feed.target().columns().size()) {
        all.remove();
        addToCount(-1);
      }
    }
  }

  private Event.MarkerReport report(
      long id,
      Event.MarkerReport.@Nullable Subject subject,
      Lane lane,
      byte[] version,
      Folded row) {
    Overtaking newer =
        version.length == 0
            ? Overtaking.NONE
            : Overtaking.of(fold, lane.feed, row.bytes(), row.from(), new Bytes().append(version));
    return new Event.MarkerReport(
        id, subject, newer.columns(), newer.deleted(), latest(row), false);
  }

  private static byte @Nullable [] latest(Folded row) {
    if (Snapshots.areIn(row.bytes(), row.from())) {
      return UNKNOWN;
    }
    Layers top = new Layers().over(row.bytes(), row.from(), row.bytes().length);
    return top.next() ? Arrays.copyOfRange(row.bytes(), top.versionFrom, top.versionTo) : null;
  }

  /** Forgets a marker whose reject is gone, and gives its version if that holds in this lane. */
  @Nullable Bytes remove(Event.Settled settled, @Nullable Lane lane) throws Exception {
    states.select(new RowKey(settled.row().keyspace(), settled.row().key()));
    byte[] stored = markers.get(settled.marker());
    if (stored != null) {
      markers.remove(settled.marker());
      addToCount(-1);
    }
    out.accept(new Event.MarkerReport(settled.marker(), null, List.of(), false, null, true));
    byte[] version = stored == null || lane == null ? null : version(lane, stored);
    return version == null || version.length == 0 ? null : new Bytes().append(version);
  }

  private static byte @Nullable [] version(Lane lane, byte[] stored) {
    return ByteBuffer.wrap(stored).getLong() == lane.form
        ? Arrays.copyOfRange(stored, Long.BYTES, stored.length)
        : null;
  }
}
