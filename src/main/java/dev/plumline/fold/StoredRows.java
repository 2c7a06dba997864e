package dev.plumline.fold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.plumline.change.ByteReader;
import dev.plumline.change.Origin;
import dev.plumline.flink.KeyedStates;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.value.Bytes;
import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;

/**
 * Folded rows in Flink's keyed state: those that have been sent to the table, and those that wait
 * for the next checkpoint and did not fit on the heap.
 *
 * <p>A value is: its generation in {@link Layouts}, flags, its origin's source and number, the
 * places that are stale if the flags say so, and its layers. A row that has been sent has no flags,
 * and all its places are stale.
 */
final class StoredRows {
  /** State is always under a TTL, so that its format is the same with {@code never}. */
  private static final Duration NEVER = Duration.ofDays(365_000);

  private static final int SENT = 0;
  private static final int SPILLED = 1;
  private static final int DELETE = 2;
  private static final int SOME_STALE = 4;

  private final BitSet allPlaces = new BitSet();
  private final ValueStateDescriptor<byte[]> spilledName =
      new ValueStateDescriptor<>("waiting", BytePrimitiveArraySerializer.INSTANCE);
  private final Map<List<Integer>, Optional<int[]>> places = new HashMap<>();
  private final ByteReader reader = new ByteReader();
  private final Bytes buffer = new Bytes();
  private final Plan plan;
  private final Layouts layouts;
  private final List<EnumOrder> enumOrders;
  private final Fold fold;
  private final long[] fingerprints;

  private final KeyedStates<RowKey> states;
  private final ValueState<byte[]> sent;
  private final ValueState<byte[]> spilled;

  /** A bounded run sends each row once, at its end, and needs no memory of it. */
  private final boolean remembers;

  private boolean anySpilled;

  StoredRows(Plan plan, Layouts layouts, Fold fold, KeyedStates<RowKey> states) throws Exception {
    this.plan = plan;
    remembers = !plan.bounded();
    this.layouts = layouts;
    this.fold = fold;
    this.states = states;
    enumOrders = plan.feeds().stream().map(feed -> EnumOrder.of(plan, feed)).toList();
    fingerprints = RowKey.fingerprints(plan);
    plan.feeds().forEach(feed -> allPlaces.set(0, feed.target().columns().size()));
    var sentName = new ValueStateDescriptor<>("rows", BytePrimitiveArraySerializer.INSTANCE);
    sentName.enableTimeToLive(
        StateTtlConfig.newBuilder(Objects.requireNonNullElse(plan.job().stateTtl(), NEVER))
            .cleanupFullSnapshot()
            .build());
    sent = states.open(sentName);
    spilled = states.open(spilledName);
  }

  Folded read(int table, byte[] key) throws IOException {
    if (!remembers && !anySpilled) {
      return Folded.NOTHING;
    }
    select(table, key);
    byte[] value = anySpilled ? spilled.value() : null;
    if (value == null && remembers) {
      value = sent.value();
    }
    return value == null ? Folded.NOTHING : decode(table, value);
  }

  /**
   * Remembers the held rows as sent. RocksDB takes them faster in about its own order, which starts
   * with their key group.
   */
  void remember(HeldRows held) throws IOException {
    if (remembers) {
      IntToLongFunction groupThenSlot =
          slot -> (long) states.group(rowKey(held.table(slot), held.key(slot))) << 32 | slot;
      for (long entry : held.slots().mapToLong(groupThenSlot).sorted().toArray()) {
        int slot = (int) entry;
        remember(held.table(slot), held.key(slot), held.get(slot));
      }
    }
  }

  private void remember(int table, byte[] key, Folded row) throws IOException {
    select(table, key);
    sent.update(encode(row, SENT));
  }

  void spill(int table, byte[] key, Folded row) throws IOException {
    select(table, key);
    int flags = SPILLED | (row.delete() ? DELETE : 0) | (row.stale() == null ? 0 : SOME_STALE);
    spilled.update(encode(row, flags));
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
    Map<Long, Integer> tables = new HashMap<>();
    IntStream.range(0, fingerprints.length)
        .forEach(table -> tables.put(fingerprints[table], table));
    states.forEach(
        spilledName,
        (key, state) -> {
          int table = requireNonNull(tables.get(key.table()));
          Folded row = decode(table, state.value());
          if (remembers) {
            state.clear();
            remember(table, key.key(), row);
          }
          taker.accept(table, key.key(), row);
        });
    anySpilled = false;
  }

  private RowKey rowKey(int table, byte[] key) {
    return new RowKey(fingerprints[table], key);
  }

  private void select(int table, byte[] key) {
    states.select(rowKey(table, key));
  }

  private byte[] encode(Folded row, int flags) {
    byte[] source = row.origin().source().getBytes(UTF_8);
    buffer
        .clear()
        .appendVarint(layouts.current())
        .append(flags)
        .appendSized(source, 0, source.length)
        .appendVarint(row.origin().number());
    if ((flags & SOME_STALE) != 0) {
      byte[] stale = requireNonNull(row.stale()).toByteArray();
      buffer.appendSized(stale, 0, stale.length);
    }
    return buffer.append(row.bytes(), row.from(), row.bytes().length).toArray();
  }

  private Folded decode(int table, byte[] value) {
    int generation = reader.over(value).varintAsInt();
    int flags = reader.varintAsInt();
    boolean delete = (flags & DELETE) != 0;
    Origin origin = new Origin(new String(reader.sized(), UTF_8), reader.varint());
    BitSet stale =
        flags == SENT
            ? allPlaces
            : (flags & SOME_STALE) != 0 ? BitSet.valueOf(reader.sized()) : null;
    if (generation == layouts.current()) {
      return new Folded(value, reader.position(), origin, delete, stale);
    }
    Feed feed = plan.feeds().get(table);
    Optional<int[]> moved =
        places.computeIfAbsent(
            List.of(generation, table), unused -> layouts.places(generation, feed));
    if (moved.isEmpty()) {
      return Folded.NOTHING;
    }
    fold.renumber(value, reader.position(), moved.get(), buffer.clear());
    List<List<String>> labels = layouts.labels(generation, feed.id());
    byte[] row = enumOrders.get(table).relabel(buffer.toArray(), labels, fold);
    return new Folded(row, 0, origin, delete, stale);
  }
}
