package dev.plumline.job;

import dev.plumline.commit.Restore;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.decode.Decoder;
import dev.plumline.export.Exports;
import dev.plumline.ledger.Claim;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.Preview;
import dev.plumline.schema.Catalog;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import dev.plumline.source.Connector;
import dev.plumline.upstream.Upstream;
import java.sql.SQLException;
import java.util.List;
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
    input.check(job);
    if (job.upstream() != null) {
      Upstream.open(job).close();
    }

    List<Column> queryColumns = input.queryColumns(job, new Catalog(session, Server.of(session)));
    Plan plan = Planner.plan(job.withoutFlink(), session, queryColumns);
    Decoder.validate(plan, queryColumns);
    input.check(plan);
    for (Feed feed : plan.feeds()) {
      if (feed.target().loads()) {
        Preview.verify(session, plan, feed.target());
      }
    }
    Exports.check(plan);

    Run run = Run.submit(session, start.allowReplay());
    WorkSchema work = new WorkSchema(job);
    work.check(session);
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
}
