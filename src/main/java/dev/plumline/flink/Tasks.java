package dev.plumline.flink;

import java.nio.file.Path;
import java.util.function.LongSupplier;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;

/** What an operator may need of the task that runs it. */
public final class Tasks {
  private Tasks() {}

  /** Whether the next operator gets its records as they are, in the same thread. */
  public static boolean chainsOn(AbstractStreamOperator<?> operator) {
    return !operator.getOperatorConfig().isChainEnd();
  }

  /** A directory in {@code io.tmp.dirs}, which goes when its task manager ends. */
  public static Path temporaryDirectory(AbstractStreamOperator<?> operator) {
    var disk = operator.getContainingTask().getEnvironment().getIOManager();
    return disk.getSpillingDirectories()[0].toPath();
  }

  /** The time in milliseconds by which state expires. */
  public static LongSupplier clock(AbstractStreamOperator<?> operator) {
    return operator.getProcessingTimeService()::getCurrentProcessingTime;
  }
}
