package dev.plumline.decode;

import dev.plumline.change.Event;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** What one table has seen in all, and what of that has yet to go into a tally. */
final class DecodeCounts {
  private static final int MOST_WARNINGS = 100;

  private final Set<String> warned = new HashSet<>();
  private final List<String> warnings = new ArrayList<>();
  private final String table;
  private long talliedRecords;
  private long talliedDropped;

  long records;
  long dropped;

  DecodeCounts(String table) {
    this.table = table;
  }

  /** Warns once for each subject, and of a bounded number of subjects. */
  void warn(String subject, UnaryOperator<String> sentence) {
    if (warned.size() > MOST_WARNINGS) {
      return;
    }
    String kept = subject.length() > 200 ? subject.substring(0, 200) : subject;
    if (warned.add(kept)) {
      warnings.add(
          warned.size() > MOST_WARNINGS
              ? table + ": further fields are dropped and counted, but not named"
              : table + ": " + sentence.apply(subject));
    }
  }

  void takeInto(Map<String, Event.TableTally> tallies) {
    if (records > talliedRecords) {
      tallies.put(
          table,
          new Event.TableTally(
              records - talliedRecords, dropped - talliedDropped, List.copyOf(warnings)));
      talliedRecords = records;
      talliedDropped = dropped;
      warnings.clear();
    }
  }
}
