package dev.plumline.decode;

import static java.util.stream.Collectors.toMap;

import dev.plumline.change.Event;
import dev.plumline.change.Positions;
import dev.plumline.flink.Shuffle;
import dev.plumline.flink.SubtaskBoard;
import dev.plumline.message.Message;
import dev.plumline.schema.MetricLabels;
import dev.plumline.schema.Plan;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.SimpleCounter;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decodes what the source reads, and sends a {@link Event.Tally} ahead of each checkpoint in which
 * it saw anything, and at the end. The reader's positions go the same way. It is chained to the
 * source, so a key's records stay in order.
 */
public final class DecodeOperator extends AbstractStreamOperator<Event>
    implements OneInputStreamOperator<Message, Event>, BoundedOneInput {
  private static final long serialVersionUID = 1L;
  private static final Logger log = LoggerFactory.getLogger(DecodeOperator.class);

  private final Plan plan;
  private final Shapes.Factory shapesFactory;
  private transient @Nullable Shapes shapes;
  private transient int folds;
  private transient Decoder decoder;
  private transient FirstAccept firstAccept;
  private transient ListState<Boolean> everAccepted;
  private transient ListState<byte[]> earlyTruncates;
  private transient StreamRecord<Event> reused;
  private transient Consumer<Event> emitter;
  private transient Positions moved;
  private transient boolean complete;
  private transient boolean unreported;

  public DecodeOperator(Plan plan, Shapes.Factory shapesFactory) {
    this.plan = plan;
    this.shapesFactory = shapesFactory;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    everAccepted =
        context
            .getOperatorStateStore()
            .getUnionListState(new ListStateDescriptor<>("ever-accepted", Types.BOOLEAN));
    earlyTruncates =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>(
                    "early-truncates", BytePrimitiveArraySerializer.INSTANCE));
    firstAccept = new FirstAccept(everAccepted.get().iterator().hasNext(), new SubtaskBoard(this));
  }

  @Override
  public void open() throws Exception {
    Shapes opened = shapesFactory.open();
    shapes = opened;
    getContainingTask().getCancelables().registerCloseable(opened);
    folds = Shuffle.receivers(this);
    reused = new StreamRecord<>(new Event.Tally(0, 0, 0, false, Map.of(), List.of()));
    emitter = this::emit;
    moved = new Positions();
    MetricGroup metrics = getMetricGroup().addGroup("plumline");
    MetricLabels labels = new MetricLabels(plan);
    TaskInfo task = getRuntimeContext().getTaskInfo();
    decoder =
        new Decoder(
            plan,
            opened,
            new Decoder.Subtask(task.getIndexOfThisSubtask(), task.getNumberOfParallelSubtasks()));
    for (byte[] saved : earlyTruncates.get()) {
      decoder.restore(SavedTruncate.FORMAT.fromBytes(saved));
    }
    metrics.counter("records", total(() -> decoder.records));
    metrics.counter("skipped", total(() -> decoder.skipped));
    decoder.showCounts(
        (id, counts) -> {
          MetricGroup table = metrics.addGroup("table", labels.of(id));
          table.counter("recordsIn", total(() -> counts.records));
          table.counter("droppedFields", total(() -> counts.dropped));
        });
  }

  @Override
  public void processElement(StreamRecord<Message> element) throws IOException {
    if (element.getValue() instanceof Message.Standing standing) {
      note(standing);
      return;
    }
    decoder.decode(element.getValue(), emitter);
    firstAccept.afterMessage(element.getValue());
  }

  private void note(Message.Standing standing) {
    moved.putAll(standing.positions());
    complete |= standing.complete();
    unreported |= standing.complete() || standing.positions().size() > 0;
    String warning = standing.warning();
    if (warning != null) {
      log.warn(warning);
      var byTable = decoder.tableIds().stream().collect(toMap(id -> id, id -> List.of(warning)));
      emit(Event.Tally.ofWarnings(byTable));
    }
  }

  private void reportPositions() {
    if (complete && unreported) {
      unreported = false;
      TaskInfo task = getRuntimeContext().getTaskInfo();
      emit(
          new Event.Reached(
              task.getIndexOfThisSubtask(), task.getNumberOfParallelSubtasks(), moved.take()));
    }
  }

  private void emit(Event event) {
    if (event instanceof Event.Reject reject && !reject.markers().isEmpty()) {
      emit(reject.with(reject.note(), List.of()));
      reject.markers().forEach(marker -> output.collect(reused.replace(marker)));
      return;
    }
    firstAccept.see(event);
    if (event instanceof Event.Reshaped || event instanceof Event.Truncate) {
      for (int fold = 0; fold < folds; fold++) {
        output.collect(reused.replace(new Event.Addressed(fold, folds, event)));
      }
    } else {
      output.collect(reused.replace(event));
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws IOException {
    decoder.passOnEarlyTruncates(emitter);
    firstAccept.confer();
    reportPositions();
    if (shapes != null
        && !plan.bounded()
        && getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0) {
      shapes.settled().forEach(emitter);
    }
    if (decoder.sawAny()) {
      emitTally(false);
    }
    decoder.passCheckpoint();
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    everAccepted.update(firstAccept.happened() ? List.of(true) : List.of());
    earlyTruncates.clear();
    for (SavedTruncate truncate : decoder.saveEarlyTruncates()) {
      earlyTruncates.add(SavedTruncate.FORMAT.toBytes(truncate));
    }
  }

  @Override
  public void endInput() throws IOException {
    firstAccept.confer();
    reportPositions();
    emitTally(true);
  }

  private void emitTally(boolean last) {
    Event.Tally tally = decoder.takeTally(last);
    tally.tables().values().forEach(table -> table.warnings().forEach(log::warn));
    emit(tally);
  }

  @Override
  public void close() throws Exception {
    super.close();
    if (shapes != null) {
      shapes.close();
    }
  }

  /** Shows a count that the decoder keeps anyway. */
  private static Counter total(LongSupplier count) {
    return new SimpleCounter() {
      @Override
      public long getCount() {
        return count.getAsLong();
      }
    };
  }
}
