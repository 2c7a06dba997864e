package dev.plumline.flink;

import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;

/** A place in the job manager where each subtask of an operator can see the others' reports. */
public final class SubtaskBoard {
  private final StreamingRuntimeContext task;

  public SubtaskBoard(AbstractStreamOperator<?> operator) {
    task = operator.getRuntimeContext();
  }

  public int subtasks() {
    return task.getTaskInfo().getNumberOfParallelSubtasks();
  }

  /**
   * Replaces this subtask's report, and gives each one's latest. A report must be made of the JDK's
   * own classes, since only those are sure to be known where the call is unpacked.
   */
  public <V> Map<Integer, V> post(String name, V report) throws IOException {
    Map<Integer, V> own = Map.of(task.getTaskInfo().getIndexOfThisSubtask(), report);
    return subtasks() == 1
        ? own
        : task.getGlobalAggregateManager().updateGlobalAggregate(name, own, new Union<V>());
  }

  private record Union<V>()
      implements AggregateFunction<Map<Integer, V>, Map<Integer, V>, Map<Integer, V>> {
    @Override
    public Map<Integer, V> createAccumulator() {
      return new TreeMap<>();
    }

    @Override
    public Map<Integer, V> add(Map<Integer, V> report, Map<Integer, V> reports) {
      return merge(reports, report);
    }

    @Override
    public Map<Integer, V> getResult(Map<Integer, V> reports) {
      return new TreeMap<>(reports);
    }

    @Override
    public Map<Integer, V> merge(Map<Integer, V> some, Map<Integer, V> others) {
      some.putAll(others);
      return some;
    }
  }
}
