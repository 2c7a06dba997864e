package dev.plumline.ledger;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.db.Database;
import dev.plumline.db.Fingerprint;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.db.Waits;
import dev.plumline.ledger.WorkSchemaFormat.Definition;
import dev.plumline.schema.Plan;
import java.sql.SQLException;
import java.util.List;

/**
 * The schema that holds Plumline's own tables, as one job sees it: their names, their making, and
 * the locks that guard them.
 */
public record WorkSchema(String schema, String job) {
  public WorkSchema(JobSpec job) {
    this(job.target().workSchema(), job.name());
  }

  /** The SQL name of one of its tables. */
  public String table(String name) {
    return Sql.qualified(schema, name);
  }

  public Definition parked() {
    return WorkSchemaFormat.parked(job);
  }

  /** Whether its tables are there. Refuses a format that this release does not know. */
  public boolean exists(Session session) throws SQLException {
    if (!hasTable(session, "plumline_format")) {
      return false;
    }
    long format = session.number("SELECT max(version) FROM " + table("plumline_format"));
    if (format != WorkSchemaFormat.COMPATIBLE) {
      throw new SetupException(
          "The work schema %s has format %d, and this Plumline reads format %d; use the release that made it, or another target.work-schema"
              .formatted(schema, format, WorkSchemaFormat.COMPATIBLE));
    }
    return true;
  }

  /** Refuses a role that could not make or use it. Changes nothing. */
  public void check(Session session) throws SQLException {
    boolean allowed =
        session.one(
            """
        SELECT coalesce((SELECT has_schema_privilege(oid, 'CREATE') AND has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = ?),
                        has_database_privilege(current_database(), 'CREATE'))""",
            row -> row.getBoolean(1),
            schema);
    if (!allowed) {
      throw new SetupException(
          "This role may not create tables in the work schema %1$s; create it and GRANT USAGE, CREATE ON SCHEMA %1$s to the role, or set target.work-schema"
              .formatted(schema));
    }
    if (!exists(session)) {
      return;
    }
    for (Definition definition : WorkSchemaFormat.tables()) {
      String name = definition.name();
      if (hasTable(session, name)
          && !session.exists("SELECT 1 WHERE has_table_privilege(?, 'INSERT')", table(name))) {
        throw new SetupException(
            "This role may not write %s.%s; give each role its own target.work-schema"
                .formatted(schema, name));
      }
    }
  }

  /** Makes it, or adds what an earlier release's lacks, in one transaction. */
  public void create(Session session, Server server) throws SQLException {
    session.atomically(
        inside -> {
          session.lock(lock("schema"));
          if (!exists(session)) {
            if (!session.exists("SELECT 1 FROM pg_namespace WHERE nspname = ?", schema)) {
              session.execute("CREATE SCHEMA " + Sql.identifier(schema));
            }
            session.execute(
                "CREATE TABLE %1$s (version int NOT NULL); INSERT INTO %1$s VALUES (%2$d)"
                    .formatted(table("plumline_format"), WorkSchemaFormat.COMPATIBLE));
          }
          for (Definition definition : WorkSchemaFormat.tables()) {
            add(session, server, definition);
          }
        });
  }

  /** Makes a table unless it is there. The caller holds a lock that covers it. */
  public void add(Session session, Server server, Definition definition) throws SQLException {
    if (!hasTable(session, definition.name())) {
      session.execute(definition.create(this, server));
    }
  }

  /** Whether the job has ever needed its table of parked rows. */
  public boolean hasParked(Session session) throws SQLException {
    return hasTable(session, parked().name());
  }

  public boolean hasTable(Session session, String name) throws SQLException {
    return session.exists(
        """
        SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = ?::name AND c.relname = ?::name""",
        schema,
        name);
  }

  /** The names of its tables that start with this text. */
  List<String> tablesNamed(Session session, String prefix) throws SQLException {
    return session.list(
        """
        SELECT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = ? AND c.relkind = 'r' AND strpos(c.relname, ?) = 1""",
        row -> row.getString(1),
        schema,
        prefix);
  }

  /**
   * Deletes the job's rows {@code e} of a table for which a condition holds, unless another job is
   * in the way.
   */
  void prune(Session session, String name, String superseded) throws SQLException {
    String delete =
        "DELETE FROM %s e WHERE job = %s AND %s"
            .formatted(table(name), Sql.literal(job), superseded);
    long pruned =
        session.transaction(
            inside -> {
              inside.execute("SET LOCAL lock_timeout = '1s'");
              return inside.execute(delete);
            });
    if (pruned > 0) {
      session.execute("VACUUM " + table(name));
    }
  }

  /** Waits for a commit in progress, and keeps the next one out until the transaction ends. */
  public long awaitCommit(Session session) throws SQLException {
    return session.execute("SELECT pg_advisory_xact_lock_shared(" + commitLock() + ")");
  }

  /** The advisory lock that the job's commits hold. */
  public long commitLock() {
    return lock("job " + job);
  }

  /** The advisory lock that a run's connections share while they live. */
  long runLock(String run) {
    return lock("run " + run);
  }

  /** Whether a run has no connection any more. */
  public boolean hasEnded(Session session, String run) throws SQLException {
    return session.one(
        "SELECT pg_try_advisory_xact_lock(" + runLock(run) + ")", row -> row.getBoolean(1));
  }

  public long lock(String subject) {
    return Fingerprint.of("plumline " + schema + " " + subject);
  }

  /** The connection of one of a run's operators. */
  public Database connect(Plan plan, Run run) {
    return new Database(
        plan.job().target(),
        Waits.of(plan.job()),
        session -> RunSession.setUp(session, plan, runLock(run.id())));
  }
}
