package dev.plumline.flink;

import java.io.Serializable;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;
import org.apache.flink.streaming.api.operators.CoordinatedOperatorFactory;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * An operator whose task's failures are told to a listener. That runs in the job manager, so it
 * also hears of a task manager that is lost. One operator of each chain is enough.
 *
 * <p>Flink's own job listeners would not do: they are plugins of the cluster, or live in the
 * client.
 */
public final class FailureWatch<I, O> extends SimpleOperatorFactory<O>
    implements OneInputStreamOperatorFactory<I, O>, CoordinatedOperatorFactory<O> {
  private static final long serialVersionUID = 1L;
  private static final Duration LAST_WORDS = Duration.ofSeconds(5);

  /** It may take its time. */
  public interface FailureListener extends Serializable {
    void failed(Throwable cause);
  }

  private final FailureListener listener;

  public FailureWatch(OneInputStreamOperator<I, O> operator, FailureListener listener) {
    super(operator);
    this.listener = listener;
  }

  @Override
  @SuppressWarnings("TypeParameterUnusedInFormals")
  public <T extends StreamOperator<O>> T createStreamOperator(
      StreamOperatorParameters<O> parameters) {
    // Only an operator with a handler acknowledges checkpoints, which Flink would otherwise hoard.
    OperatorID id = parameters.getStreamConfig().getOperatorID();
    parameters.getOperatorEventDispatcher().registerEventHandler(id, event -> {});
    return super.createStreamOperator(parameters);
  }

  @Override
  public OperatorCoordinator.Provider getCoordinatorProvider(String name, OperatorID id) {
    return new Provider(id, listener);
  }

  private record Provider(OperatorID getOperatorId, FailureListener listener)
      implements OperatorCoordinator.Provider {
    @Override
    public OperatorCoordinator create(OperatorCoordinator.Context context) {
      return new Coordinator(listener);
    }
  }

  private static final class Coordinator implements OperatorCoordinator {
    private final ExecutorService thread =
        Executors.newSingleThreadExecutor(new ExecutorThreadFactory("plumline-failures"));
    private final FailureListener listener;

    Coordinator(FailureListener listener) {
      this.listener = listener;
    }

    @Override
    public void executionAttemptFailed(int subtask, int attempt, @Nullable Throwable reason) {
      // A task that is cancelled has no reason.
      if (reason != null && !thread.isShutdown()) {
        var unused = thread.submit(() -> listener.failed(reason));
      }
    }

    /** An application cluster ends with its job. */
    @Override
    public void close() throws InterruptedException {
      thread.shutdown();
      thread.awaitTermination(LAST_WORDS.toSeconds(), TimeUnit.SECONDS);
    }

    @Override
    public void checkpointCoordinator(long checkpoint, CompletableFuture<byte[]> state) {
      state.complete(new byte[0]);
    }

    @Override
    public void start() {}

    @Override
    public void handleEventFromOperator(int subtask, int attempt, OperatorEvent event) {}

    @Override
    public void notifyCheckpointComplete(long checkpoint) {}

    @Override
    public void resetToCheckpoint(long checkpoint, byte @Nullable [] state) {}

    @Override
    public void subtaskReset(int subtask, long checkpoint) {}

    @Override
    public void executionAttemptReady(int subtask, int attempt, SubtaskGateway gateway) {}
  }
}
