package dev.plumline.decode;

import dev.plumline.change.Event.SourceTally;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.message.Envelope;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import dev.plumline.schema.SourceTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tables that take a record, once for each source of records. It notes the source tables
 * that none takes, and those that one takes by name alone.
 */
final class Router {
  private static final int MOST_REMEMBERED = 20_000;

  private record Route(SourceTable source, String shown, int[] tables) {
    boolean isOf(String topic, Envelope envelope) {
      return Objects.equals(source.table(), envelope.table())
          && Objects.equals(source.schema(), envelope.schema())
          && Objects.equals(source.database(), envelope.database())
          && source.topic().equals(topic);
    }
  }

  private final List<Feed> feeds;
  private final List<Predicate<SourceTable>> rules;
  private final Map<String, TableSpec.Mode> wildcards = new HashMap<>();
  private final boolean files;
  private final boolean query;
  private final boolean cdc;
  private final boolean takesAll;
  private final int[] onlyTable = {0};
  private final Map<SourceTable, Route> routes = new HashMap<>();
  private @Nullable Route last;

  /** By table: the source tables that it has taken by name. */
  private final Map<Integer, Set<String>> namesakes = new HashMap<>();

  private final List<SourceTally> newNamesakes = new ArrayList<>();
  private final Map<String, long[]> untaken = new LinkedHashMap<>();

  Router(Plan plan) {
    feeds = plan.feeds();
    files = plan.job().source().input().readsFiles();
    query = plan.job().source().input().isQuery();
    cdc = Formats.of(plan.job().source()).has(Trait.CDC);
    takesAll = feeds.size() == 1 && feeds.get(0).takesAll();
    rules = feeds.stream().map(this::rule).toList();
    plan.job().tables().stream()
        .filter(entry -> entry.wildcard() && entry.from() == null)
        .forEach(entry -> wildcards.putIfAbsent(Planner.schemaOf(entry), entry.mode()));
  }

  /** The numbers of the tables that take one record. Without an envelope, the topic decides. */
  int[] route(String topic, @Nullable Envelope envelope) {
    if (takesAll && (envelope == null || envelope.table() == null)) {
      return onlyTable;
    }
    Route route = last;
    if (envelope == null) {
      route = find(new SourceTable(topic, null, null, null));
    } else if (route == null || !route.isOf(topic, envelope)) {
      route =
          find(new SourceTable(topic, envelope.database(), envelope.schema(), envelope.table()));
      last = route;
    }
    // A CDC record without an envelope is unreadable, and is rejected, not skipped.
    if (route.tables().length == 0 && (envelope != null || !cdc)) {
      countUntaken(route.shown());
    }
    return route.tables();
  }

  /** What has been noted since the last call. */
  List<SourceTally> takeSources() {
    List<SourceTally> sources = new ArrayList<>(newNamesakes);
    untaken.forEach((name, records) -> sources.add(new SourceTally(name, null, records[0])));
    newNamesakes.clear();
    untaken.clear();
    return sources;
  }

  private void countUntaken(String name) {
    if (untaken.size() < SourceTally.MOST_UNTAKEN || untaken.containsKey(name)) {
      untaken.computeIfAbsent(name, unused -> new long[1])[0]++;
    }
  }

  private Route find(SourceTable source) {
    Route route = routes.get(source);
    if (route != null) {
      return route;
    }
    List<Integer> matching =
        IntStream.range(0, rules.size()).filter(i -> rules.get(i).test(source)).boxed().toList();
    int[] tables =
        matching.stream()
            .filter(number -> !yields(feeds.get(number), matching, source))
            .mapToInt(Integer::intValue)
            .toArray();
    route = new Route(source, source.shown(), tables);
    noteNamesakes(route);
    if (routes.size() == MOST_REMEMBERED) {
      routes.clear();
    }
    // No real name is long, and a record's may be as long as the record.
    if (source.toString().length() < 1024) {
      routes.put(source, route);
    }
    return route;
  }

  /**
   * Whether a wildcard's table leaves the record to a namesake under a wildcard of the same mode,
   * whose schema is called as the source's schema is, or else as its database is.
   */
  private boolean yields(Feed feed, List<Integer> matching, SourceTable source) {
    TableSpec.Mode mode = wildcardMode(feed);
    if (mode == null || feed.spec().from() != null) {
      return false;
    }
    List<String> schemas =
        matching.stream()
            .map(feeds::get)
            .filter(other -> wildcardMode(other) == mode)
            .map(other -> other.target().table().schema())
            .toList();
    String own = feed.target().table().schema();
    for (String name :
        Stream.of(source.schema(), source.database()).filter(Objects::nonNull).toList()) {
      if (schemas.contains(name)) {
        return !own.equals(name);
      }
      if (schemas.stream().anyMatch(name::equalsIgnoreCase)) {
        return !own.equalsIgnoreCase(name);
      }
    }
    return false;
  }

  /** The mode of the wildcard that covers a table, even one with an entry of its own. */
  private TableSpec.@Nullable Mode wildcardMode(Feed feed) {
    return wildcards.get(feed.target().table().schema());
  }

  private void noteNamesakes(Route route) {
    for (int number : route.tables()) {
      Feed feed = feeds.get(number);
      if (route.source().table() != null
          && feed.spec().from() == null
          && hasName(route.source(), feed.target().table().name())) {
        Set<String> known = namesakes.computeIfAbsent(number, unused -> new HashSet<>());
        if (known.size() < SourceTally.MOST_NAMESAKES && known.add(route.shown())) {
          newNamesakes.add(new SourceTally(route.shown(), feed.id(), 0));
        }
      }
    }
  }

  private Predicate<SourceTable> rule(Feed feed) {
    String from = feed.spec().from();
    if (from == null) {
      String schema = feed.target().table().schema();
      String name = feed.target().table().name();
      // A query has no name by which to choose among tables.
      return source ->
          feed.takesAll() || query || hasName(source, name) || hasName(source, schema + "." + name);
    }
    try {
      Predicate<String> pattern = Pattern.compile(from).asMatchPredicate();
      return source -> names(source).anyMatch(pattern);
    } catch (PatternSyntaxException e) {
      throw new SetupException(
          "%s: from: %s is not a regular expression (%s); for any text write .*"
              .formatted(feed.id(), from, e.getDescription()),
          e);
    }
  }

  private Stream<String> names(SourceTable source) {
    String table = source.table();
    if (table == null) {
      return Stream.of(source.topic());
    }
    return Stream.of(
            table,
            source.database() == null ? null : source.database() + "." + table,
            source.schema() == null ? null : source.schema() + "." + table,
            source.name(),
            files ? null : source.topic())
        .filter(Objects::nonNull);
  }

  /** A topic may carry many tables, so its name counts only for a record that names none. */
  private boolean hasName(SourceTable source, String name) {
    if (source.table() != null) {
      return name.equalsIgnoreCase(source.table());
    }
    String topic = source.topic();
    return name.equalsIgnoreCase(topic)
        || (files && topic.regionMatches(true, 0, name + ".", 0, name.length() + 1));
  }
}
