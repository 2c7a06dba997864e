package dev.plumline.job;

import dev.plumline.commit.Restore;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupErrors;
import dev.plumline.db.Session;
import dev.plumline.decode.Decoder;
import dev.plumline.decode.FeedMapping;
import dev.plumline.export.ExportPlaces;
import dev.plumline.export.Exports;
import dev.plumline.ledger.Claim;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.Status;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.Preview;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import dev.plumline.schema.TypeCatalog;
import dev.plumline.source.Connector;
import dev.plumline.stage.GpfdistCheck;
import dev.plumline.upstream.Upstream;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Everything that can be found wrong before data moves. It changes nothing in the target.
 *
 * @param restore what a restore keeps and drops, a line each
 */
record Preflight(Plan plan, Run run, List<String> restore) {
  private static final Pattern OUTSIDE_TRANSACTIONS =
      Pattern.compile("(?i)\\bINDEX\\s+CONCURRENTLY\\b|(^|;)\\s*(VACUUM|COMMIT)\\b");

  /**
   * Starts the session's work. At the start of a command, a busy database is not waited for long.
   */
  static void runInitSql(Session session, JobSpec job) throws SQLException {
    session.execute(
        "SELECT set_config('lock_timeout', '30s', false) WHERE current_setting('lock_timeout') = '0'");
    for (String sql : job.target().initSql()) {
      // What cannot run in a transaction cannot be undone, so a check passes over it.
      if (session.jdbc().getAutoCommit() || !OUTSIDE_TRANSACTIONS.matcher(sql).find()) {
        session.executeSetting("target.init-sql", sql);
      }
    }
  }

  static Preflight of(Session session, JobSpec job, Start start) throws SQLException {
    Connector input = Connector.of(job);
    SetupErrors errors = new SetupErrors();
    boolean readable = errors.check(() -> input.check(job));
    if (job.upstream() != null) {
      errors.check(() -> Upstream.open(job).close());
    }
    WorkSchema work = new WorkSchema(job);
    errors.check(() -> work.check(session));
    errors.check(() -> GpfdistCheck.allowed(session, job.target()));
    Optional<Plan> planned =
        readable || !input.isQuery()
            ? errors.read(() -> plan(session, job, errors))
            : Optional.empty();
    errors.throwIfAny();
    Plan plan = planned.orElseThrow();

    Run run = Run.submit(session, start.allowReplay());
    if (work.exists(session)) {
      new Claim(plan, run).requireRelated(session);
    }
    String savepoint = start.readableSavepoint();
    List<String> restore =
        savepoint == null
            ? List.of()
            : Restore.check(session, plan, savepoint, start.allowReplay());
    return new Preflight(plan, run, restore);
  }

  /** Makes the plan, and tries each table against the source and the target. */
  private static Plan plan(Session session, JobSpec job, SetupErrors errors) throws SQLException {
    Connector input = Connector.of(job);
    List<Column> queryColumns = input.queryColumns(job, new TypeCatalog(session));
    Plan plan =
        withoutMisfits(session, Planner.plan(job.withoutFlink(), session, queryColumns, errors));
    plan.feeds().forEach(feed -> errors.check(() -> FeedMapping.check(plan, feed)));
    // Against a part of the tables, the source would seem wrong too.
    if (errors.isEmpty() && errors.check(() -> Decoder.validate(plan, queryColumns))) {
      errors.check(() -> input.check(plan));
    }
    for (Feed feed : plan.feeds()) {
      if (feed.target().loads()) {
        errors.check(() -> Preview.verify(session, plan, feed.target()));
      }
    }
    errors.check(() -> Exports.check(plan));
    return plan;
  }

  /**
   * Leaves out the tables that the job has made and could never export. Their records are rejects,
   * as they were in that run.
   */
  private static Plan withoutMisfits(Session session, Plan plan) throws SQLException {
    Predicate<Feed> made =
        feed -> feed.source() != null && feed.spec().creates() && feed.spec().export() != null;
    if (plan.feeds().stream().noneMatch(made)) {
      return plan;
    }
    Set<String> loaded =
        Status.totals(session, plan.job())
            .tablesWith(totals -> totals.records() > totals.rejected());
    Predicate<Feed> proven = made.negate().or(feed -> loaded.contains(feed.id()));
    ExportPlaces places =
        new ExportPlaces(plan.with(plan.feeds().stream().filter(proven).toList()));
    return plan.with(plan.feeds().stream().filter(proven.or(places::tryClaim)).toList());
  }
}
