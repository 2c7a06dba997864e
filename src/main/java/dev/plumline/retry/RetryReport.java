package dev.plumline.retry;

import java.util.List;

/**
 * What {@code retry} has done. Rejects that belong to no table are under the empty name.
 *
 * @param left why rejects remain, the commonest reason first
 * @param notes sentences for the user
 */
public record RetryReport(List<Tally> tables, List<Left> left, List<String> notes) {
  /** How many of a table's rejects were loaded, were replaced by newer records, and remain. */
  public record Tally(String table, long loaded, long replaced, long left) {}

  /** So many rejects of a table remain for one reason, the first of them from this origin. */
  public record Left(String table, String reason, long rejects, String origin) {}

  public long remaining() {
    return tables.stream().mapToLong(Tally::left).sum();
  }
}
