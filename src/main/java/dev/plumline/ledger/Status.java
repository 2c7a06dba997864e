package dev.plumline.ledger;

import static java.util.stream.Collectors.toSet;

import dev.plumline.change.Event;
import dev.plumline.config.JobSpec;
import dev.plumline.config.TableSpec.Share;
import dev.plumline.db.Fault;
import dev.plumline.db.LockWait;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.schema.Shares;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How a job is doing, as its target tells. Counts are totals over the life of the job's name.
 *
 * @param unreadable rejects that belong to no table
 * @param stagedRejects rejects that wait for a commit
 * @param blockers other sessions whose locks the job is waiting for
 */
public record Status(
    long commits,
    @Nullable Instant lastCommit,
    long records,
    long skipped,
    long unreadable,
    long stagedRejects,
    List<TableStatus> tables,
    List<Blocker> blockers) {
  private static final Status NONE = new Status(0, null, 0, 0, 0, 0, List.of(), List.of());

  /** One table. {@code stagedRows} wait for a commit, and {@code waitingRows} for another row. */
  public record TableStatus(
      String table,
      @Nullable Instant lastCommit,
      long commitMillis,
      TableCounts totals,
      long stagedRows,
      long waitingRows) {}

  /** A session, with its latest statement if this role may see that. */
  public record Blocker(int pid, String user, String application, String query) {}

  /** The ids of the tables whose totals pass a test. */
  public Set<String> tablesWith(Predicate<TableCounts> test) {
    return tables.stream()
        .filter(table -> test.test(table.totals()))
        .map(TableStatus::table)
        .collect(toSet());
  }

  public static Status read(Session session, JobSpec job) throws SQLException {
    WorkSchema work = new WorkSchema(job);
    if (!work.exists(session)) {
      return NONE;
    }
    Map<String, Long> backlog = backlog(session, work);
    Map<String, Long> waiting = waitingRows(session, work);
    return read(session, work, Long.MAX_VALUE, backlog, waiting, blockers(session, work));
  }

  /** The counts alone, which are cheap to read. */
  public static Status totals(Session session, JobSpec job) throws SQLException {
    return totalsAt(session, job, Long.MAX_VALUE);
  }

  /** The counts as they were after the commit of this number. */
  public static Status totalsAt(Session session, JobSpec job, long commit) throws SQLException {
    WorkSchema work = new WorkSchema(job);
    return work.exists(session) ? read(session, work, commit, Map.of(), Map.of(), List.of()) : NONE;
  }

  /** The number of a run's last commit, or 0 if it has made none. */
  public static long lastCommitOf(Session session, JobSpec job, Run run) throws SQLException {
    WorkSchema work = new WorkSchema(job);
    return work.exists(session)
        ? new Ledger(work).latestOfRun(session, run).map(Ledger.Entry::number).orElse(0L)
        : 0;
  }

  private static Status read(
      Session session,
      WorkSchema work,
      long upTo,
      Map<String, Long> backlog,
      Map<String, Long> waiting,
      List<Blocker> blockers)
      throws SQLException {
    Ledger ledger = new Ledger(work);
    Map<String, Ledger.TableEntry> entries = ledger.tables(session, upTo);
    Set<String> ids = new TreeSet<>(entries.keySet());
    Claim.holder(session, work).ifPresent(holder -> ids.addAll(holder.tables()));
    Map<String, TableCounts> lostFiles = Outbox.warnings(session, work);
    List<TableStatus> tables = new ArrayList<>();
    for (String id : ids) {
      Ledger.TableEntry entry = entries.getOrDefault(id, Ledger.TableEntry.NONE);
      TableCounts totals =
          entry.totals().plus(lostFiles.getOrDefault(id, TableCounts.NONE), Integer.MAX_VALUE);
      long staged = backlog.getOrDefault(StagingName.fingerprint(id), 0L);
      long parked = waiting.getOrDefault(id, 0L);
      tables.add(new TableStatus(id, entry.at(), entry.millis(), totals, staged, parked));
    }
    long stagedRejects = backlog.getOrDefault(StagingName.REJECTS, 0L);
    Ledger.Entry last = ledger.latest(session, upTo).orElse(Ledger.Entry.NONE);
    return new Status(
        last.number(),
        last.at(),
        last.records(),
        last.skipped(),
        last.unreadable(),
        stagedRejects,
        tables,
        blockers);
  }

  /** How many rows wait for another, by table. */
  public static Map<String, Long> waitingRows(Session session, WorkSchema work)
      throws SQLException {
    String query =
        "SELECT table_name, count(*) FROM %s WHERE cells IS NOT NULL GROUP BY 1"
            .formatted(work.table(work.parked().name()));
    return work.hasParked(session)
        ? session.map(query, row -> row.getString(1), row -> row.getLong(2))
        : Map.of();
  }

  /** Staged rows that are newer than the last commit, by the target's fingerprint. */
  private static Map<String, Long> backlog(Session session, WorkSchema work) throws SQLException {
    Optional<Ledger.Entry> last = new Ledger(work).latestContinuous(session);
    Map<String, Long> backlog = new HashMap<>();
    for (StagingName name : StagingName.list(session, work)) {
      long committed =
          last.filter(entry -> entry.run().equals(name.run()))
              .map(Ledger.Entry::checkpoint)
              .orElse(0L);
      try {
        String table = work.table(name.toString());
        long rows =
            session.number("SELECT count(*) FROM " + table + " WHERE _after >= " + committed);
        backlog.merge(name.target(), rows, Long::sum);
      } catch (SQLException e) {
        boolean droppedMeanwhile = "42P01".equals(e.getSQLState());
        if (!droppedMeanwhile && !Fault.lockBusy(e)) {
          throw e;
        }
      }
    }
    furtherEntries(session, work)
        .forEach(
            (feed, id) ->
                backlog.merge(
                    StagingName.fingerprint(id),
                    backlog.getOrDefault(StagingName.fingerprint(feed), 0L),
                    Long::sum));
    return backlog;
  }

  /** The feeds that are staged under another name than their table's, each with the table's id. */
  private static Map<String, String> furtherEntries(Session session, WorkSchema work)
      throws SQLException {
    String query =
        "SELECT DISTINCT table_name, number FROM %s WHERE job = ? AND number > 0"
            .formatted(work.table(Shares.TABLE));
    return work.hasTable(session, Shares.TABLE)
        ? session.map(
            query,
            row -> row.getString(1) + new Share(row.getInt(2), List.of()).suffix(),
            row -> row.getString(1),
            work.job())
        : Map.of();
  }

  /** The committer is the session that holds the job's commit lock. */
  private static List<Blocker> blockers(Session session, WorkSchema work) throws SQLException {
    return session.list(
        "SELECT pid, coalesce(usename::text, ''), coalesce(application_name, ''), coalesce(query, '') FROM pg_stat_activity WHERE pid IN "
            + LockWait.blockersOfHolder(Server.of(session), work.commitLock()),
        row -> new Blocker(row.getInt(1), row.getString(2), row.getString(3), row.getString(4)));
  }

  /** The first few rejects of the commits between two totals. Their records are left out. */
  public static List<Event.Reject> rejectsBetween(
      Session session, JobSpec job, Status before, Status after, int limit) throws SQLException {
    WorkSchema work = new WorkSchema(job);
    return !work.exists(session)
        ? List.of()
        : session.list(
            """
        SELECT table_name, origin, reason FROM %s WHERE job = ? AND rejected_at > ?::timestamptz AND rejected_at <= ?::timestamptz
        ORDER BY rejected_at, length(origin), origin LIMIT ?"""
                .formatted(work.table("rejects")),
            row -> new Event.Reject(row.getString(1), row.getString(2), row.getString(3), "", null),
            work.job(),
            Objects.requireNonNullElse(before.lastCommit(), Instant.EPOCH).toString(),
            Objects.requireNonNullElse(after.lastCommit(), Instant.EPOCH).toString(),
            limit);
  }
}
