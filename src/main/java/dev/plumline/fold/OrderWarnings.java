package dev.plumline.fold;

import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.decode.Formats;
import dev.plumline.format.Dialect;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has {@code status} say, once each, where the fold cannot be sure which record is the newer. */
final class OrderWarnings {
  private static final Logger LOG = LoggerFactory.getLogger(OrderWarnings.class);
  private static final int MOST_DOUBTS_LOGGED = 1000;

  private final Plan plan;
  private final Dialect dialect;
  private final boolean parallel;
  private final Consumer<Event> out;
  private final Set<String> warned = new HashSet<>();
  private long doubts;

  OrderWarnings(Plan plan, boolean parallel, Consumer<Event> out) {
    this.plan = plan;
    this.parallel = parallel;
    this.out = out;
    dialect = Formats.of(plan.job().source()).dialect().apply(plan.job().source());
  }

  /** The lane's keys cannot meet those of an earlier one, which matters if records come late. */
  void rekeyed(Lane lane) {
    if (!lane.bySource || (parallel && plan.job().source().input().readsFiles())) {
      String id = lane.feed.id();
      warn(
          id,
          id
              + ": a column of its key or order-by got another kind of type, so a late record may have won over a newer one; load the records again, or run plumline sync");
    }
  }

  void checkLabels(Feed feed, Layouts layouts) {
    String id = feed.id();
    EnumOrder order = EnumOrder.of(plan, feed);
    if (layouts.of(feed.name()).values().stream()
        .anyMatch(was -> was.labels() != null && order.lostSince(was.labels()))) {
      warn(
          id,
          id
              + ": labels of an enum in order-by have moved, and its keys' earlier records are still ordered by the old places, so a late record may win; start without the savepoint to forget them");
    }
  }

  void doubt(String table, Origin one, Origin other) {
    if (doubts++ < MOST_DOUBTS_LOGGED) {
      LOG.warn("{}: a key change leaves the order of {} and {} in doubt", table, one, other);
    }
    warn(table, KeyChanges.warning(table, dialect));
  }

  private void warn(String table, String warning) {
    if (warned.add(warning)) {
      out.accept(Event.Tally.ofWarnings(Map.of(table, List.of(warning))));
    }
  }
}
