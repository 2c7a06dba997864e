package dev.plumline.source.file;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Positions;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.source.Handover;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds files, numbers them in source order, and hands them to readers that ask. The numbers, not
 * the order of reading, decide which record is the latest.
 */
final class FileEnumerator implements SplitEnumerator<FileSplit, FileState> {
  private static final Logger LOG = LoggerFactory.getLogger(FileEnumerator.class);

  /** The reader that passes on what only the enumerator knows. */
  private static final int REPORTER = 0;

  private final SplitEnumeratorContext<FileSplit> context;
  private final FileInput input;
  private final Set<String> known;
  private final PriorityQueue<FileSplit> waiting =
      new PriorityQueue<>(Comparator.comparingLong(FileSplit::number));
  private final Set<Integer> idleReaders = new LinkedHashSet<>();
  private final Waits waits;
  private volatile @Nullable Wait failing;
  private long nextNumber;
  private boolean listed;

  FileEnumerator(
      SplitEnumeratorContext<FileSplit> context, FileInput input, Waits waits, FileState state) {
    this.waits = waits;
    this.context = context;
    this.input = input;
    this.known = new HashSet<>(state.known());
    this.nextNumber = state.nextNumber();
    waiting.addAll(state.waiting());
  }

  @Override
  public void start() {
    Duration watch = input.watch();
    if (watch == null) {
      context.callAsync(this::list, this::listed);
    } else {
      context.callAsync(this::list, this::listed, 0, Math.max(1, watch.toMillis()));
    }
  }

  private Listing list() throws IOException {
    try (Wait unused = waits.begin(input.subject())) {
      return Listing.of(input.paths());
    }
  }

  private void listed(Listing listing, @Nullable Throwable failure) {
    if (failure != null) {
      if (input.bounded()) {
        throw new JobFailure(input.cannotList(failure), failure);
      }
      Wait wait = failing;
      if (wait == null) {
        LOG.warn("Could not list {}; trying again every {}", input.paths(), input.watch(), failure);
        wait = waits.begin(input.subject());
        failing = wait;
      }
      wait.because(InputStore.why(failure));
      return;
    }
    endWait();
    Set<String> present = new HashSet<>();
    for (Listing.File file : listing.files()) {
      present.add(file.path());
      // An empty file may only just have been created, and what it gets later would never be read.
      if ((file.size() > 0 || input.bounded()) && known.add(file.path())) {
        waiting.add(new FileSplit(nextNumber++, file.path(), file.name(), 0));
      }
    }
    if (input.bounded() && known.isEmpty()) {
      throw new JobFailure(FileInput.noMatch(input.paths()));
    }
    forget(known.stream().filter(path -> !present.contains(path) && !listing.hides(path)).toList());
    listed = true;
    assign();
  }

  private void forget(List<String> gone) {
    Map<String, Positions.File> positions = new HashMap<>();
    for (String path : gone) {
      known.remove(path);
      positions.put(path, Positions.File.goneBefore(nextNumber));
    }
    if (!gone.isEmpty() && context.registeredReaders().containsKey(REPORTER)) {
      Handover.send(context, REPORTER, positions);
    }
  }

  @Override
  public void handleSplitRequest(int reader, @Nullable String host) {
    idleReaders.add(reader);
    assign();
  }

  @Override
  public void addSplitsBack(List<FileSplit> splits, int reader) {
    idleReaders.remove(reader);
    waiting.addAll(splits);
    assign();
  }

  @Override
  public void addReader(int reader) {
    Map<String, Positions.File> positions = new HashMap<>();
    if (reader == REPORTER) {
      known.forEach(path -> positions.put(path, Positions.File.handedOut()));
      waiting.forEach(split -> positions.put(split.path(), split.position()));
      positions.values().removeIf(file -> file.records() == 0);
    }
    Handover.send(context, reader, positions);
    assign();
  }

  private void assign() {
    // A file that was handed out before the handover would count as read in it.
    if (!context.registeredReaders().containsKey(REPORTER)) {
      return;
    }
    idleReaders.retainAll(context.registeredReaders().keySet());
    for (int reader : List.copyOf(idleReaders)) {
      if (!waiting.isEmpty()) {
        context.assignSplit(waiting.remove(), reader);
      } else if (listed && input.bounded()) {
        context.signalNoMoreSplits(reader);
      } else {
        return;
      }
      idleReaders.remove(reader);
    }
  }

  @Override
  public FileState snapshotState(long checkpoint) {
    return new FileState(nextNumber, List.copyOf(known), List.copyOf(waiting));
  }

  private void endWait() {
    Wait wait = failing;
    failing = null;
    if (wait != null) {
      wait.close();
    }
  }

  @Override
  public void close() {
    endWait();
  }
}
