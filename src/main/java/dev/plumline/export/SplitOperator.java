package dev.plumline.export;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.schema.Plan;
import dev.plumline.value.Bytes;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.MathUtils;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/**
 * Takes exported rows off the way to staging, and sends them as lines to the writer of their
 * prefix. It holds nothing across a checkpoint.
 */
final class SplitOperator extends AbstractStreamOperator<Event>
    implements OneInputStreamOperator<Event, Event>, BoundedOneInput {
  static final OutputTag<Lines> LINES = new OutputTag<>("export-lines", Lines.TYPE);

  private static final long serialVersionUID = 1L;
  private static final int BATCH_BYTES = 16 << 10;

  private final Plan plan;
  private transient @Nullable Renderer[] renderers;
  private transient Bytes[] lanes;
  private transient Slice prefixKey;

  SplitOperator(Plan plan) {
    this.plan = plan;
  }

  @Override
  public void open() {
    prefixKey = new Slice();
    lanes = new Bytes[getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks()];
    Arrays.setAll(lanes, lane -> new Bytes());
    renderers = new Renderer[plan.feeds().size()];
    for (ExportLayout layout : ExportLayout.all(plan)) {
      int feed = plan.feeds().indexOf(layout.feed());
      int spread = Math.min(layout.spec().spread(), lanes.length);
      renderers[feed] =
          new Renderer(plan, layout, (prefix, text) -> send(feed, spread, prefix, text));
    }
  }

  @Override
  public void processElement(StreamRecord<Event> element) {
    Event passed = element.getValue();
    if (passed instanceof Event.Revision revision) {
      passed = requireNonNull(renderers[revision.table()]).write(revision);
    } else if (passed instanceof Event.Change change) {
      Renderer renderer = renderers[change.table()];
      Event reject = renderer == null ? null : renderer.write(change);
      passed =
          reject == null && plan.feeds().get(change.table()).target().loads() ? change : reject;
    }
    if (passed != null) {
      output.collect(element.replace(passed));
    }
  }

  private void send(int feed, int spread, Bytes prefix, Bytes text) {
    int hash = prefixKey.over(prefix.array(), 0, prefix.length()).hashCode() + feed;
    int step = spread == 1 ? 0 : ThreadLocalRandom.current().nextInt(spread);
    int lane = (MathUtils.murmurHash(hash) % lanes.length + step) % lanes.length;
    lanes[lane]
        .appendVarint(feed)
        .appendSized(prefix.array(), 0, prefix.length())
        .appendSized(text.array(), 0, text.length());
    if (lanes[lane].length() >= BATCH_BYTES) {
      flush(lane);
    }
  }

  private void flush(int lane) {
    if (lanes[lane].length() > 0) {
      output.collect(LINES, new StreamRecord<>(new Lines(lane, lanes[lane].toArray())));
      lanes[lane].truncate(0);
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) {
    endInput();
  }

  @Override
  public void endInput() {
    for (int lane = 0; lane < lanes.length; lane++) {
      flush(lane);
    }
  }
}
