package dev.plumline.schema;

import dev.plumline.config.TableSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says which tables take the records of a source table. */
public final class Routing {
  /** Looks in the target for a table that is not among the known feeds, as {@link Locator} does. */
  public interface Finder<E extends Exception> {
    Optional<Destination> find(TableSpec entry, SourceTable source) throws E;
  }

  /** An entry, with the feeds that it is known to have, by id. */
  private record Rule(
      TableSpec entry, NameTemplate name, @Nullable Pattern from, Map<String, Feed> feeds) {}

  private final Plan plan;
  private final List<Rule> rules;
  private final boolean files;

  public Routing(Plan plan) {
    this.plan = plan;
    files = plan.job().source().input().readsFiles();
    rules =
        plan.job().tables().stream()
            .map(
                entry ->
                    new Rule(
                        entry, NameTemplate.of(entry.name()), from(entry), new LinkedHashMap<>()))
            .toList();
    plan.feeds().forEach(this::add);
  }

  private static @Nullable Pattern from(TableSpec entry) {
    return entry.from() == null ? null : Pattern.compile(entry.from());
  }

  public void add(Feed feed) {
    rule(feed.spec()).feeds().put(feed.id(), feed);
  }

  public void remove(Feed feed) {
    rule(feed.spec()).feeds().remove(feed.id());
  }

  private Rule rule(TableSpec entry) {
    return rules.get(plan.job().tables().indexOf(entry));
  }

  /** The known feed of a destination. */
  public Optional<Feed> feed(Destination destination) {
    Map<String, Feed> feeds = rule(destination.entry()).feeds();
    return destination.entry().template()
        ? Optional.ofNullable(feeds.get(destination.table().id()))
        : feeds.values().stream().findFirst();
  }

  /** The known feeds that take the records of a topic or file which name no table. */
  public List<Feed> planned(String topic) {
    return of(
            new SourceTable(topic, null, null, null),
            (entry, source) -> Optional.<Destination>empty())
        .stream()
        .flatMap(destination -> feed(destination).stream())
        .toList();
  }

  /** In the order of the entries. Those that are not reachable are among them. */
  public <E extends Exception> List<Destination> of(SourceTable source, Finder<E> finder) throws E {
    List<Destination> all = new ArrayList<>();
    for (Rule rule : rules) {
      Pattern from = rule.from();
      if (from == null || source.names(files).anyMatch(from.asMatchPredicate())) {
        all.addAll(of(rule, source, finder));
      }
    }
    List<Destination> apart = all.stream().filter(one -> !leavesToNamesake(one, all)).toList();
    return apart.stream().filter(one -> !leavesToEntry(one, apart)).toList();
  }

  private <E extends Exception> List<Destination> of(
      Rule rule, SourceTable source, Finder<E> finder) throws E {
    TableSpec entry = rule.entry();
    boolean toAll = fansOut(rule, source);
    Collection<Feed> known =
        toAll && source.table() == null ? rule.feeds().values() : takers(rule, source);
    if (known.isEmpty()
        && (entry.template()
            || (rule.feeds().isEmpty() && takes(rule, rule.name().table(), null, source)))) {
      // The record's own table may have no feed yet, or belong to another entry.
      Optional<Destination> found = finder.find(entry, source);
      if (!toAll || found.filter(Destination::exists).isPresent()) {
        return found.filter(this::isFree).stream().toList();
      }
      known = rule.feeds().values();
    }
    return known.stream().map(feed -> new Destination(entry, source, table(feed), true)).toList();
  }

  /**
   * Whether a wildcard gives a record without a table of its own to all its tables. One that
   * removes rows does not if its {@code from} would match a source table of one's name, since that
   * only limits the records.
   */
  private boolean fansOut(Rule rule, SourceTable source) {
    Pattern from = rule.from();
    if (!rule.entry().wildcard() || !rule.entry().evolve().isEmpty() || rule.feeds().isEmpty()) {
      return false;
    }
    if (from == null) {
      return plan.job().source().input().isQuery();
    }
    return source.table() == null
        || !rule.entry().mirrors()
        || rule.feeds().values().stream()
            .flatMap(feed -> source.sibling(table(feed).name()).names(files))
            .noneMatch(from.asMatchPredicate());
  }

  private List<Feed> takers(Rule rule, SourceTable source) {
    TableSpec entry = rule.entry();
    if (!entry.template()) {
      return only(rule, feed -> takes(rule, table(feed).name(), table(feed).schema(), source));
    }
    TableName wanted = plan.spelling(entry, source);
    List<Feed> exact = only(rule, feed -> wanted.equals(spelling(feed)));
    // A table that was made for one spelling is no other's.
    return !exact.isEmpty()
        ? exact
        : only(
            rule,
            feed ->
                !(entry.creates() && feed.source() != null)
                    && (entry.wildcard()
                        ? hasName(source, table(feed).name(), table(feed).schema())
                        : wanted.equalsIgnoreCase(spelling(feed))));
  }

  private static List<Feed> only(Rule rule, Predicate<Feed> wanted) {
    return rule.feeds().values().stream().filter(wanted).toList();
  }

  private TableName spelling(Feed feed) {
    return Objects.requireNonNullElseGet(feed.spelling(), () -> table(feed));
  }

  private static TableName table(Feed feed) {
    return feed.target().table().qualified();
  }

  /** Whether an entry with a plain name does. A query has no name by which to choose. */
  private boolean takes(Rule rule, String name, @Nullable String schema, SourceTable source) {
    return rule.from() != null
        || plan.takesAll()
        || plan.job().source().input().isQuery()
        || hasName(source, name, Objects.requireNonNullElse(schema, rule.name().schema()));
  }

  /** A topic may carry many tables, so its name counts only for a record that names none. */
  private boolean hasName(SourceTable source, String name, String schema) {
    String own = Objects.requireNonNullElse(source.table(), source.topic());
    boolean extensions = files && source.table() == null;
    int from =
        own.regionMatches(true, 0, schema + ".", 0, schema.length() + 1) ? schema.length() : -1;
    return isAt(own, 0, name, extensions) || (from >= 0 && isAt(own, from + 1, name, extensions));
  }

  private static boolean isAt(String text, int from, String name, boolean extensions) {
    int end = from + name.length();
    return text.regionMatches(true, from, name, 0, name.length())
        && (end == text.length() || (extensions && text.charAt(end) == '.'));
  }

  /** A table is fed by its own entry, or else by the first template that came to it. */
  private boolean isFree(Destination found) {
    String id = found.table().id();
    return !found.entry().template()
        || rules.stream()
            .filter(rule -> !rule.entry().equals(found.entry()))
            .noneMatch(
                rule ->
                    rule.feeds().containsKey(id)
                        || (!rule.entry().template()
                            && plan.spelling(rule.entry(), found.source()).equals(found.table())));
  }

  /**
   * Whether a wildcard's table leaves the record to a namesake under a wildcard of the same mode,
   * whose schema is called as the source's schema is, or else as its database is.
   */
  private boolean leavesToNamesake(Destination one, List<Destination> all) {
    TableSpec.Mode mode = wildcardMode(one);
    if (mode == null || one.entry().from() != null) {
      return false;
    }
    List<String> schemas =
        all.stream()
            .filter(other -> other.reachable() && wildcardMode(other) == mode)
            .map(other -> other.table().schema())
            .toList();
    String own = one.table().schema();
    SourceTable source = one.source();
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

  /**
   * The mode of the wildcard that covers a table, even one with an entry of its own. An entry that
   * names no schema is not taken to mean a source's.
   */
  private TableSpec.@Nullable Mode wildcardMode(Destination one) {
    boolean qualified = !rule(one.entry()).name().schema().isEmpty();
    return Stream.concat(Stream.of(rule(one.entry())), rules.stream())
        .filter(rule -> rule.from() == null && rule.name().table().equals("{table}"))
        .filter(rule -> qualified || rule.entry().wildcard())
        .filter(rule -> rule.name().covers(one.table().id()))
        .map(rule -> rule.entry().mode())
        .findFirst()
        .orElse(null);
  }

  /**
   * Whether a template leaves the record to an entry of the same mode with a plain name. A table
   * that a wildcard has is an entry's equal.
   */
  private static boolean leavesToEntry(Destination one, List<Destination> all) {
    return one.entry().template()
        && !(one.entry().wildcard() && one.exists())
        && all.stream()
            .map(Destination::entry)
            .anyMatch(entry -> !entry.template() && entry.mode() == one.entry().mode());
  }
}
