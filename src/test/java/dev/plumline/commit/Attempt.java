package dev.plumline.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.change.Receipt;
import dev.plumline.change.Streams;
import dev.plumline.decode.Decoder;
import dev.plumline.decode.Shapes;
import dev.plumline.fold.FoldOperator;
import dev.plumline.fold.RowKey;
import dev.plumline.follow.TargetShapes;
import dev.plumline.job.Launch;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.stage.StageOperator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;

/**
 * One attempt of a continuous run, stepped by hand, so that a test can crash it at any point by
 * closing it.
 */
public final class Attempt implements AutoCloseable {
  final KeyedOneInputStreamOperatorTestHarness<RowKey, Event, Event> fold;
  private final OneInputStreamOperatorTestHarness<Event, Receipt> stage;
  private final OneInputStreamOperatorTestHarness<Receipt, Void> commit;
  private final List<Decoder> decoders = new ArrayList<>();
  private final List<Shapes> shapes = new ArrayList<>();
  private Decoder decoder;
  private long offset;

  public record Checkpoint(OperatorSubtaskState fold, OperatorSubtaskState commit) {}

  public Attempt(Launch launch, Checkpoint restored) throws Exception {
    this(launch, restored, new FoldOperator(launch.plan()));
  }

  Attempt(Launch launch, Checkpoint restored, FoldOperator folding) throws Exception {
    Plan plan = launch.plan();
    for (int reader = 0; reader < 2; reader++) {
      shapes.add(new TargetShapes(plan, launch.run()));
      decoders.add(new Decoder(plan, shapes.get(reader), new Decoder.Subtask(reader, 2)));
    }
    decoder = decoders.get(0);
    fold = new KeyedOneInputStreamOperatorTestHarness<>(folding, RowKey::of, RowKey.TYPE);
    stage = new OneInputStreamOperatorTestHarness<>(new StageOperator(plan, launch.run()));
    commit = new OneInputStreamOperatorTestHarness<>(new CommitOperator(plan, launch.run(), 1));
    fold.setup(Streams.EVENTS.createSerializer(null));
    stage.setup(Streams.RECEIPTS.createSerializer(null));
    if (restored != null) {
      fold.initializeState(restored.fold());
      commit.initializeState(restored.commit());
    }
    fold.open();
    stage.open();
    commit.open();
  }

  /** Has the first or the second decoder read what follows. */
  Attempt reader(int index) {
    decoder = decoders.get(index);
    return this;
  }

  /** Single quotes stand for double ones. */
  public Attempt feed(String... records) throws Exception {
    return feedTopic("topic", records);
  }

  public Attempt feedTopic(String topic, String... records) throws Exception {
    for (String record : records) {
      List<Event> events = new ArrayList<>();
      Message.Place place =
          new Message.Place(
              topic, Event.Change.BY_ARRIVAL, new Origin(topic + "-0@", offset++), 0, 0);
      decoder.decode(
          new Message.Json(place, null, record.replace('\'', '"').getBytes(UTF_8)), events::add);
      for (Event event : events) {
        fold.processElement(event, 0);
        if (event instanceof Event.Reject reject) {
          for (Event marker : reject.markers()) {
            fold.processElement(marker, 0);
          }
        }
      }
    }
    return passOn();
  }

  /** Sets the time since the fold's start. */
  void setClock(Duration time) throws Exception {
    fold.setProcessingTime(time.toMillis());
    fold.setStateTtlProcessingTime(time.toMillis());
  }

  /** Takes a checkpoint's barrier as far as the writer. */
  Attempt stage(long checkpoint) throws Exception {
    for (Event event : shapes.get(0).settled()) {
      fold.processElement(event, 0);
    }
    decoders.forEach(Decoder::passCheckpoint);
    fold.prepareSnapshotPreBarrier(checkpoint);
    passOn();
    stage.prepareSnapshotPreBarrier(checkpoint);
    return passOn();
  }

  public Checkpoint checkpoint(long id) throws Exception {
    stage(id);
    return new Checkpoint(fold.snapshot(id, 0), commit.snapshot(id, 0));
  }

  public void complete(long id) throws Exception {
    commit.notifyOfCompletedCheckpoint(id);
  }

  public Checkpoint commit(long id) throws Exception {
    Checkpoint checkpoint = checkpoint(id);
    complete(id);
    return checkpoint;
  }

  private Attempt passOn() throws Exception {
    for (Event event : fold.extractOutputValues()) {
      stage.processElement(event, 0);
    }
    fold.getOutput().clear();
    for (Receipt receipt : stage.extractOutputValues()) {
      commit.processElement(receipt, 0);
    }
    stage.getOutput().clear();
    return this;
  }

  @Override
  public void close() throws Exception {
    shapes.forEach(Shapes::close);
    fold.close();
    stage.close();
    commit.close();
  }
}
