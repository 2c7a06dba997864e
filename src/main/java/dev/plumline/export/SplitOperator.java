package dev.plumline.export;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Feeds;
import dev.plumline.schema.Plan;
import dev.plumline.value.Bytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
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
  private transient Feeds<FeedExport> exports;
  private transient List<List<FileRules>> news;
  private transient Bytes[] lanes;
  private transient Slice prefixKey;

  /** What becomes of one feed's rows. */
  private record FeedExport(@Nullable Renderer renderer, boolean loads) {}

  SplitOperator(Plan plan) {
    this.plan = plan;
  }

  @Override
  public void open() {
    prefixKey = new Slice();
    lanes = new Bytes[getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks()];
    Arrays.setAll(lanes, lane -> new Bytes());
    news = Stream.<List<FileRules>>generate(ArrayList::new).limit(lanes.length).toList();
    exports =
        new Feeds<>(
            plan,
            feed ->
                new FeedExport(
                    feed.spec().export() == null ? null : renderer(feed), feed.target().loads()));
  }

  private Renderer renderer(Feed feed) {
    ExportLayout layout = ExportLayout.of(plan, feed);
    FileRules rules = FileRules.of(layout);
    news.forEach(untold -> untold.add(rules));
    int spread = Math.min(layout.spec().spread(), lanes.length);
    int table = feed.id().hashCode();
    return new Renderer(
        plan, layout, (prefix, text) -> send(table, rules.id(), spread, prefix, text));
  }

  @Override
  public void processElement(StreamRecord<Event> element) {
    Event passed = element.getValue();
    if (passed instanceof Event.Revision revision) {
      passed = requireNonNull(exports.get(revision.table()).renderer()).write(revision);
    } else if (passed instanceof Event.Change change) {
      FeedExport export = exports.get(change.table());
      Renderer renderer = export.renderer();
      Event reject = renderer == null ? null : renderer.write(change);
      passed = reject == null && export.loads() ? change : reject;
    } else if (passed instanceof Event.Reshaped shape) {
      exports.put(shape.table(), shape.feed());
    }
    if (passed != null) {
      output.collect(element.replace(passed));
    }
  }

  private void send(int table, long rules, int spread, Bytes prefix, Bytes text) {
    int hash = prefixKey.over(prefix.array(), 0, prefix.length()).hashCode() + table;
    int step = spread == 1 ? 0 : ThreadLocalRandom.current().nextInt(spread);
    int lane = (MathUtils.murmurHash(hash) % lanes.length + step) % lanes.length;
    lanes[lane]
        .appendVarint(rules)
        .appendSized(prefix.array(), 0, prefix.length())
        .appendSized(text.array(), 0, text.length());
    if (lanes[lane].length() >= BATCH_BYTES) {
      flush(lane);
    }
  }

  private void flush(int lane) {
    if (lanes[lane].length() > 0) {
      output.collect(
          LINES,
          new StreamRecord<>(new Lines(lane, List.copyOf(news.get(lane)), lanes[lane].toArray())));
      news.get(lane).clear();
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
