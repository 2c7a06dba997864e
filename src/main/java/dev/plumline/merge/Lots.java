package dev.plumline.merge;

import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.stage.Lot;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;

/**
 * Sets staged rows aside in numbered lots, so that one statement can treat any number of them
 * alike. A row's lot is its {@code _lot}, which is written inside the commit and undone with it.
 */
final class Lots {
  private final Session session;
  private int last;

  Lots(Session session) {
    this.session = session;
  }

  /** Takes this many numbers, and gives the first. */
  int open(int lots) {
    last += lots;
    return last - lots + 1;
  }

  Lot next() {
    return Lot.numbered(open(1));
  }

  /** An empty lot for some of these rows. */
  StagedRows open(StagedRows rows) {
    return rows.inLot(next(), 0);
  }

  /** Moves those of the rows that meet a condition to a new lot. */
  StagedRows take(StagedRows rows, String condition) throws SQLException {
    Lot lot = next();
    return rows.inLot(lot, update(rows, "_lot = " + lot.value(), " AND " + condition));
  }

  /**
   * A one-column query as a subquery that is run once, apart from the statement that it is in.
   * Greenplum 7 goes wrong when the update of a replicated table joins one that is not.
   */
  static String apart(String query) {
    return "(SELECT unnest(ARRAY(" + query + ")))";
  }

  /** Moves the rows to a lot, and gives their number. */
  long move(StagedRows rows, Lot lot) throws SQLException {
    return update(rows, "_lot = " + lot.value(), "");
  }

  /** The same, noting why the database refuses them. */
  long move(StagedRows rows, Lot lot, String reason) throws SQLException {
    return update(rows, "_lot = " + lot.value() + ", _reason = " + Sql.literal(reason), "");
  }

  private long update(StagedRows rows, String assignments, String conditions) throws SQLException {
    return session.execute(
        "UPDATE %s SET %s WHERE %s%s"
            .formatted(rows.table(), assignments, rows.condition(), conditions));
  }
}
