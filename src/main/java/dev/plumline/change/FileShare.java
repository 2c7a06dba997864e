package dev.plumline.change;

import java.util.List;
import java.util.stream.IntStream;

/**
 * One of {@code count} runs of a file's records, which follow each other by their index. Splits and
 * {@link Positions} name each by a key: the path, and for less than a whole file a NUL and the two
 * numbers.
 */
public record FileShare(int index, int count) {
  public static final FileShare WHOLE = new FileShare(0, 1);

  public static List<String> keys(String path, int count) {
    return count == 1
        ? List.of(path)
        : IntStream.range(0, count).mapToObj(index -> path + '\0' + index + '/' + count).toList();
  }

  public static String pathOf(String key) {
    int end = key.indexOf('\0');
    return end < 0 ? key : key.substring(0, end);
  }

  public static FileShare of(String key) {
    int end = key.indexOf('\0');
    int slash = key.lastIndexOf('/');
    return end < 0
        ? WHOLE
        : new FileShare(
            Integer.parseInt(key, end + 1, slash, 10),
            Integer.parseInt(key, slash + 1, key.length(), 10));
  }

  /** The first of a file's blocks that belongs to it. */
  public int from(int blocks) {
    return (int) (((long) blocks * index + count - 1) / count);
  }

  public int to(int blocks) {
    return new FileShare(index + 1, count).from(blocks);
  }
}
