package dev.plumline.flink;

import java.io.IOException;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.util.function.BiConsumerWithException;

/** An operator's keyed state, for keys that it chooses itself and not only that of its element. */
public final class KeyedStates<K> {
  private static final VoidNamespaceSerializer NAMESPACES = VoidNamespaceSerializer.INSTANCE;

  private final KeyedStateBackend<K> backend;
  private final int groups;

  public KeyedStates(AbstractStreamOperator<?> operator) {
    backend = operator.getKeyedStateBackend();
    groups = operator.getRuntimeContext().getTaskInfo().getMaxNumberOfParallelSubtasks();
  }

  public <S extends State> S open(StateDescriptor<S, ?> name) throws Exception {
    return backend.getPartitionedState(VoidNamespace.INSTANCE, NAMESPACES, name);
  }

  /** Makes this the key of every state. */
  public void select(K key) {
    backend.setCurrentKey(key);
  }

  /** Selects each key that has a value, and visits it. */
  public <S extends State, V> void forEach(
      StateDescriptor<S, V> name, BiConsumerWithException<K, S, IOException> visitor)
      throws Exception {
    backend.applyToAllKeys(VoidNamespace.INSTANCE, NAMESPACES, name, visitor::accept);
  }

  public int group(K key) {
    return KeyGroupRangeAssignment.assignToKeyGroup(key, groups);
  }
}
