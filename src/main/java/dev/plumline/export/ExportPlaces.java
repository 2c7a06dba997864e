package dev.plumline.export;

import dev.plumline.config.SetupException;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Sees to it that no two tables mix their files. */
public final class ExportPlaces {
  private final Plan plan;
  private final Map<List<String>, String> tablesByPlace = new HashMap<>();

  /** Gives their places to those of the plan's feeds that can have them. */
  public ExportPlaces(Plan plan) {
    this.plan = plan;
    plan.feeds().forEach(this::tryClaim);
  }

  /** Says whether a {@link #claim} succeeds. */
  public boolean tryClaim(Feed feed) {
    try {
      claim(feed);
      return true;
    } catch (SetupException e) {
      return false;
    }
  }

  /** Throws {@link SetupException} if the export does not fit its table, or has another's place. */
  public void claim(Feed feed) {
    if (feed.spec().export() == null) {
      return;
    }
    ExportLayout layout = ExportLayout.of(plan, feed);
    List<String> place = List.of(layout.store().root(), layout.spec().prefix());
    String other = feed.awaitsSource() ? null : tablesByPlace.putIfAbsent(place, feed.name());
    if (other != null && !other.equals(feed.name())) {
      throw new SetupException(
          "%s and %s would mix their files in %s; put {schema} and {table} in export.path, or give each table an entry with its own export.path or export.prefix"
              .formatted(other, feed.name(), layout.store().root()));
    }
  }
}
