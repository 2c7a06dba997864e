package dev.plumline.ledger;

import dev.plumline.change.Event;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The record of a job's commits, written in the same transaction as their rows. Each entry carries
 * the totals so far. A commit only inserts, since on Greenplum an update would lock out every other
 * job; superseded entries are pruned later.
 */
public record Ledger(WorkSchema work) {

  static final String FURTHER_ROWS = "further_rows";

  /** A commit, with the job's totals after it. */
  public record Entry(
      long number,
      String token,
      String run,
      long checkpoint,
      @Nullable Instant at,
      long records,
      long skipped,
      long unreadable) {
    static final Entry NONE = new Entry(0, "", "", 0, null, 0, 0, 0);
  }

  /** A table's last commit, with its totals after it. */
  record TableEntry(@Nullable Instant at, long millis, TableCounts totals) {
    static final TableEntry NONE = new TableEntry(null, 0, TableCounts.NONE);
  }

  Optional<Entry> latest(Session session) throws SQLException {
    return latest(session, "true");
  }

  /** The latest commit whose number is at most this. */
  Optional<Entry> latest(Session session, long upTo) throws SQLException {
    return latest(session, "number <= " + upTo);
  }

  public Optional<Entry> latestOfRun(Session session, Run run) throws SQLException {
    return latest(session, "run = " + Sql.literal(run.id()));
  }

  /** The numbers of the commits after this one that other runs made, as far as they are kept. */
  public List<Long> ofOtherRuns(Session session, Run run, long after) throws SQLException {
    return session.list(
        "SELECT number FROM %s WHERE job = ? AND run <> ? AND number > ?"
            .formatted(work.table("commits")),
        row -> row.getLong(1),
        work.job(),
        run.id(),
        after);
  }

  Optional<Entry> latestContinuous(Session session) throws SQLException {
    return latest(session, "NOT bounded");
  }

  /** The token of the last continuous commit, which a savepoint must know of; or null. */
  public @Nullable String lastToken(Session session) throws SQLException {
    return latestContinuous(session).map(Entry::token).orElse(null);
  }

  public boolean has(Session session, String token) throws SQLException {
    return latest(session, "token = " + Sql.literal(token)).isPresent();
  }

  private Optional<Entry> latest(Session session, String condition) throws SQLException {
    return session.first(
        """
        SELECT number, token, run, checkpoint, committed_at, records, skipped, unreadable
        FROM %s WHERE job = ? AND %s ORDER BY number DESC LIMIT 1"""
            .formatted(work.table("commits"), condition),
        row ->
            new Entry(
                row.getLong(1),
                row.getString(2),
                row.getString(3),
                row.getLong(4),
                row.getTimestamp(5).toInstant(),
                row.getLong(6),
                row.getLong(7),
                row.getLong(8)),
        work.job());
  }

  /** Each table's latest entry whose number is at most this. */
  Map<String, TableEntry> tables(Session session, long upTo) throws SQLException {
    return session.map(
        """
        SELECT DISTINCT ON (table_name) table_name, committed_at, millis, records, inserted, updated, deleted, rejected, dropped_fields, warnings
        FROM %s WHERE job = ? AND number <= %d ORDER BY table_name, number DESC"""
            .formatted(work.table("table_commits"), upTo),
        row -> row.getString(1),
        row ->
            new TableEntry(
                row.getTimestamp(2).toInstant(),
                row.getLong(3),
                new TableCounts(
                    row.getLong(4),
                    row.getLong(5),
                    row.getLong(6),
                    row.getLong(7),
                    row.getLong(8),
                    row.getLong(9),
                    Session.strings(row, 10))),
        work.job());
  }

  /** The changes and rejects that a run's records gave beyond one each. */
  public long furtherRows(Session session, String run) throws SQLException {
    return session.number(
        "SELECT max(total) FROM " + work.table(FURTHER_ROWS) + " WHERE job = ? AND run = ?",
        work.job(),
        run);
  }

  /** Records a commit, and gives its number. The caller holds the commit lock. */
  public long record(
      Session session,
      Commit commit,
      boolean bounded,
      Map<String, TableCounts> counts,
      long unreadable,
      long millis)
      throws SQLException {
    Entry previous = latest(session).orElse(Entry.NONE);
    long number = previous.number() + 1;
    session.update(
        "INSERT INTO %s VALUES (?, ?, ?, ?, ?, ?, statement_timestamp(), ?, ?, ?)"
            .formatted(work.table("commits")),
        work.job(),
        number,
        commit.token(),
        commit.run(),
        bounded,
        commit.checkpoint(),
        previous.records() + commit.records(),
        previous.skipped() + commit.tallies().stream().mapToLong(Event.Tally::skipped).sum(),
        previous.unreadable() + unreadable);
    long further = commit.tallies().stream().mapToLong(Event.Tally::furtherRows).sum();
    if (further > 0) {
      long total = furtherRows(session, commit.run()) + further;
      session.update(
          "INSERT INTO " + work.table(FURTHER_ROWS) + " VALUES (?, ?, ?)",
          work.job(),
          commit.run(),
          total);
    }
    Map<String, TableEntry> before = counts.isEmpty() ? Map.of() : tables(session, number);
    for (var table : counts.entrySet()) {
      TableCounts totals =
          before.getOrDefault(table.getKey(), TableEntry.NONE).totals().plus(table.getValue());
      session.update(
          "INSERT INTO %s VALUES (?, ?, ?, clock_timestamp(), ?, ?, ?, ?, ?, ?, ?, ?)"
              .formatted(work.table("table_commits")),
          work.job(),
          number,
          table.getKey(),
          millis,
          totals.records(),
          totals.inserted(),
          totals.updated(),
          totals.deleted(),
          totals.rejected(),
          totals.droppedFields(),
          totals.warnings().toArray(String[]::new));
    }
    return number;
  }

  /**
   * Drops what is superseded. While a bounded run could still be asking what it committed, its
   * entry stays, and so do the totals just before it. So do, for a while, the commits of an earlier
   * run, which its successor finishes and leaves out of its summary.
   */
  public void prune(Session session, Duration retryFor) throws SQLException {
    long kept =
        session.number(
            """
        SELECT coalesce(min(CASE WHEN bounded AND committed_at >= now() - interval '1 hour' - interval '1 second' * %d
                                       OR run <> ? AND committed_at >= now() - interval '20 seconds'
                                     THEN number - 1 END), max(number))
            FROM %s WHERE job = ?"""
                .formatted(retryFor.toSeconds(), work.table("commits")),
            latest(session).map(Entry::run).orElse(""),
            work.job());
    String commits =
        "number < %d AND number < (SELECT max(number) FROM %s WHERE job = e.job AND bounded = e.bounded)";
    work.prune(session, "commits", commits.formatted(kept, work.table("commits")));
    String tables =
        "number < (SELECT max(number) FROM %s WHERE job = e.job AND table_name = e.table_name AND number <= %d)";
    work.prune(session, "table_commits", tables.formatted(work.table("table_commits"), kept));
    work.prune(session, SourceTables.TABLE, SourceTables.superseded(work, kept));
    String further =
        "(total < (SELECT max(total) FROM %s WHERE job = e.job AND run = e.run) OR run NOT IN (SELECT run FROM %s WHERE job = %s))";
    work.prune(
        session,
        FURTHER_ROWS,
        further.formatted(
            work.table(FURTHER_ROWS), work.table("commits"), Sql.literal(work.job())));
    new PositionLog(work).prune(session);
    new RejectNotes(work).prune(session);
    String claims = "submitted < (SELECT max(submitted) FROM %s WHERE job = e.job)";
    work.prune(session, "jobs", claims.formatted(work.table("jobs")));
  }
}
