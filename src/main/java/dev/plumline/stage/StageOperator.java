package dev.plumline.stage;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt;
import dev.plumline.config.GpfdistSpec;
import dev.plumline.config.TableSpec.Mode;
import dev.plumline.db.Database;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.flink.Tasks;
import dev.plumline.ledger.Claim;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.StagingName;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Feeds;
import dev.plumline.schema.MetricLabels;
import dev.plumline.schema.Plan;
import dev.plumline.stage.StageWriter.Written;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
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
  private transient @Nullable DirectAppend direct;
  private transient ExecutorService background;
  private transient @Nullable Writing writing;
  private transient Feeds<Outlet> outlets;

  /** Those that have a window open. */
  private transient Set<Outlet> open;

  private transient CopyText rejects;
  private transient CopyText reports;
  private transient long bytes;
  private transient long lastCheckpoint;
  private transient boolean stagedSinceCheckpoint;

  /** Where one feed's rows gather. */
  private static final class Outlet {
    final Feed feed;
    final Receipt.Staged.Shape shape;
    final Counter rowsStaged;
    @Nullable RowWindow window;

    Outlet(Plan plan, Feed feed, Counter rowsStaged) {
      this.feed = feed;
      this.rowsStaged = rowsStaged;
      shape = RowWindow.shapeOf(plan, feed);
    }
  }

  /** The window that the database is taking. */
  private record Writing(Outlet outlet, long bytes, int rows, Future<List<Written>> result) {}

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
        new StageWriter(
            plan, database, transport(), getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
    // An open transaction can only be handed to a committer that is chained to this operator.
    if (DirectAppend.suits(plan) && Tasks.chainsOn(this)) {
      direct =
          new DirectAppend(plan, work.connect(plan, run), writer, Tasks.temporaryDirectory(this));
      getContainingTask().getCancelables().registerCloseable(direct);
    }
    background = Executors.newSingleThreadExecutor(new ExecutorThreadFactory("plumline-stage"));
    getContainingTask().getCancelables().registerCloseable(background::shutdownNow);
    MetricLabels labels = new MetricLabels(plan);
    Map<String, Counter> counters = new HashMap<>();
    Function<String, Counter> counter =
        id -> TableMetrics.group(getMetricGroup(), labels.of(id)).counter("rowsStaged");
    plan.feeds().forEach(feed -> counters.computeIfAbsent(feed.id(), counter));
    outlets =
        new Feeds<>(
            plan, feed -> new Outlet(plan, feed, counters.computeIfAbsent(feed.id(), counter)));
    open = new LinkedHashSet<>();
    reports = new CopyText();
    rejects = new CopyText();
  }

  private Transport transport() {
    GpfdistSpec spec = plan.job().target().gpfdist();
    if (spec == null) {
      return Transport.COPY;
    }
    try {
      Gpfdist gpfdist = new Gpfdist(spec);
      getContainingTask().getCancelables().registerCloseable(gpfdist);
      return gpfdist;
    } catch (IOException e) {
      throw new JobFailure(String.valueOf(e.getMessage()), e);
    }
  }

  @Override
  public void processElement(StreamRecord<Event> element) throws InterruptedException {
    Event event = element.getValue();
    if (event instanceof Event.Row row) {
      add(row.table(), window -> window.merge(row));
    } else if (event instanceof Event.Change change) {
      add(change.table(), window -> window.append(change));
    } else if (event instanceof Event.Reshaped news) {
      for (Outlet outlet : List.copyOf(open)) {
        if (outlet.feed.id().equals(news.feed().id())) {
          closeWindow(outlet);
        }
      }
      outlets.put(news.table(), news.feed());
    } else if (event instanceof Event.Truncate truncate) {
      Event.Change at = truncate.delete();
      Feed feed = outlets.get(at.table()).feed;
      String position =
          feed.target().rules().version().isEmpty() ? "" : Event.Change.positionText(at.order());
      emit(
          new Receipt.Truncated(
              feed.id(), lastCheckpoint, Math.max(0, at.file()), at.origin(), at.part(), position));
    } else if (event instanceof Event.Reject reject) {
      add(reject);
    } else if (event instanceof Event.MarkerReport report) {
      bytes -= reports.length();
      MarkerRows.stage(report, lastCheckpoint, reports);
      bytes += reports.length();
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
    Outlet outlet = outlets.get(feed);
    RowWindow window = outlet.window;
    if (window == null) {
      window = new RowWindow(plan, outlet.feed.target(), outlet.shape, lastCheckpoint);
      outlet.window = window;
      open.add(outlet);
    }
    bytes -= window.text().length();
    row.accept(window);
    bytes += window.text().length();
    if (window.text().rows() >= plan.job().batch().size()) {
      closeWindow(outlet);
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
    for (Outlet outlet : List.copyOf(open)) {
      closeWindow(outlet);
    }
    closeRejects();
  }

  private void closeWindow(Outlet outlet) throws InterruptedException {
    RowWindow window = requireNonNull(outlet.window);
    awaitWriting();
    outlet.window = null;
    open.remove(outlet);
    StagingName staging = StagingName.of(plan, run, outlet.feed, lastCheckpoint);
    DirectAppend appending = direct;
    Callable<List<Written>> write =
        appending == null
            ? () -> List.of(writer.write(staging, window))
            : () -> appending.write(staging, window);
    CopyText text = window.text();
    writing = new Writing(outlet, text.length(), text.rows(), background.submit(write));
  }

  /** After this, the connection is free. */
  private void awaitWriting() throws InterruptedException {
    Writing last = writing;
    if (last != null) {
      writing = null;
      List<Written> written = await(last.result());
      bytes -= last.bytes();
      last.outlet().rowsStaged.inc(last.rows());
      passOn(written);
    }
  }

  private List<Written> await(Future<List<Written>> result) throws InterruptedException {
    try {
      return result.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof SQLException error) {
        throw failure(error);
      }
      throw e.getCause() instanceof RuntimeException error
          ? error
          : new FlinkRuntimeException(e.getCause());
    }
  }

  private void passOn(List<Written> windows) throws InterruptedException {
    for (Written written : windows) {
      if (written.receipt() != null) {
        emit(written.receipt());
      }
      for (Event.Reject reject : written.rejects()) {
        add(reject);
      }
    }
  }

  private void closeRejects() throws InterruptedException {
    awaitWriting();
    StagingName staging = StagingName.of(plan, run, null, lastCheckpoint);
    rejects = write(rejects, staging, StagingSql.forRejects(), false);
    reports = write(reports, staging.forMarkers(), MarkerRows.TABLE, true);
  }

  /** Stages rows that belong to no target, and gives an empty window. */
  private CopyText write(
      CopyText rows, StagingName staging, StagingSql.StagingTable table, boolean keyed)
      throws InterruptedException {
    if (rows.rows() == 0) {
      return rows;
    }
    boolean byInsert = plan.job().tables().stream().allMatch(entry -> entry.mode() == Mode.INSERT);
    try {
      long firstId = writer.write(staging, table, rows, byInsert);
      emit(Receipt.Staged.rejects(staging.toString(), lastCheckpoint, firstId, rows.rows(), keyed));
    } catch (SQLException e) {
      throw failure(e);
    }
    bytes -= rows.length();
    return new CopyText();
  }

  /** A run that displaces this one drops its staging tables, so that is the cause to name. */
  private JobFailure failure(SQLException error) {
    try {
      Session.Task verify = new Claim(plan, run)::verify;
      database.once(verify.asWork());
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
    DirectAppend appending = direct;
    if (appending != null && !appending.rows().isEmpty()) {
      emit(
          new Receipt.Appended(
              appending.rows(),
              appending.database,
              () -> {
                passOn(await(background.submit(appending::stageInstead)));
                closeRejects();
              }));
    }
  }
}
