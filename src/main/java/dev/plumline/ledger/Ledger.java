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
import java.util.TreeMap;

/**
 * The record of a job's commits, written in the same transaction as their rows. Each entry carries
 * the totals so far. A commit only inserts, since on Greenplum an update would lock out every other
 * job; superseded entries are pruned later.
 */
public final class Ledger {
  private final WorkSchema work;

  /** A commit, with the job's totals after it. */
  public record Entry(
      long number,
      String token,
      String run,
      long checkpoint,
      Instant at,
      long records,
      long skipped,
      long unreadable) {}

  /** A table's last commit, with its totals after it. */
  record TableEntry(Instant at, long millis, TableCounts totals) {}

  public Ledger(WorkSchema work) {
    this.work = work;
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

  /** The commit that a savepoint must know of. */
  public Optional<Entry> latestContinuous(Session session) throws SQLException {
    return latest(session, "NOT bounded");
  }

  public boolean has(Session session, String token) throws SQLException {
    return latest(session, "token = " + Sql.literal(token)).isPresent();
  }

  private Optional<Entry> latest(Session session, String condition) throws SQLException {
    return session
        .list(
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
            work.job())
        .stream()
        .findFirst();
  }

  /** Each table's latest entry whose number is at most this. */
  Map<String, TableEntry> tables(Session session, long upTo) throws SQLException {
    Map<String, TableEntry> tables = new TreeMap<>();
    session
        .list(
            """
        SELECT DISTINCT ON (table_name) table_name, committed_at, millis, records, inserted, updated, deleted, rejected, dropped_fields, warnings
        FROM %s WHERE job = ? AND number <= %d ORDER BY table_name, number DESC"""
                .formatted(work.table("table_commits"), upTo),
            row ->
                Map.entry(
                    row.getString(1),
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
                            List.of((String[]) row.getArray(10).getArray())))),
            work.job())
        .forEach(entry -> tables.put(entry.getKey(), entry.getValue()));
    return tables;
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
    Entry previous = latest(session).orElse(new Entry(0, "", "", 0, Instant.EPOCH, 0, 0, 0));
    long number = previous.number() + 1;
    session.update(
        "INSERT INTO "
            + work.table("commits")
            + " VALUES (?, ?, ?, ?, ?, ?, statement_timestamp(), ?, ?, ?)",
        work.job(),
        number,
        commit.token(),
        commit.run(),
        bounded,
        commit.checkpoint(),
        previous.records() + commit.records(),
        previous.skipped() + commit.tallies().stream().mapToLong(Event.Tally::skipped).sum(),
        previous.unreadable() + unreadable);
    Map<String, TableEntry> before = counts.isEmpty() ? Map.of() : tables(session, number);
    for (var table : counts.entrySet()) {
      TableEntry earlier = before.get(table.getKey());
      TableCounts totals =
          (earlier == null ? TableCounts.NONE : earlier.totals()).plus(table.getValue());
      session.update(
          "INSERT INTO "
              + work.table("table_commits")
              + " VALUES (?, ?, ?, clock_timestamp(), ?, ?, ?, ?, ?, ?, ?, ?)",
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
   * entry stays, and so do the totals just before it.
   */
  public void prune(Session session, Duration retryFor) throws SQLException {
    long kept =
        session.one(
            """
        SELECT coalesce(min(CASE WHEN bounded AND committed_at >= now() - interval '1 hour' - interval '1 second' * %d
                                 THEN number - 1 END), max(number))
        FROM %s WHERE job = ?"""
                .formatted(retryFor.toSeconds(), work.table("commits")),
            row -> row.getLong(1),
            work.job());
    prune(
        session,
        "commits",
        "number < %d AND number < (SELECT max(number) FROM %s WHERE job = e.job AND bounded = e.bounded)"
            .formatted(kept, work.table("commits")));
    prune(
        session,
        "table_commits",
        "number < (SELECT max(number) FROM %s WHERE job = e.job AND table_name = e.table_name AND number <= %d)"
            .formatted(work.table("table_commits"), kept));
    prune(session, SourceTables.TABLE, SourceTables.superseded(work, kept));
    prune(
        session,
        "jobs",
        "submitted < (SELECT max(submitted) FROM %s WHERE job = e.job)"
            .formatted(work.table("jobs")));
  }

  /**
   * Deletes the job's rows of a table for which a condition holds, if no other job is in the way.
   */
  void prune(Session session, String name, String superseded) throws SQLException {
    String table = work.table(name);
    long pruned =
        session.transaction(
            inside -> {
              inside.execute("SET LOCAL lock_timeout = '1s'");
              return inside.update(
                  "DELETE FROM " + table + " e WHERE job = ? AND " + superseded, work.job());
            });
    if (pruned > 0) {
      session.execute("VACUUM " + table);
    }
  }
}
