package dev.plumline.merge;

import dev.plumline.db.Session;
import dev.plumline.stage.Lot;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagedRows.Range;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Staged rows that are still to be tried, as runs of ids. */
final class RowQueue {
  /** Beyond this many ids, an index on staging costs less than scanning it for every try. */
  private static final long INDEXED_ROWS = 20_000;

  private static final int FETCH_ROWS = 50_000;

  /** Each range is one more condition on every staged row that a try looks at. */
  private static final int RANGES_IN_TRY = 64;

  /** The order in which rows are tried. */
  enum Order {
    /** Of two appended rows that clash, the earlier stays. */
    SOURCE("_file, _source, _line, _part"),
    FORWARDS("_id"),
    BACKWARDS("_id DESC");

    private final String sql;

    Order(String sql) {
      this.sql = sql;
    }
  }

  private final StagedRows rows;
  private final Deque<Range> left;

  private RowQueue(StagedRows rows, List<Range> ranges) {
    this.rows = rows;
    left = new ArrayDeque<>(ranges);
  }

  static RowQueue of(Session session, StagedRows rows, Order order) throws SQLException {
    // What is left of all the rows is tried with its gaps, which cost nothing.
    boolean withGaps = !rows.lot().isNumbered();
    StagedRows listed = withGaps ? rows.inLot(Lot.ALL, rows.rows()) : rows;
    if (order == Order.FORWARDS && withGaps) {
      return new RowQueue(rows, rows.ranges());
    }
    List<Range> ranges = new ArrayList<>();
    session.each(
        "SELECT _id FROM " + listed.select("*") + " s ORDER BY " + order.sql,
        FETCH_ROWS,
        row -> new Range(rows.table(), row.getLong(1), row.getLong(1)).addTo(ranges));
    return new RowQueue(rows, ranges);
  }

  void indexIfLarge(Session session) throws SQLException {
    if (rows.rows() > INDEXED_ROWS
        && !session.exists("SELECT 1 FROM pg_index WHERE indrelid = ?::regclass", rows.table())) {
      session.execute("CREATE INDEX ON " + rows.table() + " (_id)");
    }
  }

  boolean isEmpty() {
    return left.isEmpty();
  }

  /** Removes up to this many rows from the front. */
  List<Range> take(long count) {
    List<Range> taken = new ArrayList<>();
    for (long wanted = count; wanted > 0 && !left.isEmpty() && taken.size() < RANGES_IN_TRY; ) {
      Range range = left.removeFirst();
      if (range.rows() > wanted) {
        left.addFirst(range.part(wanted, range.rows()));
      }
      range.part(0, wanted).addTo(taken);
      wanted -= range.rows();
    }
    return taken;
  }

  void putBack(List<Range> taken) {
    new ArrayDeque<>(taken).descendingIterator().forEachRemaining(left::addFirst);
  }
}
