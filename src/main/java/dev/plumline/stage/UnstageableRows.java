package dev.plumline.stage;

import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;

/**
 * Finds the rows of a window that even staging refuses, such as one with too many long values for a
 * page. Halves are tried in transactions that are rolled back.
 */
final class UnstageableRows {
  private UnstageableRows() {}

  /** Gives the reason for each row that is refused, by its place in the window. */
  static Map<Integer, String> find(Session session, String staging, CopyText rows)
      throws SQLException {
    Map<Integer, String> reasons = new TreeMap<>();
    find(session, staging, rows, 0, rows.rows(), reasons);
    return reasons;
  }

  private static void find(
      Session session,
      String staging,
      CopyText rows,
      int from,
      int to,
      Map<Integer, String> reasons)
      throws SQLException {
    byte[] part = rows.slice(from, to);
    try {
      session.rehearse(inside -> inside.copy("COPY " + staging + " FROM STDIN", part, part.length));
    } catch (SQLException e) {
      if (Fault.of(e) != Fault.BAD_DATA) {
        throw e;
      } else if (to - from == 1) {
        reasons.put(from, Fault.describe(e));
      } else {
        find(session, staging, rows, from, (from + to) / 2, reasons);
        find(session, staging, rows, (from + to) / 2, to, reasons);
      }
    }
  }
}
