package dev.plumline.verify;

import static java.util.stream.Collectors.toSet;

import dev.plumline.change.Positions;
import dev.plumline.config.JobSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Session;
import dev.plumline.ledger.PositionLog;
import dev.plumline.schema.Catalog;
import dev.plumline.schema.Destination;
import dev.plumline.schema.FoundTables;
import dev.plumline.schema.Locator;
import dev.plumline.schema.NameTemplate;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Routing;
import dev.plumline.schema.SourceTable;
import dev.plumline.schema.Table;
import dev.plumline.schema.TableName;
import dev.plumline.upstream.SourceDatabase;
import dev.plumline.upstream.Upstream;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Says which tables of upstream each of the job's tables comes from, by the job's own routing. */
final class Pairings {
  /** A table of upstream, as its catalog names it and as its records do. */
  record Origin(SourceTable table, SourceTable records) {}

  /** A table of the job, and for each of its entries the tables of upstream that it takes. */
  record Pairing(TableName table, Map<TableSpec, List<Origin>> entries) {
    List<String> sourceNames() {
      return entries.values().stream()
          .flatMap(List::stream)
          .map(origin -> origin.table().name())
          .distinct()
          .toList();
    }
  }

  private final Plan plan;
  private final JobSpec job;
  private final Session session;
  private final Locator locator;
  private final Upstream upstream;
  private final List<SourceTable> tables;
  private final StreamNames names;
  private final List<FoundTables.Found> found;
  private final Map<TableName, Pairing> pairings = new LinkedHashMap<>();

  /**
   * The plan has no feeds, since a table that is missing or does not fit must not stop the rest.
   */
  Pairings(Plan plan, Session session, Upstream upstream) throws SQLException {
    this.upstream = upstream;
    this.plan = plan;
    this.session = session;
    job = plan.job();
    locator = new Locator(plan, session);
    found = new FoundTables(plan).all(session);
    List<SourceTable> near = upstream.tables();
    List<SourceTable> far = upstream.tablesElsewhere();
    names =
        new StreamNames(
            job,
            Stream.concat(near.stream(), far.stream()).toList(),
            found.stream().map(FoundTables.Found::source).toList(),
            topicsRead());
    tables = names.among(Stream.concat(near.stream(), far.stream().filter(names::names)).toList());
  }

  private Set<String> topicsRead() throws SQLException {
    return new PositionLog(job)
        .read(session).stream()
            .flatMap(commit -> Stream.ofNullable(commit.positions()))
            .flatMap(positions -> positions.partitions().values().stream())
            .map(Positions.Partition::topic)
            .collect(toSet());
  }

  /** All the job's tables: those that the target has, and those that it should have. */
  List<Pairing> all() throws SQLException {
    Routing routing = new Routing(plan);
    for (SourceTable table : tables) {
      for (SourceTable records : names.of(table)) {
        List<Destination> taken =
            routing.of(records, locator::find).stream().filter(Pairings::isMeant).toList();
        taken.forEach(one -> origins(one.table(), one.entry()).add(new Origin(table, records)));
        if (!taken.isEmpty()) {
          break;
        }
      }
    }
    addUnfed();
    boolean same = isTarget(upstream.database());
    Predicate<SourceTable> own =
        table ->
            same
                && pairings.containsKey(
                    new TableName(String.valueOf(table.schema()), String.valueOf(table.table())));
    for (Pairing pairing : pairings.values()) {
      pairing
          .entries()
          .replaceAll(
              (entry, origins) ->
                  choose(
                      entry,
                      pairing.table(),
                      origins.stream().filter(origin -> !own.test(origin.table())).toList(),
                      tables.stream().filter(own.negate()).toList()));
    }
    return List.copyOf(pairings.values());
  }

  /**
   * Whether upstream is the target's own database, whose tables are then no sources of themselves.
   */
  private boolean isTarget(SourceDatabase upstream) throws SQLException {
    if (upstream.engine() != SourceDatabase.Engine.POSTGRESQL) {
      return false;
    }
    String identity =
        "SELECT current_database() || extract(epoch FROM pg_postmaster_start_time())::numeric(20, 3)";
    try (Connection connection = upstream.connect();
        Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(identity)) {
      return result.next()
          && result.getString(1).equals(session.one(identity, row -> row.getString(1)));
    }
  }

  /** A wildcard that makes no table and names no source is for the tables that its schema has. */
  private static boolean isMeant(Destination destination) {
    TableSpec entry = destination.entry();
    boolean unnamed = destination.source().topic().isEmpty() && entry.name().contains("{topic}");
    return !unnamed && (destination.reachable() || !entry.wildcard() || entry.from() != null);
  }

  private List<Origin> origins(TableName table, TableSpec entry) {
    return pairing(table).entries().computeIfAbsent(entry, unused -> new ArrayList<>());
  }

  private Pairing pairing(TableName table) {
    return pairings.computeIfAbsent(table, unused -> new Pairing(table, new LinkedHashMap<>()));
  }

  /** Adds the tables and entries that nothing of upstream goes to, so that they are named. */
  private void addUnfed() throws SQLException {
    for (TableSpec entry : job.tables()) {
      if (!entry.template()) {
        origins(
            locator.find(entry, new SourceTable("", null, null, null)).orElseThrow().table(),
            entry);
      }
    }
    Catalog catalog = new Catalog(session, plan.server());
    for (TableSpec entry : job.tables()) {
      if (entry.wildcard()) {
        catalog.tablesOf(NameTemplate.of(entry.name()).schema()).stream()
            .map(Table::qualified)
            .filter(table -> !pairings.containsKey(table))
            .forEach(table -> origins(table, entry));
      }
    }
    found.forEach(each -> pairing(each.table()));
  }

  /**
   * Routing cannot tell for an entry that takes every record, since the stream has only some of
   * upstream's tables, nor for one whose {@code from} names files or plain topics. The table's own
   * name then does.
   */
  private List<Origin> choose(
      TableSpec entry, TableName table, List<Origin> routed, List<SourceTable> all) {
    boolean takesAny = entry.from() == null && (plan.takesAll() || job.source().input().isQuery());
    boolean unknown = routed.isEmpty() && !names.changeRecords();
    if (entry.template() || !(takesAny || unknown)) {
      return routed;
    }
    List<Origin> named =
        all.stream()
            .filter(each -> table.name().equalsIgnoreCase(each.table()))
            .map(each -> new Origin(each, names.of(each).get(0)))
            .toList();
    List<Origin> inSchema =
        named.stream()
            .filter(
                each ->
                    StreamNames.qualified(each.table())
                        .equalsIgnoreCase(table.schema() + "." + table.name()))
            .toList();
    boolean listed = routed.stream().allMatch(each -> names.has(each.records().topic()));
    if (!routed.isEmpty() && (listed || routed.size() == 1)) {
      return routed;
    }
    return inSchema.isEmpty() ? named : inSchema;
  }
}
