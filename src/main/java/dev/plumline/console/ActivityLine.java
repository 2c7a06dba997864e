package dev.plumline.console;

import dev.plumline.db.Activity;
import java.time.Duration;
import java.time.Instant;

/**
 * The progress of a command that runs no Flink job. A terminal sees one line move. Anything else
 * gets a line now and then.
 */
public final class ActivityLine implements Activity {
  private static final Duration BETWEEN = Duration.ofMillis(Console.TERMINAL ? 100 : 5000);

  private final Instant started = Instant.now();
  private Instant due = started;
  private String shown = "";

  @Override
  public void doing(String what, long rows) {
    Instant now = Instant.now();
    if (now.isBefore(due) && (!Console.TERMINAL || what.equals(shown))) {
      return;
    }
    due = now.plus(BETWEEN);
    shown = what;
    String line =
        "%s%s (%s)"
            .formatted(
                TextTable.oneLine(what),
                rows == 0 ? "" : ": " + Console.count(rows, "row"),
                Console.duration(Duration.between(started, now)));
    if (Console.TERMINAL) {
      Console.progress(line);
    } else {
      Console.note(line);
    }
  }
}
