package dev.plumline.source;

import dev.plumline.message.Message;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.concurrent.FutureUtils;

/**
 * Adds to a reader's messages its enumerator's {@link Handover}s, and {@link Message.End} when it
 * runs out. Flink stops or drains a job by no longer polling, so a reader that is cut off sends
 * none. It is not polled while its {@link CheckpointGate} is shut.
 */
final class MessageSourceReader<S extends SourceSplit> implements SourceReader<Message, S> {
  private final SourceReader<Message, S> reader;
  private final CheckpointGate gate;
  private final boolean bounded;
  private final Queue<Handover> handovers = new ArrayDeque<>();
  private CompletableFuture<Void> available = new CompletableFuture<>();
  private boolean ended;

  MessageSourceReader(SourceReader<Message, S> reader, CheckpointGate gate, boolean bounded) {
    this.reader = reader;
    this.gate = gate;
    this.bounded = bounded;
  }

  @Override
  public void start() {
    reader.start();
    if (!bounded) {
      gate.start();
    }
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Message> output) throws Exception {
    if (gate.held() != null) {
      return InputStatus.NOTHING_AVAILABLE;
    }
    // First, since a reader reports the splits that it has been given when it is polled.
    InputStatus status = reader.pollNext(output);
    for (Handover next = handovers.poll(); next != null; next = handovers.poll()) {
      output.collect(new Message.Standing(next.positions(), next.last(), null));
    }
    if (status == InputStatus.END_OF_INPUT && !ended) {
      ended = true;
      output.collect(new Message.End());
    }
    return status;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    CompletableFuture<Void> held = gate.held();
    if (held != null) {
      return held;
    }
    if (!handovers.isEmpty()) {
      return CompletableFuture.completedFuture(null);
    }
    if (available.isDone()) {
      available = new CompletableFuture<>();
    }
    FutureUtils.forward(reader.isAvailable(), available);
    return available;
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    if (event instanceof Handover handover) {
      handovers.add(handover);
      available.complete(null);
    } else {
      reader.handleSourceEvents(event);
    }
  }

  @Override
  public void addSplits(List<S> splits) {
    reader.addSplits(splits);
  }

  @Override
  public void notifyNoMoreSplits() {
    reader.notifyNoMoreSplits();
  }

  @Override
  public List<S> snapshotState(long checkpoint) {
    gate.begun(checkpoint);
    return reader.snapshotState(checkpoint);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) throws Exception {
    gate.completed(checkpoint);
    reader.notifyCheckpointComplete(checkpoint);
  }

  @Override
  public void notifyCheckpointAborted(long checkpoint) throws Exception {
    gate.aborted(checkpoint);
    reader.notifyCheckpointAborted(checkpoint);
  }

  @Override
  public void close() throws Exception {
    gate.close();
    reader.close();
  }
}
