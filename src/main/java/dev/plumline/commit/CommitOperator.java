package dev.plumline.commit;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt;
import dev.plumline.config.SetupException;
import dev.plumline.ledger.Run;
import dev.plumline.schema.Plan;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.function.RunnableWithException;
import org.jspecify.annotations.Nullable;

/**
 * Ties the {@link Committer} to Flink's checkpoints, at parallelism 1. A checkpoint seals what has
 * been received, and its completion commits that. A bounded run has no checkpoints, and commits
 * once, when every reader has reached the real end.
 */
public final class CommitOperator extends AbstractStreamOperator<Void>
    implements OneInputStreamOperator<Receipt, Void>, BoundedOneInput {
  public static final String UID = "commit";

  private static final long serialVersionUID = 1L;

  private final Plan plan;
  private final Run run;
  private final int readers;

  private transient @Nullable Committer committer;
  private transient @Nullable Heartbeat heartbeat;
  private transient ListState<byte[]> state;

  public CommitOperator(Plan plan, Run run, int readers) {
    this.plan = plan;
    this.run = run;
    this.readers = readers;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    var descriptor =
        new ListStateDescriptor<>(CommitterState.NAME, BytePrimitiveArraySerializer.INSTANCE);
    state = context.getOperatorStateStore().getListState(descriptor);
    Committer starting =
        plan.bounded()
            ? new BoundedCommitter(plan, run, readers, getMetricGroup())
            : new ContinuousCommitter(plan, run, getMetricGroup());
    committer = starting;
    getContainingTask().getCancelables().registerCloseable(starting.database);
    Heartbeat beating = new Heartbeat(plan, run, getMetricGroup());
    heartbeat = beating;
    Iterator<byte[]> saved = state.get().iterator();
    try {
      beating.start(starting.database);
      starting.start(saved.hasNext() ? CommitterState.FORMAT.fromBytes(saved.next()) : null);
    } catch (SQLException e) {
      throw starting.failure(e);
    } catch (SetupException e) {
      throw new JobFailure(String.valueOf(e.getMessage()), e);
    }
  }

  private Committer committer() {
    return requireNonNull(committer);
  }

  private Heartbeat heartbeat() {
    return requireNonNull(heartbeat);
  }

  @Override
  public void processElement(StreamRecord<Receipt> element) {
    committer().receive(element.getValue());
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) throws Exception {
    if (committer instanceof ContinuousCommitter continuous) {
      explain(continuous::requireRejectsAllowed);
    }
  }

  /** Failing the asynchronous part declines a bounded run's savepoint and leaves the run going. */
  @Override
  public OperatorSnapshotFutures snapshotState(
      long checkpoint, long time, CheckpointOptions options, CheckpointStreamFactory streams)
      throws Exception {
    if (committer instanceof ContinuousCommitter) {
      return super.snapshotState(checkpoint, time, options, streams);
    }
    OperatorSnapshotFutures declined = new OperatorSnapshotFutures();
    declined.setOperatorStateManagedFuture(
        new FutureTask<>(
            () -> {
              throw new UnsupportedOperationException(
                  "A bounded run is one transaction and takes no savepoints");
            }));
    return declined;
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    if (committer instanceof ContinuousCommitter continuous) {
      heartbeat().sealed(context.getCheckpointId(), continuous.positions.unsealed());
      state.update(
          List.of(CommitterState.FORMAT.toBytes(continuous.seal(context.getCheckpointId()))));
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) throws Exception {
    super.notifyCheckpointComplete(checkpoint);
    if (committer instanceof ContinuousCommitter continuous) {
      explain(() -> continuous.commitThrough(checkpoint));
      heartbeat().committed(checkpoint);
    }
  }

  @Override
  public void endInput() throws Exception {
    explain(committer()::endInput);
    heartbeat().inputEnded();
  }

  private void explain(RunnableWithException step) throws Exception {
    try {
      step.run();
    } catch (SQLException e) {
      throw committer().failure(e);
    }
  }

  @Override
  public void close() throws Exception {
    super.close();
    if (committer != null) {
      committer.close();
    }
    if (heartbeat != null) {
      heartbeat.close();
    }
  }
}
