package dev.plumline.merge;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.plumline.config.JobSpec;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.ledger.Status;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.merge.sql.ParkedSql;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.RejectRows;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;

/**
 * Says when waiting rows are tried again: in every commit while they are few, and else in a fifth
 * of the job's time at most. An idle job makes a commit for them now and then.
 */
public final class Retries {
  private static final long FEW_ROWS = 1000;
  private static final int PAUSE_FACTOR = 4;
  private static final Duration WHEN_IDLE = Duration.ofSeconds(3);

  private final JobSpec job;
  private final WorkSchema work;
  private final ParkedSql sql;
  private Map<String, Long> waiting = Map.of();
  private boolean unsure;
  private Instant lastTry = Instant.EPOCH;
  private Duration pause = Duration.ZERO;

  public Retries(Plan plan) {
    job = plan.job();
    work = new WorkSchema(plan.job());
    sql = new ParkedSql(work);
  }

  /**
   * Takes stock at a start. Rows that wait for a table which the job no longer loads, or loads by
   * another key, become rejects. Overdue rows wait afresh, since what they wait for may have come
   * while the job was stopped. The caller holds the commit lock.
   */
  public void start(Session session, Plan plan) throws SQLException {
    if (work.hasParked(session)) {
      String strays =
          plan.targets().stream()
              .filter(Target::loads)
              .map(target -> " AND NOT " + ParkedSql.belongsTo(target))
              .collect(joining("", sql.table() + " WHERE true", ""));
      RejectRows.insert(
          session,
          work,
          "table_name, _source || _line, _reason || ' (it was waiting when the job stopped loading the table by this key)', _record, NULL",
          strays + " AND cells IS NOT NULL");
      session.execute("DELETE FROM " + strays);
      session.execute(
          "UPDATE %s SET since = now() WHERE %s"
              .formatted(sql.table(), ParkedSql.overdue(plan.job().errors().waitFor())));
    }
    waiting = Status.waitingRows(session, work);
  }

  /** The ids of the tables that have waiting rows. */
  public Set<String> tables() {
    return waiting.keySet();
  }

  /** Whether a commit should be made for their sake alone. */
  public boolean due() {
    return !waiting.isEmpty() && passed(pause) && passed(WHEN_IDLE);
  }

  /** What the commit that is being made does about waiting rows. */
  public Merge.Waiting before(Session session, Plan plan) throws SQLException {
    if (unsure) {
      waiting = Status.waitingRows(session, work);
      unsure = false;
    }
    Duration limit = plan.job().errors().waitFor();
    if (waiting.isEmpty() || (many() && !passed(pause))) {
      return new Merge.Waiting(limit, Set.of(), 0);
    }
    return new Merge.Waiting(
        limit,
        plan.targets().stream().filter(target -> waiting.containsKey(target.id())).collect(toSet()),
        session.number(
            "SELECT coalesce(sum(records), 0) FROM (SELECT DISTINCT since, records FROM %s WHERE %s) c"
                .formatted(sql.table(), ParkedSql.overdue(limit))));
  }

  /** Hears that a commit was undone, so that its count no longer holds. */
  public void undone() {
    unsure = true;
  }

  /** Takes stock at the end of a commit, in which the merge took this long. */
  public void after(Session session, boolean tried, Duration took) throws SQLException {
    waiting = Status.waitingRows(session, work);
    if (tried) {
      lastTry = Instant.now();
      pause = many() ? took.multipliedBy(PAUSE_FACTOR) : Duration.ZERO;
    }
  }

  /** Forgets refused keys once state has surely forgotten them, and frees the space of old rows. */
  public void prune(Session session) throws SQLException {
    if (!work.hasParked(session)) {
      return;
    }
    Duration ttl = job.stateTtl();
    if (ttl != null) {
      session.execute(
          "DELETE FROM %s WHERE cells IS NULL AND since < now() - %s::interval"
              .formatted(sql.table(), Sql.literal(ttl.plusDays(1).toSeconds() + " seconds")));
    }
    session.execute("VACUUM ANALYZE " + sql.table());
  }

  private boolean many() {
    return waiting.values().stream().mapToLong(rows -> rows).sum() > FEW_ROWS;
  }

  private boolean passed(Duration time) {
    return Instant.now().isAfter(lastTry.plus(time));
  }
}
