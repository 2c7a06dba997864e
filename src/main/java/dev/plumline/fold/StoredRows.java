package dev.plumline.fold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.plumline.change.ByteReader;
import dev.plumline.change.Origin;
import dev.plumline.flink.KeyedStates;
import dev.plumline.schema.Plan;
import dev.plumline.value.Bytes;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.PrimitiveIterator;
import java.util.function.IntConsumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * Folded rows in Flink's keyed state: those that have been sent to the table, and those that wait
 * for the next checkpoint and did not fit on the heap.
 *
 * <p>A value is: the number of its layout (its lane's, while it waits), flags, its origin's source
 * and number, the places that are stale if the flags say so, and its layers. A row that has been
 * sent has no flags, and all its places are stale.
 */
final class StoredRows {
  /** State is always under a TTL, so that its format is the same with {@code never}. */
  private static final Duration NEVER = Duration.ofDays(365_000);

  private static final int SENT = 0;
  private static final int SPILLED = 1;
  private static final int DELETE = 2;
  private static final int SOME_STALE = 4;

  /** No table has more columns. Never changed. */
  private static final BitSet ALL_PLACES =
      IntStream.range(0, 1664).collect(BitSet::new, BitSet::set, BitSet::or);

  private final ValueStateDescriptor<byte[]> spilledName =
      new ValueStateDescriptor<>("waiting", BytePrimitiveArraySerializer.INSTANCE);

  private final ValueStateDescriptor<byte[]> sentName =
      new ValueStateDescriptor<>("rows", BytePrimitiveArraySerializer.INSTANCE);
  private final ByteReader reader = new ByteReader();
  private final Bytes buffer = new Bytes();
  private final Plan plan;
  private final Layouts layouts;
  private final Lanes lanes;
  private final Fold fold;
  private final RecentRows recent;

  private final KeyedStates<RowKey> states;
  private final ValueState<byte[]> sent;
  private final ValueState<byte[]> spilled;

  /** A bounded run sends each row once, at its end, and needs no memory of it. */
  private final boolean remembers;

  private boolean anySpilled;

  StoredRows(
      Plan plan,
      Layouts layouts,
      Lanes lanes,
      Fold fold,
      KeyedStates<RowKey> states,
      RecentRows recent)
      throws Exception {
    this.recent = recent;
    this.plan = plan;
    remembers = !plan.bounded();
    this.layouts = layouts;
    this.fold = fold;
    this.states = states;
    this.lanes = lanes;

    sentName.enableTimeToLive(StateTtlConfig.newBuilder(ttl(plan)).cleanupFullSnapshot().build());
    sent = states.open(sentName);
    spilled = states.open(spilledName);
  }

  static Duration ttl(Plan plan) {
    return Objects.requireNonNullElse(plan.job().stateTtl(), NEVER);
  }

  Folded read(Lane lane, byte[] key) throws IOException {
    byte[] waiting = anySpilled ? value(spilled, lane, key) : null;
    if (waiting != null) {
      return decode(lane, waiting);
    }
    Folded known = remembers ? recent.find(lane.number, key) : Folded.NOTHING;
    if (known != null) {
      return known.bytes().length == 0
          ? known
          : new Folded(known.bytes(), known.from(), known.origin(), false, ALL_PLACES);
    }
    byte[] value = value(sent, lane, key);
    return value == null ? Folded.NOTHING : decode(lane, value);
  }

  private byte @Nullable [] value(ValueState<byte[]> state, Lane lane, byte[] key)
      throws IOException {
    select(lane, key);
    return state.value();
  }

  /**
   * Hands over the held rows in their order, and remembers them as sent. RocksDB takes them faster
   * in about its own order, which starts with their key group. The two go in step, so that the
   * database stages rows meanwhile.
   */
  void takeHeld(HeldRows held, IntConsumer taker) throws IOException {
    if (!remembers) {
      held.slots().forEach(taker);
      return;
    }
    IntToLongFunction groupThenSlot =
        slot ->
            (long) states.group(new RowKey(lanes.get(held.table(slot)).keyspace, held.key(slot)))
                    << 32
                | slot;
    recent.putAll(held);
    PrimitiveIterator.OfInt inOrder = held.slots().iterator();
    for (long entry : held.slots().mapToLong(groupThenSlot).sorted().toArray()) {
      int slot = (int) entry;
      remember(lanes.get(held.table(slot)), held.key(slot), held.get(slot));
      taker.accept(inOrder.nextInt());
    }
  }

  private void remember(Lane lane, byte[] key, Folded row) throws IOException {
    select(lane, key);
    sent.update(encode(layout(lane), row, SENT));
  }

  void spill(Lane lane, byte[] key, Folded row) throws IOException {
    select(lane, key);
    int flags = SPILLED | (row.delete() ? DELETE : 0) | (row.stale() == null ? 0 : SOME_STALE);
    spilled.update(encode(lane.number, row, flags));
    anySpilled = true;
  }

  boolean remembers() {
    return remembers;
  }

  boolean anySpilled() {
    return anySpilled;
  }

  /** Takes a row with its table's number and its key. */
  interface Taker {
    void accept(int table, byte[] key, Folded row);
  }

  /** Hands over every spilled row, which leaves none for a checkpoint to store. */
  void takeSpilled(Taker taker) throws Exception {
    if (!anySpilled) {
      return;
    }
    recent.clear();
    states.forEach(
        spilledName,
        (key, state) -> {
          byte[] value = state.value();
          Lane lane = lanes.get(reader.over(value).varintAsInt());
          Folded row = decode(lane, value);
          if (remembers) {
            state.clear();
            remember(lane, key.key(), row);
          }
          taker.accept(lane.number, key.key(), row);
        });
    anySpilled = false;
  }

  /** Takes a stored row with its key. */
  interface Visitor {
    void accept(byte[] key, Folded row) throws IOException;
  }

  /**
   * Visits the rows that a lane has sent, other than those that wait again. It reads all of state.
   */
  void forEachSent(Lane lane, Visitor visitor) throws Exception {
    if (remembers) {
      states.forEach(
          sentName,
          (key, state) -> {
            byte[] value =
                key.table() == lane.keyspace && spilled.value() == null ? state.value() : null;
            if (value != null) {
              visitor.accept(key.key(), decode(lane, value));
            }
          });
    }
  }

  /** Takes a lane's spilled rows to its next shape. */
  void reshapeSpilled(Lane lane, Reshaping reshaping) throws Exception {
    if (anySpilled) {
      states.forEach(
          spilledName,
          (key, state) -> {
            if (reader.over(state.value()).varintAsInt() == lane.number) {
              spill(lane, key.key(), reshaping.of(decode(lane, state.value())));
            }
          });
    }
  }

  private void select(Lane lane, byte[] key) {
    states.select(new RowKey(lane.keyspace, key));
  }

  private int layout(Lane lane) {
    if (lane.layout < 0) {
      lane.layout = layouts.number(plan, lane.feed);
    }
    return lane.layout;
  }

  private byte[] encode(int number, Folded row, int flags) {
    byte[] source = row.origin().source().getBytes(UTF_8);
    buffer
        .clear()
        .appendVarint(number)
        .append(flags)
        .appendSized(source, 0, source.length)
        .appendVarint(row.origin().number());
    if ((flags & SOME_STALE) != 0) {
      byte[] stale = requireNonNull(row.stale()).toByteArray();
      buffer.appendSized(stale, 0, stale.length);
    }
    return buffer.append(row.bytes(), row.from(), row.bytes().length).toArray();
  }

  private Folded decode(Lane lane, byte[] value) {
    int number = reader.over(value).varintAsInt();
    int flags = reader.varintAsInt();
    boolean delete = (flags & DELETE) != 0;
    Origin origin = new Origin(new String(reader.sized(), UTF_8), reader.varint());
    BitSet stale =
        flags == SENT
            ? ALL_PLACES
            : (flags & SOME_STALE) != 0 ? BitSet.valueOf(reader.sized()) : null;
    Folded row = new Folded(value, reader.position(), origin, delete, stale);
    if (flags != SENT && number != lane.number) {
      throw new FlinkRuntimeException(
          lane.feed.id()
              + ": the type of its key or order changed while rows waited on disk, so the job must read them again");
    }
    return flags != SENT || number == layout(lane) ? row : renumber(lane, number, row);
  }

  private Folded renumber(Lane lane, int number, Folded row) {
    Layouts.Layout was = layouts.of(lane.name).get(number);
    if (was == null || was.form() != lane.form || was.columns().isEmpty()) {
      return Folded.NOTHING;
    }
    Folded moved =
        lane.fromLayouts
            .computeIfAbsent(number, unused -> new Reshaping(was.columns(), lane.feed))
            .of(row);
    byte[] layers = Arrays.copyOfRange(moved.bytes(), moved.from(), moved.bytes().length);
    layers = lane.enumOrder.relabel(layers, requireNonNull(was.labels()), fold);
    return new Folded(layers, 0, row.origin(), false, ALL_PLACES);
  }
}
