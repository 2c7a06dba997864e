package dev.plumline.schema;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupErrors;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Evolve;
import dev.plumline.config.TableSpec.Mode;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.schema.FoundTables.Found;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Joins a job file to the target's catalog, and refuses what does not fit. */
public final class Planner {
  /** Why a table that is to be merged cannot be made. */
  public static final String NO_KEY =
      "there is no key for the new table; name the columns that identify a row in key, or append with mode: copy";

  private final Plan plan;
  private final Session session;
  private final Catalog catalog;
  private final Map<TableName, Found> found = new LinkedHashMap<>();
  private final Map<String, Feed> feeds = new LinkedHashMap<>();

  /** The tables that an entry has, even those that get a feed only with their first record. */
  private final Set<String> claimed = new HashSet<>();

  private Planner(Plan plan, Session session) throws SQLException {
    this.plan = plan;
    this.session = session;
    catalog = new Catalog(session, plan.server());
    new FoundTables(plan).all(session).forEach(each -> found.put(each.table(), each));
  }

  /**
   * Makes the plan: of the tables that entries name, those that wildcards hold, and those that
   * earlier runs found through templates.
   *
   * @param queryColumns the columns of a jdbc source, which an export takes in place of a table's;
   *     else empty
   */
  public static Plan plan(JobSpec job, Session session, List<Column> queryColumns)
      throws SQLException {
    SetupErrors errors = new SetupErrors();
    Plan plan = plan(job, session, queryColumns, errors);
    errors.throwIfAny();
    return plan;
  }

  /** The same without the tables that are wrong, whose errors it gathers. */
  public static Plan plan(
      JobSpec job, Session session, List<Column> queryColumns, SetupErrors errors)
      throws SQLException {
    Planner planner = new Planner(empty(job, session), session);
    for (TableSpec spec : planner.plan.job().tables()) {
      if (!spec.template()) {
        errors.check(() -> planner.addNamed(spec, queryColumns));
      }
    }
    for (TableSpec spec : job.tables()) {
      if (spec.wildcard()) {
        errors.check(() -> planner.addWildcard(spec, errors));
      }
    }
    planner.addFound();
    planner.addHandedOver();
    return planner.plan.with(planner.feeds.values());
  }

  /** A plan that has no table yet. */
  public static Plan empty(JobSpec job, Session session) throws SQLException {
    String schema =
        session.one("SELECT coalesce(current_schema(), 'public')", row -> row.getString(1));
    Plan bare = new Plan(job, Server.of(session), schema, List.of());
    return new Plan(new Shares(bare).assign(session), bare.server(), schema, List.of());
  }

  /** The plan with the tables that the job has found since it was made. */
  public static Plan withFound(Plan plan, Session session) throws SQLException {
    Planner planner = new Planner(plan, session);
    plan.feeds().forEach(feed -> planner.feeds.put(feed.name(), feed));
    planner.addFound();
    return plan.with(planner.feeds.values());
  }

  private void addNamed(TableSpec spec, List<Column> queryColumns) throws SQLException {
    // A check runs in a transaction, which a name that is not found would spoil.
    Optional<Table> table =
        spec.mode() == Mode.EXPORT && !queryColumns.isEmpty()
            ? Optional.of(Table.ofQuery(spec.name(), queryColumns))
            : session.rehearse(unused -> catalog.table(spec.name()));
    if (table.isEmpty() && !spec.creates()) {
      throw new SetupException(
          "Table %s does not exist in the target; create it, or let target.init-sql or evolve do so. Names fold to lower case unless they are in double quotes"
              .formatted(spec.name()));
    }
    if (table.isEmpty()
        && spec.mode() == Mode.MERGE
        && spec.key().isEmpty()
        && !plan.leavesKeyToRecords(spec)) {
      throw new SetupException(spec.name() + ": " + NO_KEY);
    }
    if (table.isPresent()) {
      if (claimed.contains(table.get().id()) && !spec.share().withOthers()) {
        throw new SetupException(
            "Table "
                + table.get().id()
                + " is named twice in tables; keep one entry, or spell its name alike in both");
      }
      add(spec, table.get());
    }
  }

  private void addWildcard(TableSpec spec, SetupErrors errors) throws SQLException {
    List<Table> tables = catalog.tablesOf(NameTemplate.of(spec.name()).schema());
    if (tables.isEmpty() && !spec.creates()) {
      throw new SetupException(
          "%s matches no table in the target; create the tables, or let target.init-sql or evolve do so"
              .formatted(spec.name()));
    }
    for (Table table : tables) {
      if (!claimed.contains(table.id())) {
        errors.check(() -> addHeld(spec, table));
      }
    }
  }

  /** A table that the job has made and could never load is left to its next record. */
  private void addHeld(TableSpec spec, Table table) throws SQLException {
    try {
      add(spec, table);
    } catch (SetupException e) {
      if (!spec.creates()
          || !found.containsKey(table.qualified())
          || session.exists("SELECT 1 FROM " + table.sql() + " LIMIT 1")) {
        throw e;
      }
    }
  }

  private void add(TableSpec spec, Table table) {
    var planner = new FeedPlanner(spec, table, !spec.evolve().contains(Evolve.ADD));
    Found earlier = found.get(table.qualified());
    claimed.add(table.id());
    if (!lacksKey(planner, earlier) || !plan.leavesKeyToRecords(spec)) {
      feeds.put(table.id() + spec.share().suffix(), feed(planner, earlier));
    }
  }

  /** Whether a table is to be merged, by a key that only its source can tell. */
  public static boolean lacksKey(FeedPlanner planner, @Nullable Found earlier) {
    return planner.spec().mode() == Mode.MERGE
        && planner.ownKey().isEmpty()
        && (earlier == null || !earlier.tellsKey());
  }

  private Feed feed(FeedPlanner planner, @Nullable Found earlier) {
    return earlier == null
        ? planner.plan(List.of(), false)
        : plan.foundBy(planner.plan(earlier.key(), earlier.keyless()), earlier.source());
  }

  /** A table that no longer fits is left to its next record, which says why. */
  private void addFound() throws SQLException {
    Routing routing = new Routing(plan.with(List.of()));
    Map<String, List<TableSpec>> named = new Shares(plan).byTable();
    for (Found earlier : found.values()) {
      String id = earlier.table().id();
      List<TableSpec> entries = named.getOrDefault(id, List.of());
      if (entries.isEmpty()) {
        entries =
            feeds.containsKey(id)
                ? List.of(feeds.get(id).spec())
                : routing.of(earlier.source(), (spec, source) -> sameTable(spec, earlier)).stream()
                    .map(Destination::entry)
                    .limit(1)
                    .toList();
      }
      for (TableSpec entry : entries) {
        addFound(entry, earlier);
      }
    }
  }

  private void addFound(TableSpec entry, Found earlier) throws SQLException {
    String name = earlier.table().id() + entry.share().suffix();
    Feed known = feeds.get(name);
    if (known != null) {
      feeds.put(name, known.source() == null ? plan.foundBy(known, earlier.source()) : known);
      return;
    }
    try {
      catalog
          .table(earlier.table())
          .ifPresent(it -> feeds.put(name, feed(new FeedPlanner(entry, it, false), earlier)));
    } catch (SetupException e) {
      // It is left to its next record, which says why.
    }
  }

  /**
   * Adds the last run's tables whose entries have given way to a template. Its savepoint may hold
   * rows for them, which must not wait for a record to find them again.
   */
  private void addHandedOver() throws SQLException {
    for (String id : new FoundTables(plan).ofLastRun(session)) {
      Optional<TableSpec> heir =
          plan.job().tables().stream()
              .filter(entry -> entry.template() && NameTemplate.of(entry.name()).covers(id))
              .findFirst();
      if (heir.isPresent() && !claimed.contains(id) && !feeds.containsKey(id)) {
        NameTemplate name = NameTemplate.of(id);
        try {
          catalog
              .table(new TableName(name.schema(), name.table()))
              .ifPresent(table -> add(heir.get(), table));
        } catch (SetupException e) {
          claimed.remove(id);
        }
      }
    }
  }

  /** The destination, if an entry would send the table's source to it again. */
  private Optional<Destination> sameTable(TableSpec entry, Found earlier) {
    TableName wanted = plan.spelling(entry, earlier.source());
    TableName table = earlier.table();
    boolean same =
        Identifiers.of(wanted.schema()).stream().anyMatch(table.schema()::equalsIgnoreCase)
            && Identifiers.of(wanted.name()).stream().anyMatch(table.name()::equalsIgnoreCase);
    return same
        ? Optional.of(new Destination(entry, earlier.source(), table, true))
        : Optional.empty();
  }
}
