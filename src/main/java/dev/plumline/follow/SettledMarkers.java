package dev.plumline.follow;

import static java.util.stream.Collectors.toSet;

import dev.plumline.change.Event;
import dev.plumline.config.SetupException;
import dev.plumline.db.Database;
import dev.plumline.db.Session;
import dev.plumline.ledger.Markers;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads what {@code retry} has loaded, for the job's state. A marker stays in the work schema until
 * a commit says that the fold has heard of it, so a look that fails loses nothing.
 */
final class SettledMarkers {
  private static final Logger LOG = LoggerFactory.getLogger(SettledMarkers.class);

  private final Plan plan;
  private final Database database;
  private final TargetShapes shapes;
  private Set<Long> told = Set.of();

  SettledMarkers(Plan plan, Database database, TargetShapes shapes) {
    this.plan = plan;
    this.database = database;
    this.shapes = shapes;
  }

  List<Event> take() {
    try {
      return database.once(this::read);
    } catch (SQLException | SetupException e) {
      LOG.debug("What retry has loaded is read at the next checkpoint", e);
      return List.of();
    }
  }

  private List<Event> read(Session session) throws SQLException {
    List<Event.Settled> all = new Markers(new WorkSchema(plan.job())).settled(session);
    List<Event.Settled> fresh = all.stream().filter(one -> !told.contains(one.marker())).toList();
    Set<String> written =
        fresh.stream()
            .filter(one -> one.loaded() != null)
            .map(one -> one.row().feed())
            .collect(toSet());
    List<Event> news = written.isEmpty() ? new ArrayList<>() : shapes(session, written);
    news.addAll(fresh);
    told = all.stream().map(Event.Settled::marker).collect(toSet());
    return news;
  }

  /** A reject often loads because its table has changed, which no decoder need have seen. */
  private List<Event> shapes(Session session, Set<String> names) throws SQLException {
    List<Event> changed = new ArrayList<>();
    for (Feed feed : Planner.withFound(plan, session).feeds()) {
      try {
        if (names.contains(feed.name())) {
          boolean planned = plan.feeds().stream().anyMatch(one -> one.name().equals(feed.name()));
          (planned ? shapes.current(feed) : shapes.readAgain(feed))
              .filter(now -> now.revision() > 0)
              .ifPresent(now -> changed.add(new Event.Reshaped(-1, now)));
        }
      } catch (BadRecordException e) {
        LOG.warn("{} cannot be followed: {}", feed.id(), e.reason());
      }
    }
    return changed;
  }
}
