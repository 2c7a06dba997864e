package dev.plumline.console;

import dev.plumline.change.Event.SourceTally;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Names the source tables that no entry takes. All maps give a count by the table's name. */
public final class UntakenTables {
  private final Map<String, Long> shown = new LinkedHashMap<>();
  private Map<String, Long> atStart = Map.of();

  /** A line for each of a job's totals. */
  public static List<String> lines(Map<String, Long> totals) {
    return new UntakenTables().news(totals, true);
  }

  /** Sets the totals that a run starts from. */
  synchronized void startFrom(Map<String, Long> totals) {
    atStart = totals;
  }

  /** A line for each table when the run first skips it, and another with its {@code last} count. */
  synchronized List<String> news(Map<String, Long> totals, boolean last) {
    List<String> lines = new ArrayList<>();
    totals.forEach(
        (name, total) -> {
          long records = total - atStart.getOrDefault(name, 0L);
          Long earlier = shown.get(name);
          if (records > 0 && (earlier == null || (last && !Objects.equals(earlier, records)))) {
            shown.put(name, records);
            String count =
                Console.count(records, "record") + (last ? " skipped." : " skipped so far.");
            lines.add("No entry of tables takes " + TextTable.oneLine(name) + ": " + count);
          }
        });
    if (!lines.isEmpty() && totals.size() >= SourceTally.MOST_UNTAKEN) {
      lines.add(
          "Only the first " + Console.number(SourceTally.MOST_UNTAKEN) + " such tables are named.");
    }
    return lines;
  }
}
