package dev.plumline.verify;

import dev.plumline.config.JobSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Session;
import dev.plumline.decode.Formats;
import dev.plumline.format.SourceFormat.Trait;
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
import dev.plumline.source.kafka.KafkaInput;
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
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Says which tables of upstream each of the job's tables comes from, by the job's own routing. That
 * goes by records, so each table is given the topic and the names that its records would have.
 */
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
  private final boolean cdc;
  private final List<String> topics;
  private final List<FoundTables.Found> found;
  private final Map<TableName, Pairing> pairings = new LinkedHashMap<>();

  /**
   * The plan has no feeds, since a table that is missing or does not fit must not stop the rest.
   */
  Pairings(Plan plan, Session session) throws SQLException {
    this.plan = plan;
    this.session = session;
    job = plan.job();
    locator = new Locator(plan, session);
    cdc = Formats.of(job.source()).has(Trait.CDC);
    topics = job.source().input() instanceof KafkaInput kafka ? kafka.topics() : List.of();
    found = new FoundTables(plan).all(session);
  }

  /** All the job's tables: those that the target has, and those that it should have. */
  List<Pairing> with(Upstream upstream) throws SQLException {
    Routing routing = new Routing(plan);
    List<SourceTable> tables =
        inStream(
            Stream.concat(
                    upstream.tables().stream(),
                    upstream.tablesElsewhere().stream().filter(this::isNamed))
                .toList());
    for (SourceTable table : tables) {
      for (SourceTable records : guises(table)) {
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

  /**
   * Whether the job names a table with its database. The rows of such a shard are no extra ones.
   */
  private boolean isNamed(SourceTable table) {
    return topics.stream().anyMatch(topic -> isTopicOf(topic, table, true))
        || found.stream().anyMatch(each -> qualified(each.source()).equals(qualified(table)))
        || job.tables().stream()
            .flatMap(entry -> Stream.ofNullable(entry.from()))
            .anyMatch(
                from ->
                    qualified(table).matches(from) && !String.valueOf(table.table()).matches(from));
  }

  /** Where each topic is one table's, the others are not in the stream. */
  private List<SourceTable> inStream(List<SourceTable> tables) {
    boolean known =
        !topics.isEmpty()
            && topics.stream()
                .allMatch(
                    topic -> tables.stream().anyMatch(table -> isTopicOf(topic, table, true)));
    return known
        ? tables.stream()
            .filter(table -> topics.stream().anyMatch(topic -> isTopicOf(topic, table, true)))
            .toList()
        : tables;
  }

  /** Connectors end a topic with its table's schema and name. */
  private static boolean isTopicOf(String topic, SourceTable table, boolean qualified) {
    return ("." + topic).endsWith("." + qualified(table))
        || (!qualified && topic.equalsIgnoreCase(table.table()));
  }

  private static String qualified(SourceTable table) {
    return (table.schema() == null ? table.database() : table.schema()) + "." + table.table();
  }

  /** What the table's records may say of themselves, the likeliest first. */
  private List<SourceTable> guises(SourceTable table) {
    Optional<SourceTable> seen =
        found.stream()
            .map(FoundTables.Found::source)
            .filter(
                source ->
                    source.table() == null
                        ? isTopicOf(source.topic(), table, false)
                        : qualified(source).equals(qualified(table)))
            .findFirst();
    Optional<String> topic =
        topics.stream().filter(each -> isTopicOf(each, table, false)).findFirst();
    Stream<SourceTable> guessed =
        cdc
            ? Stream.of(
                new SourceTable(topic.orElse(""), table.database(), table.schema(), table.table()))
            : Stream.concat(topic.stream(), Stream.of(table.table(), qualified(table)))
                .map(name -> new SourceTable(name, null, null, null));
    return Stream.concat(seen.stream(), guessed).toList();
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
    boolean unknown = routed.isEmpty() && !cdc;
    if (entry.template() || !(takesAny || unknown)) {
      return routed;
    }
    List<Origin> named =
        all.stream()
            .filter(each -> table.name().equalsIgnoreCase(each.table()))
            .map(each -> new Origin(each, guises(each).get(0)))
            .toList();
    List<Origin> inSchema =
        named.stream()
            .filter(
                each ->
                    qualified(each.table()).equalsIgnoreCase(table.schema() + "." + table.name()))
            .toList();
    boolean listed =
        !topics.isEmpty()
            && routed.stream().allMatch(each -> topics.contains(each.records().topic()));
    if (!routed.isEmpty() && (listed || routed.size() == 1)) {
      return routed;
    }
    return inSchema.isEmpty() ? named : inSchema;
  }
}
