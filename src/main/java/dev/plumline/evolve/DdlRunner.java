package dev.plumline.evolve;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.JobSpec;
import dev.plumline.db.Fault;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.evolve.Alteration.Kind;
import dev.plumline.ledger.DdlLog;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes a table fit a shape. It reads the table under an advisory lock, and changes it and logs the
 * change in the same transaction, so each change is made once, however many ask for it and however
 * often. One thread uses an instance.
 */
public final class DdlRunner {
  static final int MOST_TABLES = 10_000;
  static final String NO_MORE_TABLES =
      "the job has made its limit of 10,000 tables, so records of further tables are skipped; create them yourself, or divide them among jobs";

  /** How long DDL queues for its table, while every new reader queues behind it. */
  private static final int LOCK_MILLIS = 250;

  /** PostgreSQL's autovacuum gives way only to one who has waited for a second. */
  private static final int PATIENT_LOCK_MILLIS = 1200;

  private static final int PATIENT_EVERY = 6;

  /** A change that the database would not make, with its words. */
  public record Refused(Alteration alteration, String reason) {
    /** For a reject or a warning. */
    public String text() {
      String statements = String.join("; ", alteration.statements());
      String shown = statements.length() > 300 ? statements.substring(0, 300) + "..." : statements;
      return "the database refused " + shown + ": " + reason;
    }
  }

  /**
   * What came of it.
   *
   * @param statements those that were run, or would be
   * @param limit names a limit that kept a table or columns from being made
   * @param obstacle why the shape is not enough to make the table
   */
  public record Fitted(
      List<String> statements,
      List<Refused> refused,
      @Nullable String limit,
      @Nullable String obstacle) {
    /** All that went wrong, a sentence each. */
    public List<String> problems() {
      List<String> problems = new ArrayList<>(refused.stream().map(Refused::text).toList());
      Optional.ofNullable(limit).ifPresent(problems::add);
      Optional.ofNullable(obstacle).ifPresent(problems::add);
      return problems;
    }
  }

  /** What the database says if another session has just made the same schema. */
  private static final Set<String> MADE_MEANWHILE = Set.of("23505", "42P06");

  private static final Set<Kind> ALL = EnumSet.allOf(Kind.class);

  private final JobSpec job;
  private final Server server;
  private final WorkSchema work;
  private final DdlLog log;
  private int busyTries;
  private @Nullable Alteration running;

  public DdlRunner(JobSpec job, Server server) {
    this.job = job;
    this.server = server;
    work = new WorkSchema(job);
    log = new DdlLog(work);
  }

  /** What {@link #fit} would run. It changes nothing, and needs no work schema. */
  public Fitted foresee(Session session, Fit fit) throws SQLException {
    return attempt(session, fit, ALL, Map.of(), false);
  }

  /**
   * Runs all that the database does not refuse, in a transaction of its own. A table that is in use
   * is soon given up with a passing fault, so call this in {@code Database.retrying}, which pauses.
   */
  public Fitted fit(Session session, Fit fit) throws SQLException {
    return fit(session, fit, ALL, inside -> {});
  }

  /**
   * As {@link #fit}, but it leaves a table alone that has come meanwhile, which may be another
   * source table's.
   *
   * @param made runs in the transaction that makes the table
   */
  Fitted create(Session session, Fit fit, Session.Task made) throws SQLException {
    return fit(session, fit, EnumSet.of(Kind.CREATE), made);
  }

  /** As {@link #fit}, but it does not make a table again that has gone meanwhile. */
  Fitted alter(Session session, Fit fit) throws SQLException {
    return fit(session, fit, EnumSet.complementOf(EnumSet.of(Kind.CREATE)), inside -> {});
  }

  private Fitted fit(Session session, Fit fit, Set<Kind> kinds, Session.Task done)
      throws SQLException {
    Map<Alteration, String> refusals = new HashMap<>();
    boolean raced = false;
    while (true) {
      try {
        running = null;
        Fitted fitted =
            session.transaction(
                inside -> {
                  Fitted outcome = attempt(inside, fit, kinds, refusals, true);
                  if (!outcome.statements().isEmpty()) {
                    done.run(inside);
                  }
                  return outcome;
                });
        busyTries = 0;
        return fitted;
      } catch (SQLException e) {
        if (Fault.lockBusy(e)) {
          busyTries++;
          String busy = fit.table().id() + " is in use, and evolve needs it alone to change it";
          throw new SQLException(busy, e.getSQLState());
        }
        if (running == null || Fault.of(e) == Fault.PASSING) {
          throw e;
        }
        if (!raced && MADE_MEANWHILE.contains(String.valueOf(e.getSQLState()))) {
          raced = true;
          continue;
        }
        // If another session has just made the same change, the next plan does not have it.
        refusals.put(running, Fault.describe(e));
      }
    }
  }

  /** Enough of a table to tell whether it {@link #needs} anything. */
  Optional<TableFacts> facts(Session session, TableName table) throws SQLException {
    return TableFacts.read(session, log, table, false);
  }

  /** What a fit would try, told without the database. The statements are not the final ones. */
  Ddl needs(Fit fit, @Nullable TableFacts table) {
    return plan(fit, table, (expression, columns) -> Optional.of(Widening.TEXT));
  }

  private Ddl plan(Fit fit, @Nullable TableFacts table, Ddl.Typer typer) {
    return new Ddl(fit, table, server.greenplum(), job.source().timeZone(), typer);
  }

  private Fitted attempt(
      Session session, Fit fit, Set<Kind> kinds, Map<Alteration, String> refusals, boolean run)
      throws SQLException {
    TableName table = fit.table();
    if (table.isReserved(job)) {
      String reserved = "evolve changes nothing in the schema " + table.schema();
      return new Fitted(List.of(), List.of(), null, reserved);
    }
    if (run) {
      session.lock(work.lock("ddl " + table.id()));
    }
    TableFacts facts = TableFacts.read(session, log, table, server.greenplum()).orElse(null);
    Ddl ddl = plan(fit, facts, (expression, columns) -> typeOf(session, expression, columns));
    List<String> statements = new ArrayList<>();
    List<Refused> refused = new ArrayList<>();
    for (Alteration alteration : ddl.alterations) {
      if (!kinds.contains(alteration.kind())) {
        continue;
      }
      if (refusals.containsKey(alteration)) {
        refused.add(new Refused(alteration, refusals.get(alteration)));
        continue;
      }
      List<String> own = new ArrayList<>(alteration.statements());
      if (alteration.kind() == Kind.CREATE) {
        if (run) {
          // Tables share their count, their schema, and the names of their indexes.
          session.lock(work.lock("ddl"));
        }
        if (log.tablesMade(session, table.id()) >= MOST_TABLES) {
          return new Fitted(List.of(), List.of(), NO_MORE_TABLES, null);
        }
        if (!session.exists("SELECT 1 FROM pg_namespace WHERE nspname = ?::name", table.schema())) {
          own.add(0, "CREATE SCHEMA " + Sql.identifier(table.schema()));
        }
      }
      if (run) {
        run(session, fit, alteration, own);
      } else if (alteration.kind() == Kind.CREATE) {
        rehearse(session, alteration, own).ifPresent(refused::add);
      }
      statements.addAll(own);
    }
    return new Fitted(statements, refused, ddl.full ? Ddl.FULL : null, ddl.obstacle);
  }

  private void run(Session session, Fit fit, Alteration alteration, List<String> statements)
      throws SQLException {
    running = alteration;
    boolean patient = !server.greenplum() && (busyTries + 1) % PATIENT_EVERY == 0;
    session.execute("SET LOCAL lock_timeout = " + (patient ? PATIENT_LOCK_MILLIS : LOCK_MILLIS));
    for (String statement : statements) {
      session.execute(statement);
    }
    running = null;
    String id = fit.table().id();
    log.record(session, id, statements, server.storable(fit.origin()));
    if (!alteration.made().isEmpty()) {
      log.recordMade(session, id, alteration.made(), alteration.kind() == Kind.CREATE);
    }
  }

  /** A new table is in nobody's way, so it can be tried. */
  private static Optional<Refused> rehearse(
      Session session, Alteration alteration, List<String> statements) throws SQLException {
    try {
      session.rehearse(inside -> inside.execute(String.join("\n;", statements)));
      return Optional.empty();
    } catch (SQLException e) {
      if (Fault.of(e) == Fault.PASSING) {
        throw e;
      }
      return Optional.of(new Refused(alteration, Fault.describe(e)));
    }
  }

  /** Empty while the expression names a column that is not there, or is wrong. */
  private static Optional<String> typeOf(
      Session session, String expression, Map<String, String> columns) {
    String row =
        columns.entrySet().stream()
            .map(column -> "NULL::" + column.getValue() + " AS " + Sql.identifier(column.getKey()))
            .collect(joining(", "));
    String query =
        "SELECT pg_typeof((SELECT (%s\n) FROM (SELECT %s) r WHERE false))::text"
            .formatted(expression, row);
    try {
      String type = session.rehearse(inside -> inside.one(query, result -> result.getString(1)));
      return Optional.of(type.equals("unknown") || type.equals("character") ? Widening.TEXT : type);
    } catch (SQLException e) {
      // A lost connection also fails the next statement.
      return Optional.empty();
    }
  }
}
