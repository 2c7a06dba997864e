package dev.plumline.ledger;

import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.schema.Plan;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What each connection of a run's operators starts with. */
public final class RunSession {
  private static final Logger LOG = LoggerFactory.getLogger(RunSession.class);

  private RunSession() {}

  /** How long one of the job's statements waits for a lock. */
  public static Duration lockTimeout(Plan plan) {
    long millis = plan.job().target().retryFor().toMillis();
    return Duration.ofMillis(Math.min(Integer.MAX_VALUE, Math.max(1000, millis)));
  }

  static void setUp(Session session, Plan plan, long runLock) throws SQLException {
    // The job's own lock timeout yields to one from target.session.
    session.execute(
        """
        SELECT set_config('lock_timeout', '%d', false) WHERE current_setting('lock_timeout') = '0';
        SELECT pg_advisory_lock_shared(%d)"""
            .formatted(lockTimeout(plan).toMillis(), runLock));
    prefer(session, plan);
  }

  /** Gives a session the settings that suit the job's statements. */
  public static void prefer(Session session, Plan plan) throws SQLException {
    for (String preference : preferences(plan)) {
      try {
        session.execute(preference);
      } catch (SQLException e) {
        if (Fault.of(e) == Fault.PASSING) {
          throw e;
        }
        LOG.info("Going on without {}: {}", preference, Fault.describe(e));
      }
    }
  }

  /** No result depends on these, so a server may refuse them. */
  private static List<String> preferences(Plan plan) {
    String keepAlive =
        "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3";
    return plan.server().greenplum()
        ? List.of(keepAlive, "SET gp_autostats_mode = none", "SET optimizer = off")
        : List.of(keepAlive);
  }
}
