package dev.plumline.fold;

import dev.plumline.change.StoredJson;
import dev.plumline.schema.Plan;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;

/**
 * What a fold keeps beside its keyed rows. After a restore any subtask may get any key, so each
 * reads what all of them wrote, and a count goes on from the highest.
 */
final class UnionState {
  private final ListState<byte[]> layouts;
  private final ListState<byte[]> floors;
  private final ListState<Long> arrivals;
  private final ListState<Long> sequence;

  UnionState(OperatorStateStore store) throws Exception {
    layouts = open(store, "layouts", BytePrimitiveArraySerializer.INSTANCE);
    floors = open(store, "floors", BytePrimitiveArraySerializer.INSTANCE);
    arrivals = open(store, "arrivals", LongSerializer.INSTANCE);
    sequence = open(store, "sequence", LongSerializer.INSTANCE);
  }

  private static <T> ListState<T> open(
      OperatorStateStore store, String name, TypeSerializer<T> serializer) throws Exception {
    return store.getUnionListState(new ListStateDescriptor<>(name, serializer));
  }

  Layouts layouts(Plan plan) throws Exception {
    return Layouts.restored(read(layouts, Layouts.FORMAT), plan);
  }

  Floors floors(Plan plan) throws Exception {
    return Floors.restored(read(floors, Floors.FORMAT), plan);
  }

  long arrivals() throws Exception {
    return highest(arrivals);
  }

  long sequence() throws Exception {
    return highest(sequence);
  }

  void update(Layouts layouts, Floors floors, long arrivals, long sequence) throws Exception {
    this.layouts.update(List.of(Layouts.FORMAT.toBytes(layouts)));
    this.floors.update(List.of(Floors.FORMAT.toBytes(floors)));
    this.arrivals.update(List.of(arrivals));
    this.sequence.update(List.of(sequence));
  }

  private static <T> List<T> read(ListState<byte[]> parts, StoredJson<T> format) throws Exception {
    List<T> all = new ArrayList<>();
    for (byte[] part : parts.get()) {
      all.add(format.fromBytes(part));
    }
    return all;
  }

  private static long highest(ListState<Long> counts) throws Exception {
    long highest = 0;
    for (long count : counts.get()) {
      highest = Math.max(highest, count);
    }
    return highest;
  }
}
