package dev.plumline.schema;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.plumline.config.JobSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Server;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import dev.plumline.value.ParseOptions;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A job joined to its target, as that was at one time. A feed's number is its place in {@code
 * feeds}, where parents come before their children. Numbers hold for one run only; what is stored
 * goes by name.
 *
 * @param defaultSchema where a table goes whose name has no schema
 */
public record Plan(JobSpec job, Server server, String defaultSchema, List<Feed> feeds)
    implements Serializable {
  public boolean bounded() {
    return job.source().input().bounded();
  }

  /** In the order of their feeds. */
  public List<Target> targets() {
    return feeds.stream().map(Feed::target).toList();
  }

  /** The first target of each table, for what does not depend on an entry. */
  public List<Target> tables() {
    Set<String> ids = new HashSet<>();
    return targets().stream().filter(target -> ids.add(target.id())).toList();
  }

  /** Whether every record goes to one table, as it does to a job's only one if it has no from. */
  public boolean takesAll() {
    TableSpec first = job.tables().get(0);
    return job.tables().size() == 1 && first.from() == null && !first.template();
  }

  /** Whether a record that is read twice may show twice. */
  public boolean accumulates() {
    return feeds.stream().anyMatch(Feed::accumulates)
        || job.tables().stream()
            .anyMatch(entry -> entry.mode() != TableSpec.Mode.MERGE || entry.export() != null);
  }

  /** Whether the job has a feed of this name, or would take it up once a record came for it. */
  public boolean covers(String name) {
    return feeds.stream().anyMatch(feed -> feed.name().equals(name)) || mayFind(name);
  }

  /** Whether a record could lead the job to a feed of this name. */
  public boolean mayFind(String name) {
    String id = TableSpec.Share.tableOf(name);
    return job.tables().stream()
        .filter(entry -> name.equals(id + entry.share().suffix()))
        .filter(entry -> entry.template() || feeds.stream().noneMatch(f -> f.spec().equals(entry)))
        .anyMatch(entry -> NameTemplate.of(entry.name()).covers(id));
  }

  /** Whether a merged table of the entry is kept as a multiset, if it has no key from anywhere. */
  public boolean mayLackKey(TableSpec entry) {
    return entry.template() && job.source().cdc();
  }

  /** Whether a table that has no key of its own can leave that to its first record. */
  public boolean leavesKeyToRecords(TableSpec entry) {
    return job.upstream() != null || job.source().namesKeys() || mayLackKey(entry);
  }

  /** The name that an entry has for a source table, in the source's spelling. */
  public TableName spelling(TableSpec entry, SourceTable source) {
    boolean files = job.source().input().readsFiles();
    return NameTemplate.of(entry.name()).fill(source, defaultSchema, files);
  }

  /** The feed as that of the source table which led to it. */
  public Feed foundBy(Feed feed, SourceTable source) {
    TableName spelling = spelling(feed.spec(), source);
    return new Feed(feed.spec(), feed.target(), feed.fields(), source, spelling, feed.revision());
  }

  /**
   * The same job with other feeds. One that marks or clears follows those that may make its rows.
   */
  public Plan with(Collection<Feed> others) {
    Map<String, List<Feed>> byId =
        others.stream().collect(groupingBy(Feed::id, LinkedHashMap::new, toList()));
    List<Feed> ordered = new ArrayList<>();
    Set<String> visited = new HashSet<>();
    byId.keySet().forEach(id -> addParentsFirst(id, byId, visited, ordered));
    return new Plan(job, server, defaultSchema, List.copyOf(ordered));
  }

  private static void addParentsFirst(
      String id, Map<String, List<Feed>> feeds, Set<String> visited, List<Feed> ordered) {
    List<Feed> own = feeds.get(id);
    if (own != null && visited.add(id)) {
      for (String parent : own.get(0).target().table().parents()) {
        addParentsFirst(parent, feeds, visited, ordered);
      }
      own.stream()
          .sorted(Comparator.comparing(feed -> feed.spec().onDelete().soft()))
          .forEach(ordered::add);
    }
  }

  /** A converter for the values of a column as a feed's records write them. */
  public Converter converter(Feed feed, Column column) {
    String own = feed.spec().dateFormats().get(column.name());
    return converter(column.type(), own == null ? job.source().dateFormats() : List.of(own));
  }

  /** The converter of a column's stored values, which no feed's settings change. */
  public Converter converter(Column column) {
    return converter(column.type(), List.of());
  }

  /** The same for a type that no column has yet. */
  public Converter converter(ColumnType type, List<String> dateFormats) {
    ZoneId zone = job.source().timeZone();
    boolean comma = job.source().csv().decimalComma();
    var options = new ParseOptions(zone, dateFormats, comma, server.encoding(), server.version());
    return Converters.of(type, options);
  }
}
