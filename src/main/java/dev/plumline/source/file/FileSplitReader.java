package dev.plumline.source.file;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Origin;
import dev.plumline.change.Positions;
import dev.plumline.db.Wait;
import dev.plumline.decode.MessageReaders;
import dev.plumline.format.MessageReader;
import dev.plumline.format.text.UnreadableFileException;
import dev.plumline.message.Message;
import dev.plumline.message.Message.Place;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Reads its files one after another, in the task's own thread. A checkpoint holds how many records
 * of each have been passed on, and a restore reads past that many.
 */
final class FileSplitReader implements SourceReader<Message, FileSplit> {
  /** Enough to make Flink's cost for each poll small, and few enough not to delay a checkpoint. */
  private static final int RECORDS_PER_POLL = 256;

  private final SourceReaderContext context;
  private final MessageReaders readers;
  private final boolean bounded;
  private final Counter bytesRead;
  private final Deque<FileSplit> splits = new ArrayDeque<>();
  private final Positions moved = new Positions();
  private final Supplier<Wait> waits;
  private @Nullable Wait failing;
  private CompletableFuture<Void> available = new CompletableFuture<>();
  private @Nullable FileContent content;
  private @Nullable MessageReader reader;
  private long recordsRead;
  private boolean noMoreSplits;

  FileSplitReader(
      SourceReaderContext context, MessageReaders readers, boolean bounded, Supplier<Wait> waits) {
    this.waits = waits;
    this.context = context;
    this.readers = readers;
    this.bounded = bounded;
    this.bytesRead = context.metricGroup().addGroup("plumline").counter("bytesRead");
  }

  @Override
  public void start() {
    if (splits.isEmpty()) {
      context.sendSplitRequest();
    }
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Message> output) throws IOException {
    InputStatus status = read(output);
    if (moved.size() > 0) {
      output.collect(new Message.Standing(moved.take(), false, null));
    }
    return status;
  }

  private InputStatus read(ReaderOutput<Message> output) throws IOException {
    FileSplit split = splits.peek();
    if (split == null) {
      if (available.isDone()) {
        available = new CompletableFuture<>();
      }
      return noMoreSplits ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
    }
    try {
      if (readSome(split, output)) {
        moved.put(split.key(), current(split).position());
      } else {
        finishSplit();
      }
      endWait();
    } catch (UnreadableFileException e) {
      if (bounded || reader != null || split.share().index() == 0) {
        giveUp(split, String.valueOf(e.getMessage()), output);
      } else {
        finishSplit(); // The first share reports a file that cannot be begun.
      }
    } catch (FileNotFoundException e) {
      String gone = "Cannot read " + split.path() + ": it was removed before it had been loaded";
      giveUp(split, gone, output);
      // The enumerator may have forgotten it already, and would not do so again.
      moved.put(split.key(), Positions.File.goneBefore(split.number() + 1));
    } catch (FileContent.DamagedException e) {
      throw new JobFailure(String.valueOf(e.getMessage()), e);
    } catch (IOException e) {
      String message = InputStore.cannotRead(split.path(), e);
      if (bounded || e instanceof AccessDeniedException) {
        throw new JobFailure(message, e);
      }
      if (InputStore.of(split.path()) instanceof InputStore.Local) {
        throw new IOException(message, e);
      }
      tryAgainLater(split, message);
      return InputStatus.NOTHING_AVAILABLE;
    }
    return InputStatus.MORE_AVAILABLE;
  }

  /** A store that is away is waited for. The file is then opened again, as after a restore. */
  private void tryAgainLater(FileSplit split, String reason) {
    if (failing == null) {
      failing = waits.get();
    }
    failing.because(reason);
    splits.remove();
    splits.addFirst(current(split));
    moved.put(split.key(), current(split).position());
    recordsRead = 0;
    IOUtils.closeQuietly(this::closeFile);
    available = new CompletableFuture<Void>().completeOnTimeout(null, 1, TimeUnit.SECONDS);
  }

  private void endWait() {
    if (failing != null) {
      failing.close();
      failing = null;
    }
  }

  /** The file in hand, with the records that have been passed on. */
  private FileSplit current(FileSplit split) {
    return split.after(Math.max(recordsRead, split.records()));
  }

  /** Returns false at the end of the file. */
  private boolean readSome(FileSplit split, ReaderOutput<Message> output) throws IOException {
    if (reader == null) {
      content = new FileContent(split.key(), bytesRead::inc, waits);
      reader = readers.open(content, split.name(), split.number());
    }
    for (int i = 0; i < RECORDS_PER_POLL; i++) {
      Message message = reader.next();
      if (message == null) {
        return false;
      }
      if (++recordsRead > split.records()) {
        output.collect(message);
      }
    }
    return true;
  }

  /** A load is all or nothing, but one stray file must not stop a job that watches a directory. */
  private void giveUp(FileSplit split, String reason, ReaderOutput<Message> output)
      throws IOException {
    if (bounded) {
      throw new JobFailure(reason);
    }
    String topic = split.name().substring(split.name().lastIndexOf('/') + 1);
    Place place = new Place(topic, split.number(), new Origin(split.name() + ":", 1), 0, 0);
    output.collect(new Message.Unreadable(place, reason, new byte[0]));
    finishSplit();
  }

  private void finishSplit() throws IOException {
    close();
    FileSplit split = splits.remove();
    // The shares that have no position yet take their name from this one.
    String name = split.share().count() == 1 ? "" : split.name();
    moved.put(split.key(), Positions.File.whole(split.number()).named(name));
    recordsRead = 0;
    if (splits.isEmpty() && !noMoreSplits) {
      context.sendSplitRequest();
    }
  }

  @Override
  public List<FileSplit> snapshotState(long checkpoint) {
    List<FileSplit> state = new ArrayList<>(splits);
    if (!state.isEmpty()) {
      state.set(0, current(state.get(0)));
    }
    return state;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return available;
  }

  @Override
  public void addSplits(List<FileSplit> added) {
    added.stream().sorted(FileSplit.SOURCE_ORDER).forEach(splits::add);
    added.forEach(split -> moved.put(split.key(), split.position()));
    available.complete(null);
  }

  @Override
  public void notifyNoMoreSplits() {
    noMoreSplits = true;
    available.complete(null);
  }

  @Override
  public void close() throws IOException {
    endWait();
    closeFile();
  }

  private void closeFile() throws IOException {
    FileContent open = content;
    content = null;
    reader = null;
    if (open != null) {
      open.close();
    }
  }
}
