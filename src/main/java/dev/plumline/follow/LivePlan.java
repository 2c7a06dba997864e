package dev.plumline.follow;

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

/** The plan as the committer keeps it up to date, a table at a time. */
public final class LivePlan {
  private final Map<String, Feed> feeds = new LinkedHashMap<>();
  private final Map<String, String> lost = new HashMap<>();
  private Plan plan;

  public LivePlan(Plan plan) {
    this.plan = plan;
    plan.feeds().forEach(feed -> feeds.put(feed.id(), feed));
  }

  /** It is another object after each change. */
  public Plan now() {
    return plan;
  }

  /** Empty if the job lacks the table, or can no longer load it. */
  public Optional<Feed> feed(String id) {
    return lost.containsKey(id) ? Optional.empty() : Optional.ofNullable(feeds.get(id));
  }

  /** Without the tables that have no {@link #feed}. */
  public Plan loadable() {
    return lost.isEmpty()
        ? plan
        : plan.with(plan.feeds().stream().filter(feed -> !lost.containsKey(feed.id())).toList());
  }

  /** Why a table has no {@link #feed}. */
  public String whyLost(String id) {
    return lost.getOrDefault(id, "the table is gone");
  }

  /** Adds the tables that the job's decoders have found. */
  public void addFound(Session session) throws SQLException {
    plan = Planner.withFound(plan, session);
    plan.feeds().forEach(feed -> feeds.put(feed.id(), feed));
  }

  /** Reads again those of these tables that have changed, and says whether any has. */
  public boolean refresh(Session session, Collection<String> ids) throws SQLException {
    if (!ids.stream().allMatch(id -> feeds.containsKey(id) && !feeds.get(id).awaitsSource())) {
      addFound(session);
    }
    Catalog catalog = new Catalog(session, plan.server());
    List<Table> known =
        ids.stream().filter(feeds::containsKey).map(id -> feeds.get(id).target().table()).toList();
    Map<String, String> lostBefore = new HashMap<>(lost);
    lost.keySet().removeAll(ids);
    boolean anyRead = false;
    for (Table was : catalog.changed(known)) {
      anyRead |= reread(feeds.get(was.id()), catalog.table(was.qualified()));
    }
    if (anyRead) {
      plan = plan.with(feeds.values());
    }
    return anyRead || !lost.equals(lostBefore);
  }

  private boolean reread(Feed feed, Optional<Table> table) {
    try {
      table.ifPresent(now -> feeds.put(feed.id(), feed.over(now)));
    } catch (SetupException e) {
      lost.put(feed.id(), String.valueOf(e.getMessage()));
      return false;
    }
    if (table.isEmpty() && !feed.spec().requiresTable()) {
      lost.put(feed.id(), whyLost(feed.id()));
    }
    return table.isPresent();
  }
}
