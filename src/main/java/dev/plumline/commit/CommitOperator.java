package dev.plumline.commit;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt;
import dev.plumline.config.SetupException;
import dev.plumline.db.Database;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.export.Exports;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Plan;
import dev.plumline.stage.StagingSweep;
import java.io.IOException;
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
  private transient ListState<byte[]> state;
  private transient boolean drained;

  public CommitOperator(Plan plan, Run run, int readers) {
    this.plan = plan;
    this.run = run;
    this.readers = readers;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    state =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>(
                    CommitterState.NAME, BytePrimitiveArraySerializer.INSTANCE));
    Database database = new WorkSchema(plan.job()).connect(plan, run);
    getContainingTask().getCancelables().registerCloseable(database);
    committer = new Committer(plan, run, database, getMetricGroup());
    Iterator<byte[]> saved = state.get().iterator();
    try {
      committer.start(saved.hasNext() ? CommitterState.FORMAT.fromBytes(saved.next()) : null);
    } catch (SetupException e) {
      throw new JobFailure(String.valueOf(e.getMessage()), e);
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  private Committer committer() {
    return requireNonNull(committer);
  }

  @Override
  public void processElement(StreamRecord<Receipt> element) {
    committer().receive(element.getValue());
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) throws InterruptedException {
    try {
      if (!plan.bounded()) {
        committer().requireRejectsAllowed();
      }
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  /** Failing the asynchronous part declines a bounded run's savepoint and leaves the run going. */
  @Override
  public OperatorSnapshotFutures snapshotState(
      long checkpoint, long time, CheckpointOptions options, CheckpointStreamFactory streams)
      throws Exception {
    if (!plan.bounded()) {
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
    committer().seal(context.getCheckpointId(), drained);
    drained = false;
    state.update(List.of(CommitterState.FORMAT.toBytes(committer().state())));
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) throws Exception {
    super.notifyCheckpointComplete(checkpoint);
    try {
      committer().commitThrough(checkpoint);
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  @Override
  public void endInput() throws InterruptedException {
    if (!plan.bounded()) {
      drained = true;
      return;
    }
    if (committer().exhaustedReaders() < readers) {
      throw new JobFailure(
          "The run was stopped before the end of its input, so nothing was loaded");
    }
    committer().seal(0, true);
    try {
      committer().commitThrough(0);
      Exports.markSuccess(plan);
    } catch (SQLException e) {
      throw failure(e);
    } catch (IOException e) {
      throw new JobFailure(
          "The tables are loaded, but some export files are left for the next run to publish: "
              + e.getMessage(),
          e);
    }
  }

  private JobFailure failure(SQLException error) {
    if (plan.bounded() && committer().inDoubt()) {
      return new JobFailure(
          "The tables may have been loaded, since COMMIT got no answer: %s\nSee whether status shows the commit before you load this input again. If it does, the next run publishes any export files."
              .formatted(Fault.describe(error)),
          error);
    }
    return new JobFailure("The commit failed: " + Fault.describe(error), error);
  }

  /** A bounded run leaves nothing behind, however it ends. A later run sweeps up what it cannot. */
  @Override
  public void close() throws Exception {
    super.close();
    if (plan.bounded() && committer != null) {
      Exports.discard(committer.uncommittedFiles());
      try (Session session = Session.open(plan.job().target())) {
        new StagingSweep(new WorkSchema(plan.job()), run).dropOwn(session);
      } catch (SQLException e) {
        LOG.warn("The run's staging tables stay until the next run: {}", Fault.describe(e));
      }
    }
  }
}
