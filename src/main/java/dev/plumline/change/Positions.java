package dev.plumline.change;

import static java.util.stream.Collectors.toSet;

import java.io.Serializable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;

/**
 * How far a source has been read: all of it, or the part that has moved. It is filled in place.
 *
 * @param partitions by the name that Kafka gives each, such as {@code orders-3}
 * @param files by path, or for a share of a file by its {@link FileShare} key
 */
public record Positions(Map<String, Partition> partitions, Map<String, File> files)
    implements Serializable {

  /**
   * The place of a partition's next record.
   *
   * @param topicId tells a topic from an earlier one of its name. Empty if it is not known
   */
  public record Partition(String topic, int number, String topicId, long offset)
      implements Serializable {
    /** The offset of whichever record is the partition's first. */
    public static final long EARLIEST = -2;

    /** Whether the topic that has this id is another than the one that was read. */
    public boolean predates(String id) {
      return !topicId.isEmpty() && !id.isEmpty() && !topicId.equals(id);
    }
  }

  /**
   * How much of a file has been read. Readers and the enumerator report on one path in any order,
   * so the highest number counts, and then the most records.
   *
   * @param number its place in source order
   * @param name what origins call it. Empty for a whole file that has been read
   */
  public record File(long number, String name, long records) implements Serializable {
    private static final long ALL = Long.MAX_VALUE;
    private static final long GONE = -1;
    private static final BinaryOperator<File> LATER =
        BinaryOperator.maxBy(Comparator.comparingLong(File::number).thenComparing(File::records));

    public static File whole(long number) {
      return new File(number, "", ALL);
    }

    /** Whole, unless a reader says that it still has the file. */
    public static File handedOut() {
      return whole(-1);
    }

    /** No longer there. A file that comes under its path will have at least this number. */
    public static File goneBefore(long number) {
      return new File(number, "", GONE);
    }

    public File named(String newName) {
      return new File(number, newName, records);
    }

    public boolean finished() {
      return records == ALL;
    }
  }

  public Positions() {
    this(new HashMap<>(), new HashMap<>());
  }

  public void put(Partition partition) {
    partitions.put(partition.topic() + "-" + partition.number(), partition);
  }

  public void put(String path, File file) {
    files.merge(path, file, File.LATER);
  }

  /** Adds what was reported later. */
  public void putAll(Positions later) {
    partitions.putAll(later.partitions);
    later.files.forEach(this::put);
  }

  /** These, with those of a later run that numbered its files for itself in their place. */
  public Positions overlaidBy(Positions later) {
    Set<String> again = later.begunFiles();
    Positions both = new Positions(new HashMap<>(partitions), new HashMap<>(files));
    both.files.keySet().removeIf(key -> again.contains(FileShare.pathOf(key)));
    both.putAll(later);
    return both;
  }

  public void forgetGoneFiles() {
    files.values().removeIf(file -> file.records() == File.GONE);
  }

  /** The paths of the files of which some has been read. */
  public Set<String> begunFiles() {
    return files.entrySet().stream()
        .filter(file -> file.getValue().records() > 0)
        .map(file -> FileShare.pathOf(file.getKey()))
        .collect(toSet());
  }

  /** The paths of the files that have been read in all their shares. */
  public Set<String> finishedFiles() {
    Map<String, Integer> left = new HashMap<>();
    files.forEach(
        (key, file) -> {
          if (file.finished()) {
            String path = FileShare.pathOf(key);
            left.put(path, left.getOrDefault(path, FileShare.of(key).count()) - 1);
          }
        });
    left.values().removeIf(shares -> shares > 0);
    return left.keySet();
  }

  public int size() {
    return partitions.size() + files.size();
  }

  /** Gives its content, and is empty afterwards. */
  public Positions take() {
    Positions taken = new Positions(new HashMap<>(partitions), new HashMap<>(files));
    partitions.clear();
    files.clear();
    return taken;
  }
}
