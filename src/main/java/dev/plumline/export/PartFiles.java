package dev.plumline.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.plumline.change.ByteReader;
import dev.plumline.change.Receipt;
import dev.plumline.db.Waits;
import dev.plumline.schema.Plan;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * One writer's unfinished files, and when each is closed. No file is held open, so the number of
 * prefixes does not matter.
 */
final class PartFiles {
  /**
   * How much a writer holds.
   *
   * @param heap bytes of buffers, beyond which lines go to the local disk
   * @param carried bytes that a checkpoint copies, beyond which the largest files close early
   */
  record Limits(long heap, long carried) {
    static final Limits USUAL =
        new Limits(Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 32), 64 << 20);
  }

  private record Open(PartFile part, long dueMillis) {}

  private final Plan plan;
  private final Path scratch;
  private final Limits limits;
  private final LongSupplier clock;
  private final Consumer<Receipt.Exported> receipts;
  private final Map<Long, FileRules> rulesById = new HashMap<>();

  /** By table: the rules of its newest shape. */
  private final Map<String, FileRules> newest = new HashMap<>();

  private final Map<Slice, Open> open = new HashMap<>();
  private final List<PartFile> closing = new ArrayList<>();
  private final ByteReader reader = new ByteReader();
  private final Slice probe = new Slice();
  private long heap;
  private long closingBytes;
  private long made;

  PartFiles(
      Plan plan,
      Path scratch,
      Limits limits,
      LongSupplier clock,
      Consumer<Receipt.Exported> receipts) {
    this.plan = plan;
    this.scratch = scratch;
    this.limits = limits;
    this.clock = clock;
    this.receipts = receipts;
  }

  void learn(FileRules rules) {
    rulesById.put(rules.id(), rules);
    newest.merge(
        rules.kind().table(),
        rules,
        BinaryOperator.maxBy(Comparator.comparingLong(FileRules::revision)));
  }

  /**
   * Takes over a saved file. It closes at the next chance, since its prefix may now belong to
   * another writer, and its table may have other columns.
   */
  void restore(InputStream state) throws IOException {
    closing.add(PartFile.restore(state, nextSpillFile()));
  }

  /** Adds the entries of {@link Lines}. */
  void add(byte[] entries) throws IOException {
    for (reader.over(entries); reader.hasMore(); ) {
      int start = reader.position();
      long id = reader.varint();
      int prefixFrom = reader.skip(reader.varintAsInt());
      int prefixTo = reader.position();
      int length = reader.varintAsInt();
      int from = reader.skip(length);
      Open file = open.get(probe.over(entries, start, prefixTo));
      if (file != null && length > file.part().room()) {
        closing.add(file.part());
        closingBytes += file.part().size();
        file = null;
      }
      if (file == null) {
        file = begin(id, new String(entries, prefixFrom, prefixTo - prefixFrom, UTF_8));
        open.put(probe.copy(), file);
      }
      heap += file.part().append(entries, from, from + length);
      if (file.part().buffered() >= PartFile.LARGE_BUFFER) {
        heap -= file.part().spill();
      }
    }
    if (closing.size() >= Transfers.AT_ONCE || closingBytes >= limits.heap()) {
      upload();
    }
    if (heap > limits.heap()) {
      upload();
      for (Open file : open.values()) {
        heap -= file.part().spill();
      }
    }
  }

  private Open begin(long id, String prefix) {
    FileRules rules = requireNonNull(rulesById.get(id));
    PartFile part = new PartFile(rules.kind(), prefix, rules.maxFileSize(), nextSpillFile());
    heap += part.append(rules.header(), 0, rules.header().length);
    return new Open(part, clock.getAsLong() + rules.rollMillis());
  }

  /** Files of an earlier shape go first, so that the catalog ends with the newest columns. */
  private void closeSuperseded() {
    open.values()
        .removeIf(
            file ->
                !file.part()
                        .kind()
                        .equals(requireNonNull(newest.get(file.part().kind().table())).kind())
                    && closing.add(file.part()));
  }

  private Path nextSpillFile() {
    return scratch.resolve(Long.toString(made++));
  }

  /** Closes the files that are old enough, and those that a checkpoint should not carry. */
  void closeDue() throws IOException {
    closeSuperseded();
    long now = clock.getAsLong();
    List<Map.Entry<Slice, Open>> smallestFirst = new ArrayList<>(open.entrySet());
    smallestFirst.sort(Comparator.comparingLong(entry -> entry.getValue().part().size()));
    long carried = 0;
    for (Map.Entry<Slice, Open> entry : smallestFirst) {
      PartFile part = entry.getValue().part();
      if (entry.getValue().dueMillis() <= now || carried + part.size() > limits.carried()) {
        closing.add(part);
        open.remove(entry.getKey());
      } else {
        carried += part.size();
      }
    }
    upload();
  }

  void closeAll() throws IOException {
    closeSuperseded();
    closing.addAll(unfinished());
    open.clear();
    upload();
  }

  /** What a checkpoint must save, after {@link #closeDue}. */
  List<PartFile> unfinished() {
    return open.values().stream().map(Open::part).toList();
  }

  private void upload() throws IOException {
    Transfers.map(closing, this::store).forEach(stored -> stored.forEach(receipts));
    for (PartFile part : closing) {
      heap -= part.drop();
    }
    closing.clear();
    closingBytes = 0;
  }

  private List<Receipt.Exported> store(PartFile part) throws IOException {
    Duration patience = plan.job().target().retryFor();
    List<Receipt.Exported> stored = new ArrayList<>();
    ThrowingConsumer<PartFile, IOException> upload =
        file -> stored.add(Upload.store(file, plan.bounded(), Waits.of(plan.job()), patience));
    ParquetLayout parquet = part.kind().parquet();
    if (parquet == null) {
      upload.accept(part);
    } else {
      new ParquetEncoder(part, parquet).encode(upload);
    }
    return stored;
  }
}
