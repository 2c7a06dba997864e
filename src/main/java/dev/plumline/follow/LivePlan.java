package dev.plumline.follow;

import static java.util.stream.Collectors.groupingBy;

import dev.plumline.config.SetupException;
import dev.plumline.db.Session;
import dev.plumline.schema.Catalog;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import dev.plumline.schema.Table;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The plan as the committer keeps it up to date, a table at a time. */
public final class LivePlan {
  private final Map<String, Feed> feeds = new LinkedHashMap<>();
  private final Map<String, String> lost = new HashMap<>();
  private Plan plan;

  public LivePlan(Plan plan) {
    this.plan = plan;
    plan.feeds().forEach(feed -> feeds.put(feed.name(), feed));
  }

  /** It is another object after each change. */
  public Plan now() {
    return plan;
  }

  /** Empty if the job lacks the table, or can no longer load it. */
  public Optional<Feed> feed(String name) {
    return lost.containsKey(name) ? Optional.empty() : Optional.ofNullable(feeds.get(name));
  }

  /** Without the tables that have no {@link #feed}. */
  public Plan loadable() {
    return lost.isEmpty()
        ? plan
        : plan.with(plan.feeds().stream().filter(feed -> !lost.containsKey(feed.name())).toList());
  }

  /** Why a table has no {@link #feed}. */
  public String whyLost(String name) {
    return lost.getOrDefault(name, "the table is gone");
  }

  /** Adds the tables that the job's decoders have found. */
  public void addFound(Session session) throws SQLException {
    plan = Planner.withFound(plan, session);
    plan.feeds().forEach(feed -> feeds.put(feed.name(), feed));
  }

  /** Reads again those of these tables that have changed, and says whether any has. */
  public boolean refresh(Session session, Collection<String> ids) throws SQLException {
    Map<String, List<Feed>> known = feedsOf(ids);
    if (!known.keySet().containsAll(ids)
        || known.values().stream().anyMatch(LivePlan::awaitRecords)) {
      addFound(session);
      known = feedsOf(ids);
    }
    Catalog catalog = new Catalog(session, plan.server());
    List<Feed> asked = known.values().stream().flatMap(List::stream).toList();
    Map<String, String> lostBefore = new HashMap<>(lost);
    asked.forEach(feed -> lost.remove(feed.name()));
    boolean anyRead = false;
    for (Table was :
        catalog.changed(asked.stream().map(feed -> feed.target().table()).distinct().toList())) {
      Optional<Table> now = catalog.table(was.qualified());
      for (Feed feed : known.getOrDefault(was.id(), List.of())) {
        anyRead |= reread(feed, now);
      }
    }
    if (anyRead) {
      plan = plan.with(feeds.values());
    }
    return anyRead || !lost.equals(lostBefore);
  }

  /** Whether a record may have completed one table's feeds. */
  private static boolean awaitRecords(List<Feed> own) {
    return own.size() <= own.get(0).spec().share().others().size()
        || own.stream().anyMatch(Feed::awaitsSource);
  }

  private Map<String, List<Feed>> feedsOf(Collection<String> ids) {
    Set<String> wanted = Set.copyOf(ids);
    return feeds.values().stream()
        .filter(feed -> wanted.contains(feed.id()))
        .collect(groupingBy(Feed::id));
  }

  private boolean reread(Feed feed, Optional<Table> table) {
    try {
      table.ifPresent(now -> feeds.put(feed.name(), feed.over(now)));
    } catch (SetupException e) {
      lost.put(feed.name(), String.valueOf(e.getMessage()));
      return false;
    }
    if (table.isEmpty() && !feed.spec().requiresTable()) {
      lost.put(feed.name(), whyLost(feed.name()));
    }
    return table.isPresent();
  }
}
