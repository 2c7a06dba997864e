package dev.plumline.source.file;

import dev.plumline.change.FileShare;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Positions;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.source.Handover;
import java.io.IOException;
import java.time.Duration;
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

  /** Each share reads the footer, so a small file is left whole. */
  private static final long SMALLEST_SHARE = 1 << 20;

  private static final int MOST_SHARES = 64;

  private final SplitEnumeratorContext<FileSplit> context;
  private final FileInput input;
  private final boolean splits;

  /** How many shares each path has. */
  private final Map<String, Integer> known = new HashMap<>();

  private final PriorityQueue<FileSplit> waiting = new PriorityQueue<>(FileSplit.SOURCE_ORDER);
  private final Set<Integer> idleReaders = new LinkedHashSet<>();
  private final Waits waits;
  private volatile @Nullable Wait failing;
  private volatile long restedAt = System.nanoTime();
  private long nextNumber;
  private boolean listed;

  /** With {@code splits}, several readers can share a file. */
  FileEnumerator(
      SplitEnumeratorContext<FileSplit> context,
      FileInput input,
      boolean splits,
      Waits waits,
      FileState state) {
    this.splits = splits;
    this.waits = waits;
    this.context = context;
    this.input = input;
    state.known().forEach(key -> known.put(FileShare.pathOf(key), FileShare.of(key).count()));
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

  /** Null if it is too soon after the last. */
  private @Nullable Listing list() throws IOException {
    if (System.nanoTime() - restedAt < 0) {
      return null;
    }
    try (Wait unused = waits.begin(input.subject())) {
      Listing listing = Listing.of(input.paths());
      restedAt = System.nanoTime() + listing.rest().toNanos();
      return listing;
    }
  }

  private void listed(@Nullable Listing listing, @Nullable Throwable failure) {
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
    if (listing == null) {
      return;
    }
    endWait();
    Set<String> present = new HashSet<>();
    for (Listing.File file : listing.files()) {
      present.add(file.path());
      // An empty file may only just have been created, and what it gets later would never be read.
      if ((file.size() > 0 || input.bounded()) && !known.containsKey(file.path())) {
        add(file);
      }
    }
    if (input.bounded() && known.isEmpty()) {
      throw new JobFailure(FileInput.noMatch(input.paths()));
    }
    forget(
        known.keySet().stream()
            .filter(path -> !present.contains(path) && !listing.hides(path))
            .toList());
    listed = true;
    assign();
  }

  private void add(Listing.File file) {
    int readers = splits ? context.currentParallelism() : 1;
    int most = readers == 1 ? 1 : Math.min(2 * readers, MOST_SHARES);
    known.put(file.path(), (int) Math.min(most, file.size() / SMALLEST_SHARE + 1));
    keys(file.path()).forEach(key -> waiting.add(new FileSplit(nextNumber, key, file.name(), 0)));
    nextNumber++;
  }

  private List<String> keys(String path) {
    return FileShare.keys(path, known.getOrDefault(path, 1));
  }

  private List<String> knownKeys() {
    return known.keySet().stream().flatMap(path -> keys(path).stream()).toList();
  }

  private void forget(List<String> gone) {
    Map<String, Positions.File> positions = new HashMap<>();
    for (String path : gone) {
      keys(path).forEach(key -> positions.put(key, Positions.File.goneBefore(nextNumber)));
      known.remove(path);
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
      knownKeys().forEach(key -> positions.put(key, Positions.File.handedOut()));
      waiting.forEach(split -> positions.put(split.key(), split.position()));
      // A share stays, since those beside it may no longer know their file's number.
      positions
          .entrySet()
          .removeIf(
              file -> file.getValue().records() == 0 && FileShare.of(file.getKey()).count() == 1);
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
    return new FileState(nextNumber, knownKeys(), List.copyOf(waiting));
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
