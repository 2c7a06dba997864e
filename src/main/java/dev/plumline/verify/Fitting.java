package dev.plumline.verify;

import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Activity;
import dev.plumline.db.Database;
import dev.plumline.db.Session;
import dev.plumline.evolve.DdlRunner;
import dev.plumline.evolve.Fit;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Catalog;
import dev.plumline.schema.Destination;
import dev.plumline.schema.Feed;
import dev.plumline.schema.FoundTables;
import dev.plumline.schema.Locator;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Table;
import dev.plumline.schema.TableName;
import dev.plumline.upstream.Upstream;
import dev.plumline.upstream.UpstreamTable;
import dev.plumline.verify.Pairings.Origin;
import dev.plumline.verify.Pairings.Pairing;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Makes the tables and columns that {@code evolve} allows, from upstream's catalog and values. */
final class Fitting {
  private final Plan plan;
  private final Session session;
  private final Upstream upstream;
  private final DdlRunner runner;
  private final Map<String, List<String>> notes = new HashMap<>();

  Fitting(Plan plan, Session session, Upstream upstream) {
    this.plan = plan;
    this.session = session;
    this.upstream = upstream;
    runner = new DdlRunner(plan.job(), plan.server());
  }

  /** Gives, by table, the statements that were run and what was refused. */
  Map<String, List<String>> fit(List<Pairing> pairings, Activity activity)
      throws SQLException, InterruptedException {
    if (plan.job().tables().stream().anyMatch(Fitting::evolves)) {
      new WorkSchema(plan.job()).create(session, plan.server());
    }
    try (Database database = new Database(plan.job().target())) {
      for (Pairing pairing : pairings) {
        for (var entry : pairing.entries().entrySet()) {
          for (Origin origin : evolves(entry.getKey()) ? entry.getValue() : List.<Origin>of()) {
            activity.doing("Fitting " + pairing.table().id() + " to upstream");
            fit(database, entry.getKey(), origin);
          }
        }
      }
    }
    return notes;
  }

  private static boolean evolves(TableSpec entry) {
    return entry.mirrors() && !entry.evolve().isEmpty();
  }

  /** The table is looked for anew, since one that was just made may have taken its name. */
  private void fit(Database database, TableSpec entry, Origin origin)
      throws SQLException, InterruptedException {
    UpstreamTable source = upstream.describe(origin.table());
    Destination to = new Locator(plan, session).find(entry, origin.records()).orElse(null);
    if (source == null || to == null) {
      return;
    }
    run(database, toUpstream(entry, to.table(), source));
    // An export's path is filled from what is noted, and may need the topic that only records have.
    if (!to.exists() && entry.export() == null) {
      Optional<Table> made = new Catalog(session, plan.server()).table(to.table());
      if (made.isPresent()) {
        note(entry, made.get(), source, origin);
      }
    }
  }

  private void note(TableSpec entry, Table made, UpstreamTable source, Origin origin)
      throws SQLException {
    try {
      Feed feed = new Mirrors(plan, session, upstream).feed(entry, made, source);
      new FoundTables(plan).add(session, plan.foundBy(feed, origin.records()));
    } catch (SetupException e) {
      // Its comparison fails, and says why. The other tables go on.
    }
  }

  static Fit toUpstream(TableSpec entry, TableName table, UpstreamTable source) {
    return new Fit(entry, table, source.shape(), "sync");
  }

  /**
   * Widens the columns that only a value can call for, such as a {@code varchar} for upstream's
   * {@code text}. That joins what {@link #fit} gave. Says whether there were any.
   */
  boolean widen(List<Comparison> tables) throws SQLException, InterruptedException {
    List<Fit> due = new ArrayList<>();
    for (Comparison table : tables) {
      if (table.mirror.mayWiden()) {
        table.readThrough();
        table.mirror.sources().forEach(source -> source.narrow().widening().ifPresent(due::add));
      }
    }
    try (Database database = new Database(plan.job().target())) {
      for (Fit fit : due) {
        run(database, fit);
      }
    }
    return !due.isEmpty();
  }

  private void run(Database database, Fit fit) throws SQLException, InterruptedException {
    DdlRunner.Fitted fitted = database.retrying(own -> runner.fit(own, fit));
    List<String> said = notes.computeIfAbsent(fit.table().id(), id -> new ArrayList<>());
    said.addAll(fitted.statements());
    fitted.problems().stream().filter(problem -> !said.contains(problem)).forEachOrdered(said::add);
  }
}
