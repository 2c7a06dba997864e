package dev.plumline.decode;

import dev.plumline.change.Event.SourceTally;
import dev.plumline.message.Envelope;
import dev.plumline.schema.Destination;
import dev.plumline.schema.SourceTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tables that take a record, once for each source of records and again when tables have
 * come or gone. It notes which source tables each table takes, and those that none takes.
 */
final class Router {
  private static final int MOST_REMEMBERED = 20_000;

  /** The tables of one source table. */
  record Route(SourceTable source, List<FollowedTable> tables) {
    private boolean isOf(String topic, @Nullable Envelope envelope) {
      return source.topic().equals(topic)
          && (envelope == null
              ? source.table() == null
              : Objects.equals(source.table(), envelope.table())
                  && Objects.equals(source.schema(), envelope.schema())
                  && Objects.equals(source.database(), envelope.database()));
    }
  }

  private final FollowedTables tables;
  private final boolean templates;
  private final Map<SourceTable, Route> routes = new HashMap<>();
  private @Nullable Route last;
  private long lookedIn = -1;

  /** By table: the source tables that have been noted. */
  private final Map<String, Set<String>> taken = new HashMap<>();

  private final List<SourceTally> newlyTaken = new ArrayList<>();
  private final Map<String, long[]> untaken = new LinkedHashMap<>();

  /** Only with {@code templates} can a table's coming or going change a route. */
  Router(FollowedTables tables, boolean templates) {
    this.tables = tables;
    this.templates = templates;
  }

  /** Where one record goes. Without an envelope, the topic decides. */
  Route route(String topic, @Nullable Envelope envelope) {
    if (templates && lookedIn != tables.interval()) {
      lookedIn = tables.interval();
      if (tables.shapes.tablesChanged()) {
        routes.clear();
        last = null;
      }
    }
    Route route = last;
    if (route == null || !route.isOf(topic, envelope)) {
      route =
          find(
              envelope == null
                  ? new SourceTable(topic, null, null, null)
                  : new SourceTable(
                      topic, envelope.database(), envelope.schema(), envelope.table()));
      last = route;
    }
    return route;
  }

  /** What has been noted since the last call. */
  List<SourceTally> takeSources() {
    List<SourceTally> sources = new ArrayList<>(newlyTaken);
    untaken.forEach((name, records) -> sources.add(new SourceTally(name, null, false, records[0])));
    newlyTaken.clear();
    untaken.clear();
    return sources;
  }

  void countUntaken(Route route) {
    String name = route.source().shown();
    if (untaken.size() < SourceTally.MOST_UNTAKEN || untaken.containsKey(name)) {
      untaken.computeIfAbsent(name, unused -> new long[1])[0]++;
    }
  }

  private Route find(SourceTable source) {
    Route route = routes.get(source);
    if (route != null) {
      return route;
    }
    List<FollowedTable> takers = new ArrayList<>();
    for (Destination destination : tables.destinations(source)) {
      if (destination.reachable()) {
        FollowedTable table = tables.at(destination);
        table.hearFrom(source);
        takers.add(table);
        noteTaken(destination);
      }
    }
    route = new Route(source, takers);
    if (routes.size() == MOST_REMEMBERED) {
      routes.clear();
    }
    // No real name is long, and a record's may be as long as the record.
    if (source.toString().length() < 1024) {
      routes.put(source, route);
    }
    return route;
  }

  private void noteTaken(Destination destination) {
    SourceTable source = destination.source();
    if (source.table() != null && (taken.size() < MOST_REMEMBERED || destination.exists())) {
      String id = destination.table().id();
      Set<String> known = taken.computeIfAbsent(id, unused -> new HashSet<>());
      if (known.size() < SourceTally.MOST_TAKEN && known.add(source.shown())) {
        boolean byName = destination.entry().from() == null && destination.isByName();
        newlyTaken.add(new SourceTally(source.shown(), id, byName, 0));
      }
    }
  }
}
