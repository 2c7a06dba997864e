package dev.plumline.verify;

import dev.plumline.config.SetupException;
import dev.plumline.db.Activity;
import dev.plumline.db.Session;
import dev.plumline.verify.Finding.Differences;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the differences of all tables, and then mends them in an order that foreign keys allow. */
record Sync(Session session, Copier copier, LiveJob job, Activity activity) {
  /** Of a larger table, no more than half is deleted unasked. */
  private static final long SMALL_TABLE = 1000;

  /** Mends the tables, which come parents first. */
  void run(List<Comparison> tables, boolean allowDeletes)
      throws SQLException, InterruptedException {
    List<Mender> menders = new ArrayList<>();
    for (Comparison table : tables) {
      menders.add(new Mender(session, copier, job, activity, table));
      table.attempt(() -> table.lookAtAll(true));
    }
    // The stream's own copy of a row that is in flight would be one too many.
    job.settle(tables.stream().filter(table -> table.mirror.keyless()).toList());
    if (!allowDeletes) {
      refuseMassDeletes(tables);
    }
    for (Mender mender : menders) {
      mender.ready();
    }
    // What one row frees or brings, another may need. That row may also be in flight.
    boolean waited = false;
    for (long before = Long.MAX_VALUE, refused = pass(menders);
        refused > 0;
        refused = pass(menders)) {
      if (refused >= before) {
        if (waited || !job.catchUp()) {
          break;
        }
        waited = true;
      }
      before = refused;
    }
    for (Mender mender : menders) {
      mender.finish();
    }
  }

  /**
   * Gives the number of refused rows. Deletes come first, to free unique values. A parent's wait
   * until its children have been pointed elsewhere, or they would cascade.
   */
  private static long pass(List<Mender> menders) throws SQLException, InterruptedException {
    Set<String> parents =
        menders.stream()
            .flatMap(mender -> mender.mirror.target().table().parents().stream())
            .collect(Collectors.toSet());
    List<Mender> childrenFirst = new ArrayList<>(menders);
    Collections.reverse(childrenFirst);
    long refused = 0;
    for (Mender mender : childrenFirst) {
      refused += parents.contains(mender.mirror.id()) ? 0 : mender.mend("NOT _live");
    }
    for (Mender mender : menders) {
      refused += mender.mend("_live");
    }
    for (Mender mender : childrenFirst) {
      refused += parents.contains(mender.mirror.id()) ? mender.mend("NOT _live") : 0;
    }
    return refused;
  }

  /** An upstream that is wrong for one table may be wrong for all, so none is touched. */
  private void refuseMassDeletes(List<Comparison> tables)
      throws SQLException, InterruptedException {
    List<String> refusals = new ArrayList<>();
    for (Comparison table : tables) {
      table.attempt(
          () -> {
            Differences found = table.suspects.differences();
            long fitting =
                table.rows() - table.suspects.count("_flaw IS NOT NULL AND _missing > 0");
            boolean empties = fitting == 0 && found.extra() > 0;
            long stored = empties || found.extra() > SMALL_TABLE / 2 ? storedRows(table.mirror) : 0;
            if (empties || (stored > SMALL_TABLE && found.extra() > stored / 2)) {
              refusals.add(
                  String.format(
                      Locale.ROOT,
                      "sync would delete %,d of the %,d rows of %s, since %s has %,d%s.",
                      found.extra(),
                      stored,
                      table.mirror.id(),
                      String.join(" with ", table.mirror.sourceNames()),
                      fitting,
                      fitting < table.rows() ? " that fit it" : ""));
            }
          });
    }
    if (!refusals.isEmpty()) {
      throw new SetupException(
          String.join("\n", refusals)
              + "\nNo row was changed. Check upstream.url. If it is right, give --allow-deletes, or choose other tables with --table.");
    }
  }

  private long storedRows(Mirror mirror) throws SQLException {
    return session.number(
        mirror.marks().stream()
            .map(mark -> " AND NOT " + ValueSql.marked(mark, ValueSql.stored(mark)))
            .collect(
                Collectors.joining(
                    "",
                    "SELECT count(*) FROM " + mirror.target().table().sql() + " t WHERE true",
                    "")));
  }
}
