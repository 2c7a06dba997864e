package dev.plumline.stage;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt;
import dev.plumline.config.TableSpec.Mode;
import dev.plumline.db.Database;
import dev.plumline.db.Fault;
import dev.plumline.ledger.Claim;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.StagingName;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.MetricLabels;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Stages rows and rejects, and hands the committer a receipt for each window. A window closes at
 * {@code batch.size} rows, when all open windows together reach {@code batch.bytes}, and before
 * each checkpoint. One window is written in the background while the next fills, and counts towards
 * those bytes. It has no state: what it staged after the last checkpoint is never committed, and is
 * staged again after a restart.
 */
public final class StageOperator extends AbstractStreamOperator<Receipt>
    implements OneInputStreamOperator<Event, Receipt>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  /** However large {@code batch.bytes} is, a window must fit an array. */
  private static final long MOST_BYTES = 1L << 30;

  private final Plan plan;
  private final Run run;

  private transient WorkSchema work;
  private transient Database database;
  private transient StageWriter writer;
  private transient ExecutorService background;
  private transient @Nullable Writing writing;
  private transient @Nullable RowWindow[] windows;
  private transient Counter[] rowsStaged;
  private transient CopyText rejects;
  private transient long bytes;
  private transient long lastCheckpoint;
  private transient boolean stagedSinceCheckpoint;

  /** The window that the database is taking. */
  private record Writing(int feed, long bytes, Future<StageWriter.Written> result) {}

  public StageOperator(Plan plan, Run run) {
    this.plan = plan;
    this.run = run;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    lastCheckpoint = context.getRestoredCheckpointId().orElse(0);
    work = new WorkSchema(plan.job());
    database = work.connect(plan, run);
    getContainingTask().getCancelables().registerCloseable(database);
    writer =
        new StageWriter(plan, database, getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
    background = Executors.newSingleThreadExecutor(new ExecutorThreadFactory("plumline-stage"));
    getContainingTask().getCancelables().registerCloseable(background::shutdownNow);
    windows = new RowWindow[plan.targets().size()];
    MetricLabels labels = new MetricLabels(plan);
    rowsStaged =
        plan.targets().stream()
            .map(target -> TableMetrics.group(getMetricGroup(), labels.of(target)))
            .map(group -> group.counter("rowsStaged"))
            .toArray(Counter[]::new);
    rejects = new CopyText();
  }

  @Override
  public void processElement(StreamRecord<Event> element) throws InterruptedException {
    Event event = element.getValue();
    if (event instanceof Event.Row row) {
      add(row.table(), window -> window.merge(row));
    } else if (event instanceof Event.Change change) {
      add(change.table(), window -> window.append(change));
    } else if (event instanceof Event.Reject reject) {
      add(reject);
    } else if (event instanceof Event.Reached reached) {
      emit(new Receipt.Positioned(reached));
    } else {
      emit(new Receipt.Counted((Event.Tally) event));
    }
    if (isFull()) {
      awaitWriting();
    }
    if (isFull()) {
      closeAll();
    }
  }

  private boolean isFull() {
    return bytes >= Math.min(MOST_BYTES, plan.job().batch().bytes());
  }

  private void add(int feed, Consumer<RowWindow> row) throws InterruptedException {
    RowWindow window = windows[feed];
    if (window == null) {
      window = new RowWindow(plan, plan.feeds().get(feed).target(), lastCheckpoint);
      windows[feed] = window;
    }
    bytes -= window.text().length();
    row.accept(window);
    bytes += window.text().length();
    if (window.text().rows() >= plan.job().batch().size()) {
      closeWindow(feed);
    }
  }

  private void add(Event.Reject reject) throws InterruptedException {
    bytes -= rejects.length();
    RejectRows.stage(reject, lastCheckpoint, plan.server(), rejects);
    bytes += rejects.length();
    if (rejects.rows() >= plan.job().batch().size()) {
      closeRejects();
    }
  }

  private void closeAll() throws InterruptedException {
    for (int feed = 0; feed < windows.length; feed++) {
      closeWindow(feed);
    }
    closeRejects();
  }

  private void closeWindow(int feed) throws InterruptedException {
    RowWindow window = windows[feed];
    if (window == null) {
      return;
    }
    awaitWriting();
    windows[feed] = null;
    Target target = plan.feeds().get(feed).target();
    StagingName staging = StagingName.of(plan, run, target.id(), lastCheckpoint);
    int length = window.text().length();
    writing =
        new Writing(feed, length, background.submit(() -> writer.write(target, staging, window)));
  }

  /** After this, the connection is free. */
  private void awaitWriting() throws InterruptedException {
    Writing last = writing;
    if (last == null) {
      return;
    }
    writing = null;
    StageWriter.Written written;
    try {
      written = last.result().get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof SQLException error) {
        throw failure(error);
      }
      throw e.getCause() instanceof RuntimeException error
          ? error
          : new FlinkRuntimeException(e.getCause());
    }
    bytes -= last.bytes();
    Receipt.Staged receipt = written.receipt();
    if (receipt != null) {
      emit(receipt);
      rowsStaged[last.feed()].inc(receipt.rows());
    }
    for (Event.Reject reject : written.rejects()) {
      add(reject);
    }
  }

  private void closeRejects() throws InterruptedException {
    awaitWriting();
    if (rejects.rows() > 0) {
      StagingName staging = StagingName.of(plan, run, null, lastCheckpoint);
      boolean byInsert = plan.targets().stream().allMatch(target -> target.mode() == Mode.INSERT);
      try {
        long firstId = writer.write(staging, StagingSql.forRejects(), rejects, byInsert);
        emit(Receipt.Staged.rejects(staging.toString(), lastCheckpoint, firstId, rejects.rows()));
      } catch (SQLException e) {
        throw failure(e);
      }
      bytes -= rejects.length();
      rejects = new CopyText();
    }
  }

  /** A run that displaces this one drops its staging tables, so that is the cause to name. */
  private JobFailure failure(SQLException error) {
    try {
      database.once(session -> new Claim(plan, run).verify(session));
    } catch (SQLException e) {
      error.addSuppressed(e);
    }
    return new JobFailure("Staging failed: " + Fault.describe(error), error);
  }

  private void emit(Receipt receipt) {
    stagedSinceCheckpoint = true;
    output.collect(new StreamRecord<>(receipt));
  }

  /**
   * Waits for a commit in progress, so that the source is never more than one checkpoint ahead of a
   * slow database. A commit never waits for a writer's barrier.
   */
  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) throws InterruptedException {
    if (plan.bounded()) {
      return;
    }
    closeAll();
    lastCheckpoint = checkpoint;
    if (stagedSinceCheckpoint) {
      stagedSinceCheckpoint = false;
      try {
        database.retrying(work::awaitCommit);
      } catch (SQLException e) {
        // Whether a long commit is a fault is for the committer to say.
        if (!Fault.lockBusy(e)) {
          throw failure(e);
        }
      }
    }
  }

  @Override
  public void endInput() throws InterruptedException {
    closeAll();
  }
}
