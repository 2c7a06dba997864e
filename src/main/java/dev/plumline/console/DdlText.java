package dev.plumline.console;

import dev.plumline.config.JobSpec;
import dev.plumline.ledger.DdlLog.Applied;
import java.util.List;
import java.util.Optional;

/** The DDL that a job has run, for people. */
public final class DdlText {
  private static final int LONGEST_STATEMENT = 400;

  private DdlText() {}

  /** On one line, and cut if it is long. */
  public static String statement(Applied applied) {
    return Console.shortened(TextTable.oneLine(applied.statement()), LONGEST_STATEMENT);
  }

  /** A source fills a new column's older rows without a message, so the stream cannot show that. */
  public static Optional<String> caveat(JobSpec job, List<Applied> applied) {
    return job.source().cdc()
            && applied.stream().anyMatch(each -> each.statement().contains(" ADD COLUMN "))
        ? Optional.of(
            "Older rows have NULL in an added column. If the source gave them a value, by a default or a rename, run plumline sync.")
        : Optional.empty();
  }
}
