package dev.plumline.source;

import dev.plumline.message.Message;
import java.util.ArrayDeque;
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
 * none.
 */
final class MessageSourceReader<S extends SourceSplit> extends ForwardingReader<S> {
  private final Queue<Handover> handovers = new ArrayDeque<>();
  private CompletableFuture<Void> available = new CompletableFuture<>();
  private boolean ended;

  MessageSourceReader(SourceReader<Message, S> reader) {
    super(reader);
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Message> output) throws Exception {
    // First, since a reader reports the splits that it has been given when it is polled.
    InputStatus status = super.pollNext(output);
    for (Handover next = handovers.poll(); next != null; next = handovers.poll()) {
      output.collect(new Message.Reached(next.positions(), next.last(), null));
    }
    if (status == InputStatus.END_OF_INPUT && !ended) {
      ended = true;
      output.collect(new Message.End());
    }
    return status;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    if (!handovers.isEmpty()) {
      return CompletableFuture.completedFuture(null);
    }
    if (available.isDone()) {
      available = new CompletableFuture<>();
    }
    FutureUtils.forward(super.isAvailable(), available);
    return available;
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    if (event instanceof Handover handover) {
      handovers.add(handover);
      available.complete(null);
    } else {
      super.handleSourceEvents(event);
    }
  }
}
