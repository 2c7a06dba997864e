package dev.plumline.commit;

import static java.util.stream.Collectors.groupingBy;

import dev.plumline.change.Event.TableTally;
import dev.plumline.change.Receipt.Staged;
import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.db.Session;
import dev.plumline.fold.KeyForm;
import dev.plumline.follow.LivePlan;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Feed;
import dev.plumline.schema.RowRules;
import dev.plumline.schema.Target;
import dev.plumline.stage.RejectRows;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagingSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A commit's staged rows, joined to their tables as those are now, in rounds within which no key
 * occurs twice. There is more than one only after a checkpoint that never reached the committer, or
 * when a table's key has changed.
 */
final class Rounds {
  private static final Logger LOG = LoggerFactory.getLogger(Rounds.class);

  private record Turn(long after, long revision) {}

  private final SortedMap<Turn, Map<Target, List<Staged>>> rounds =
      new TreeMap<>(Comparator.comparingLong(Turn::after).thenComparingLong(Turn::revision));
  private final Map<String, TableCounts> counts = new HashMap<>();
  private final Session session;
  private final LivePlan live;
  private final WorkSchema work;

  /** Rejects the rows that have lost their table, and counts the values that have no column. */
  Rounds(Session session, LivePlan live, Commit commit) throws SQLException {
    this.session = session;
    this.live = live;
    work = new WorkSchema(live.now().job());
    for (List<Staged> receipts :
        commit.receipts(Staged.class).stream()
            .filter(staged -> staged.table() != null)
            .collect(groupingBy(staged -> List.of(staged.stagingTable(), staged.after())))
            .values()) {
      add(String.valueOf(receipts.get(0).table()), receipts);
    }
  }

  List<Map<Target, List<Staged>>> inOrder() {
    return List.copyOf(rounds.values());
  }

  /** What was rejected or dropped, by table. */
  Map<String, TableCounts> counts() {
    return counts;
  }

  private void add(String id, List<Staged> receipts) throws SQLException {
    Staged first = receipts.get(0);
    Optional<Feed> feed = live.feed(first.feed());
    if (feed.isPresent() ? !feed.get().target().loads() : !live.now().covers(first.feed())) {
      LOG.warn("Rows were staged for {}, which the job no longer loads; they are dropped", id);
      return;
    }
    Staged.Shape shape = first.shape();
    Optional<Target> target =
        feed.map(Feed::target)
            .flatMap(now -> shape == null ? Optional.of(now) : now.by(shape.key()));
    StagedRows rows = StagedRows.of(work, receipts);
    if (target.isEmpty()) {
      String reason = feed.isEmpty() ? live.whyLost(first.feed()) : "a column of its key is gone";
      boolean merged = shape == null ? first.keyed() : !shape.key().isEmpty();
      count(id, TableCounts.rejected(RejectRows.strand(session, work, id, rows, merged, reason)));
      return;
    }
    countDropped(target.get(), rows);
    long revision = Long.MAX_VALUE;
    if (shape != null
        && target.get().merges()
        && shape.form() != KeyForm.of(live.now(), feed.get()).fingerprint()) {
      revision = shape.revision();
    }
    rounds
        .computeIfAbsent(new Turn(first.after(), revision), unused -> new HashMap<>())
        .computeIfAbsent(target.get(), unused -> new ArrayList<>())
        .addAll(receipts);
  }

  private void countDropped(Target target, StagedRows rows) throws SQLException {
    for (int place = 0; place < rows.columns().size(); place++) {
      StagedColumn column = rows.columns().get(place);
      if (column.valued()
          && !RowRules.isHidden(column.name())
          && target.table().column(column.name()).isEmpty()) {
        String won = column.stale() ? StagingSql.fresh(place) : "";
        long values =
            session.number("SELECT count(c) FROM " + rows.select("c" + place + " c", won) + " s");
        count(
            target.id(),
            TableCounts.read(TableTally.ofLostColumn(target.id(), values), live.now().server()));
      }
    }
  }

  private void count(String id, TableCounts more) {
    counts.merge(id, more, TableCounts::plus);
  }
}
