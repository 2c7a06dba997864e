package dev.plumline.verify;

import dev.plumline.ledger.TableCounts;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code verify} or {@code sync} has to say of one table.
 *
 * @param sources the tables of upstream that it was held against
 * @param rows how many those have
 * @param differences as they were found, before any mending
 * @param mended what {@code sync} wrote
 * @param left how many rows still differ
 * @param notes why it was not judged, what it lacks, or what was left out: a sentence each
 */
public record Finding(
    String table,
    Verdict verdict,
    List<String> sources,
    long rows,
    Differences differences,
    TableCounts mended,
    long left,
    List<String> notes) {

  /** How a table stands. */
  public enum Verdict {
    EQUAL,
    DIFFERS,
    /** It differed, and {@code sync} has made it equal. */
    MENDED,
    /** The job should mirror it, but the target lacks it. */
    ABSENT,
    /** Nothing says what it should hold. */
    UNJUDGED,
    /** It could not be read or written. */
    FAILED;

    /** Whether its rows were compared. */
    public boolean compared() {
      return this == EQUAL || this == DIFFERS || this == MENDED;
    }

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** How a row differs. */
  public enum Kind {
    MISSING,
    EXTRA,
    DIFFERENT;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * The rows that differ.
   *
   * @param changing those that the stream wrote again at each look, which are no differences
   * @param columns all that differ in any row
   * @param first the first rows of each kind, by key
   */
  public record Differences(
      long missing,
      long extra,
      long different,
      long changing,
      List<String> columns,
      List<Example> first) {
    static final Differences NONE = new Differences(0, 0, 0, 0, List.of(), List.of());
  }

  /**
   * A row that differs.
   *
   * @param key as text, by column. For a keyless table, the whole row
   * @param reason why it cannot be mended, if that is known
   */
  public record Example(
      Kind kind,
      Map<String, @Nullable String> key,
      List<String> columns,
      @Nullable String reason) {}

  /** The same, with notes of what went before. */
  Finding after(List<String> earlier) {
    List<String> all = Stream.concat(earlier.stream(), notes.stream()).toList();
    return new Finding(table, verdict, sources, rows, differences, mended, left, all);
  }

  /** Of a table whose rows were not compared. */
  static Finding of(String table, Verdict verdict, List<String> sources, String note) {
    return new Finding(
        table, verdict, sources, 0, Differences.NONE, TableCounts.NONE, 0, List.of(note));
  }
}
