package dev.plumline.commit;

import static java.util.stream.Collectors.groupingBy;

import dev.plumline.change.Event;
import dev.plumline.change.Receipt.Staged;
import dev.plumline.change.Receipt.Truncated;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.follow.LivePlan;
import dev.plumline.ledger.Commit;
import dev.plumline.ledger.DdlLog;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.sql.ParkedSql;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Target;
import dev.plumline.stage.RejectRows;
import dev.plumline.stage.StagedRows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Applies a commit's truncates, ahead of its rows. The fold has left out a merged table's older
 * rows, and has sent its newer ones again.
 *
 * <p>The rows are deleted. A real TRUNCATE would wait for every reader, and hold up the others.
 */
final class Truncates {
  private static final Comparator<Truncated> SOURCE_ORDER =
      Comparator.comparingLong(Truncated::after)
          .thenComparingLong(Truncated::file)
          .thenComparingLong(one -> one.origin().number())
          .thenComparingInt(Truncated::part);

  private final Session session;
  private final LivePlan live;
  private final WorkSchema work;
  private final Map<String, List<Truncated>> byFeed;

  /** Child tables first. */
  private final List<Feed> feeds = new ArrayList<>();

  Truncates(Session session, LivePlan live, Commit commit) {
    this.session = session;
    this.live = live;
    work = new WorkSchema(live.now().job());
    byFeed =
        commit.receipts(Truncated.class).stream()
            .distinct()
            .sorted(SOURCE_ORDER)
            .collect(groupingBy(Truncated::table));
    if (!byFeed.isEmpty()) {
      live.loadable().feeds().stream()
          .filter(feed -> byFeed.containsKey(feed.id()) && feed.target().removes())
          .forEach(feeds::add);
      Collections.reverse(feeds);
    }
  }

  List<Target> targets() {
    return feeds.stream().map(Feed::target).toList();
  }

  /** Empties the tables, and takes what was staged before a truncate out of the rounds. */
  Map<String, TableCounts> apply(List<Map<Target, List<Staged>>> rounds, CommitRejects rejects)
      throws SQLException {
    Map<String, TableCounts> counts = new HashMap<>();
    for (Feed feed : feeds) {
      List<Truncated> all = byFeed.getOrDefault(feed.id(), List.of());
      Truncated last = all.get(all.size() - 1);
      Target target = feed.target();
      try {
        counts.put(
            target.id(), TableCounts.written(0, 0, session.nested(inside -> empty(target, all))));
      } catch (SQLException e) {
        if (Fault.of(e) != Fault.BAD_DATA) {
          throw e;
        }
        counts.put(target.id(), refuse(target, last, e));
        continue;
      }
      rejects.truncated(feed, last);
      for (Truncated each : all) {
        new DdlLog(work)
            .record(
                session,
                target.id(),
                List.of("TRUNCATE " + target.table().sql()),
                live.now().server().storable(each.origin().toString()));
      }
      for (Map<Target, List<Staged>> round : rounds) {
        dropOlder(round, target, last);
      }
    }
    return counts;
  }

  /** Under {@code compare}, a stored row that is later in the log stays. */
  private long empty(Target target, List<Truncated> truncates) throws SQLException {
    if (work.hasParked(session)) {
      session.execute(
          "DELETE FROM %s WHERE %s"
              .formatted(new ParkedSql(work).table(), ParkedSql.belongsTo(target)));
    }
    String position = Collections.max(truncates.stream().map(Truncated::position).toList());
    List<Column> version = target.rules().version();
    String older =
        position.isEmpty() || version.isEmpty()
            ? ""
            : " WHERE (%s COLLATE \"C\" > %s) IS NOT TRUE"
                .formatted(version.get(0).sql(), Sql.literal(position));
    return session.execute("DELETE FROM " + target.table().sql() + older);
  }

  private void dropOlder(Map<Target, List<Staged>> round, Target target, Truncated truncate)
      throws SQLException {
    for (Target staged : List.copyOf(round.keySet())) {
      List<Staged> receipts = round.getOrDefault(staged, List.of());
      long after = receipts.get(0).after();
      if (staged.id().equals(target.id()) && after < truncate.after()) {
        round.remove(staged);
      } else if (staged.id().equals(target.id()) && after == truncate.after() && !staged.merges()) {
        for (StagedRows rows : StagedRows.byTable(work, receipts)) {
          session.execute(
              "DELETE FROM %s WHERE %s AND (_file, _line, _part) < (%s, %s, %s)"
                  .formatted(
                      rows.table(),
                      rows.condition(),
                      truncate.file(),
                      truncate.origin().number(),
                      truncate.part()));
        }
      }
    }
  }

  private TableCounts refuse(Target target, Truncated truncate, SQLException error)
      throws SQLException {
    String reason =
        "the source table was truncated, and the database would not let the rows go: "
            + Fault.describe(error);
    String origin = live.now().server().storable(truncate.origin().toString());
    String list =
        "%s, %s, %s, NULL, NULL"
            .formatted(Sql.literal(target.id()), Sql.literal(origin), Sql.literal(reason));
    RejectRows.insert(session, work, list, "(SELECT 1) once");
    var warning = new Event.TableTally(0, 0, List.of(target.id() + ": " + reason));
    return TableCounts.rejected(1).plus(TableCounts.read(warning, live.now().server()));
  }
}
