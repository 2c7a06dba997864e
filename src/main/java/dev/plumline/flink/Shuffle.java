package dev.plumline.flink;

import java.util.function.LongFunction;
import org.apache.flink.runtime.io.network.api.writer.ResultPartitionWriter;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;

/** Lets an operator reach every subtask behind a {@code keyBy}, in order with its other records. */
public final class Shuffle {
  /** Savepoints fix it. */
  public static final int KEY_GROUPS = 720;

  private Shuffle() {}

  /** How many subtasks receive what the operator's task sends. */
  public static int receivers(AbstractStreamOperator<?> operator) {
    ResultPartitionWriter[] outputs = operator.getContainingTask().getEnvironment().getAllWriters();
    return outputs.length == 0 ? 1 : outputs[0].getNumberOfSubpartitions();
  }

  /** The first of a series of keys that belongs to one of so many subtasks. */
  public static <K> K keyOf(int receiver, int receivers, LongFunction<K> keys) {
    for (long number = 0; ; number++) {
      K key = keys.apply(number);
      if (KeyGroupRangeAssignment.assignKeyToParallelOperator(key, KEY_GROUPS, receivers)
          == receiver) {
        return key;
      }
    }
  }
}
