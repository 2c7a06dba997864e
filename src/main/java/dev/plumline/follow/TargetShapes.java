package dev.plumline.follow;

import static java.util.stream.Collectors.toSet;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.config.ExportSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Database;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.decode.FeedMapping;
import dev.plumline.decode.Fitter;
import dev.plumline.decode.Sample;
import dev.plumline.decode.Shapes;
import dev.plumline.evolve.Evolver;
import dev.plumline.export.ExportPlaces;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.SourceTables;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.Preview;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.Catalog;
import dev.plumline.schema.Destination;
import dev.plumline.schema.Feed;
import dev.plumline.schema.FeedPlanner;
import dev.plumline.schema.FoundTables;
import dev.plumline.schema.FoundTables.Found;
import dev.plumline.schema.Locator;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import dev.plumline.schema.SourceTable;
import dev.plumline.schema.Table;
import dev.plumline.schema.Target;
import dev.plumline.upstream.Upstream;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads tables for one decoder. All of a job's decoders read under one lock, so that a shape with a
 * higher revision is never the older one.
 */
public final class TargetShapes implements Shapes {
  private final Plan plan;
  private final WorkSchema work;
  private final Database database;
  private final ExportPlaces exports;
  private final @Nullable Upstream upstream;
  private final Evolver evolver;
  private final SettledMarkers settled;
  private Plan withFound;
  private String tables = "";

  public TargetShapes(Plan plan, Run run) {
    this.plan = plan;
    withFound = plan;
    work = new WorkSchema(plan.job());
    database = work.connect(plan, run);
    exports = new ExportPlaces(plan);
    upstream = plan.job().upstream() == null ? null : Upstream.waiting(plan.job());
    evolver = new Evolver(plan, this::ask, upstream);
    settled = new SettledMarkers(plan, database, this);
  }

  public static Factory factory(Plan plan, Run run) {
    return () -> new TargetShapes(plan, run);
  }

  @Override
  public SourceTable root(SourceTable source) {
    try {
      return upstream == null ? source : upstream.root(source);
    } catch (SetupException e) {
      throw new JobFailure(String.valueOf(e.getMessage()), e);
    }
  }

  @Override
  public Optional<Destination> locate(TableSpec entry, SourceTable source) {
    return ask(session -> new Locator(plan, session).find(entry, source));
  }

  @Override
  public @Nullable Fitter fitter(Destination destination, Consumer<String> warn) {
    return evolver.fitter(destination, warn);
  }

  @Override
  public Optional<Feed> open(Destination destination, Sample row) throws BadRecordException {
    return reading(session -> open(session, destination, row));
  }

  private Optional<Feed> open(Session session, Destination destination, Sample row)
      throws SQLException {
    Optional<Table> table = catalog(session).table(destination.table());
    if (table.isEmpty()) {
      return Optional.empty();
    }
    FoundTables list = new FoundTables(plan);
    FeedPlanner planner = new FeedPlanner(destination.entry(), table.get(), false);
    Found earlier = list.of(session, destination.table());
    Found found = earlier;
    if (Planner.lacksKey(planner, earlier)) {
      found = keyed(destination, row);
      if (found == null) {
        return Optional.empty();
      }
    }
    Feed feed =
        found == null
            ? plan.foundBy(planner.plan(List.of(), false), destination.source())
            : plan.foundBy(planner.plan(found.key(), found.keyless()), found.source());
    claimFoundPlaces(session, feed);
    verify(session, feed);
    if (earlier == null || !earlier.equals(found)) {
      list.add(session, feed);
    }
    return Optional.of(feed);
  }

  /** A table that another reader has found may have the place of this one's export. */
  private void claimFoundPlaces(Session session, Feed feed) throws SQLException {
    ExportSpec export = feed.spec().export();
    if (export != null
        && export.template()
        && !(export.path().contains("{schema}") && export.path().contains("{table}"))) {
      Set<String> claimed =
          withFound.feeds().stream()
              .filter(other -> !other.awaitsSource())
              .map(Feed::name)
              .collect(toSet());
      withFound = Planner.withFound(withFound, session);
      withFound.feeds().stream()
          .filter(other -> !claimed.contains(other.name()))
          .forEach(exports::tryClaim);
    }
  }

  private @Nullable Found keyed(Destination destination, Sample row) {
    try {
      return evolver.keyed(destination, row);
    } catch (BadRecordException e) {
      throw new SetupException(e.reason(), e);
    }
  }

  @Override
  public Optional<Feed> current(Feed feed) throws BadRecordException {
    Table was = feed.target().table();
    return ask(session -> catalog(session).changed(List.of(was))).isEmpty()
        ? Optional.of(feed)
        : readAgain(feed);
  }

  /** The feed at a new revision. */
  Optional<Feed> readAgain(Feed feed) throws BadRecordException {
    Table was = feed.target().table();
    Optional<Feed> now =
        reading(
            session -> {
              Optional<Feed> read = catalog(session).table(was.qualified()).map(feed::over);
              if (read.isPresent()) {
                verify(session, read.get());
              }
              return read;
            });
    return now.isEmpty() && feed.spec().requiresTable() ? Optional.of(feed) : now;
  }

  /** Makes the checks that a table gets at a start. */
  private void verify(Session session, Feed feed) throws SQLException {
    FeedMapping.check(plan, feed);
    exports.claim(feed);
    if (feed.target().loads() && !isPlain(feed)) {
      Preview.verify(session, plan, feed.target());
    }
  }

  /** Whether its statements cannot be wrong, which spares each new table their planning. */
  private static boolean isPlain(Feed feed) {
    Target target = feed.target();
    return feed.spec().alters()
        && target.table().owned()
        && target.table().stored()
        && target.computed().isEmpty()
        && feed.spec().storedRows() == TableSpec.StoredRows.OVERWRITE
        && (!target.removes() || (target.merges() && Preview.indexed(target)));
  }

  private Optional<Feed> reading(Session.Work<Optional<Feed>> read) throws BadRecordException {
    Session.Work<Optional<Feed>> locked =
        session -> {
          session.lock(work.lock("shapes " + work.job()));
          long revision = session.number("SELECT txid_current()");
          return read.run(session).map(feed -> feed.at(revision));
        };
    try {
      return ask(session -> session.transaction(locked));
    } catch (SetupException e) {
      throw new BadRecordException(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public List<Event> settled() {
    return settled.take();
  }

  @Override
  public List<String> otherSources(String table, SourceTable source) {
    return ask(session -> SourceTables.others(session, plan, table, source));
  }

  @Override
  public boolean tablesChanged() {
    String before = tables;
    tables = ask(session -> catalog(session).tableNames(work.schema()));
    return !tables.equals(before);
  }

  private Catalog catalog(Session session) {
    return new Catalog(session, plan.server());
  }

  private <T> T ask(Session.Work<T> question) {
    return ask("Reading the target's catalog", question);
  }

  private <T> T ask(String doing, Session.Work<T> question) {
    try {
      return database.retrying(question);
    } catch (SQLException e) {
      throw new JobFailure(doing + " failed: " + Fault.describe(e), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException(e.getMessage());
    }
  }

  @Override
  public void close() {
    database.close();
    if (upstream != null) {
      upstream.close();
    }
  }
}
