package dev.plumline.ledger;

import dev.plumline.change.Event.SourceTally;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.schema.Plan;
import dev.plumline.schema.SourceTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The source tables that a job has met: those that no entry takes, with their counts, and those
 * that each table takes. Only here do all readers and all runs meet.
 *
 * <p>As in the {@link Ledger}, a commit only inserts new totals, and superseded ones are pruned.
 */
public final class SourceTables {
  static final String TABLE = "source_tables";

  private SourceTables() {}

  /** A source table, and what takes it, as in a {@link SourceTally}. */
  private record Pairing(String source, @Nullable String table, boolean byName) {}

  /** The other source tables than this one that a table has taken. */
  public static List<String> others(Session session, Plan plan, String table, SourceTable source)
      throws SQLException {
    WorkSchema work = new WorkSchema(plan.job());
    return !work.hasTable(session, TABLE)
        ? List.of()
        : session.list(
            "SELECT source FROM %s WHERE job = ? AND table_name = ? AND source <> ?"
                .formatted(work.table(TABLE)),
            row -> row.getString(1),
            work.job(),
            table,
            plan.server().storable(source.shown()));
  }

  /** The records of each source table that no entry took, up to the commit of this number. */
  public static SortedMap<String, Long> untaken(Session session, JobSpec job, long upTo)
      throws SQLException {
    WorkSchema work = new WorkSchema(job);
    SortedMap<String, Long> untaken = new TreeMap<>();
    if (work.hasTable(session, TABLE)) {
      Map<Pairing, Long> totals = totals(session, work, upTo);
      totals.keySet().removeIf(pairing -> pairing.table() != null);
      totals.forEach((pairing, records) -> untaken.put(pairing.source(), records));
    }
    return untaken;
  }

  /**
   * Adds what a commit's readers have met, before the ledger gets the commit.
   *
   * @param truncated the ids of the tables for which the commit has a truncate
   * @return by table id, a warning for each further source table that is not safe there
   */
  public static Map<String, TableCounts> record(
      Session session, WorkSchema work, Server server, Commit commit, Set<String> truncated)
      throws SQLException {
    List<SourceTally> met =
        commit.tallies().stream().flatMap(tally -> tally.sources().stream()).toList();
    if (met.isEmpty()) {
      return Map.of();
    }
    Map<Pairing, Long> totals = totals(session, work, Long.MAX_VALUE);
    Map<@Nullable String, List<Pairing>> byTable = new HashMap<>();
    totals.keySet().forEach(pairing -> sourcesOf(byTable, pairing).add(pairing));
    Map<Pairing, Long> changed = new LinkedHashMap<>();
    Map<String, TableCounts> warnings = new HashMap<>();
    for (SourceTally tally : met) {
      String table = tally.table();
      Pairing pairing = new Pairing(server.storable(tally.name()), table, tally.byName());
      List<Pairing> others = sourcesOf(byTable, pairing);
      if (!totals.containsKey(pairing)) {
        if (others.size() >= (tally.byName() ? SourceTally.MOST_TAKEN : SourceTally.MOST_UNTAKEN)) {
          continue;
        }
        if (table != null) {
          warning(pairing, others, truncated.contains(table))
              .ifPresent(
                  text ->
                      warnings.merge(
                          table, TableCounts.warned(table + ": " + text), TableCounts::plus));
        }
        others.add(pairing);
      } else if (table != null) {
        continue;
      }
      changed.put(pairing, totals.merge(pairing, tally.records(), Long::sum));
    }
    if (!changed.isEmpty()) {
      insert(session, work, changed);
    }
    return warnings;
  }

  private static List<Pairing> sourcesOf(
      Map<@Nullable String, List<Pairing>> byTable, Pairing pairing) {
    return byTable.computeIfAbsent(pairing.table(), unused -> new ArrayList<>());
  }

  /**
   * A reader refuses a truncate of one source table among several, but knows only of earlier
   * commits.
   */
  private static Optional<String> warning(Pairing added, List<Pairing> others, boolean truncated) {
    String text =
        truncated
            ? "has taken both %s and %s, and a truncate of one may have removed the rows of both; run plumline sync"
            : "takes both %s and %s by their name, so their rows mix; give it an entry whose from names the one that is meant, or both";
    return others.stream()
        .filter(other -> !other.source().equals(added.source()))
        .filter(other -> truncated || (other.byName() && added.byName()))
        .findFirst()
        .map(other -> text.formatted(other.source(), added.source()));
  }

  private static void insert(Session session, WorkSchema work, Map<Pairing, Long> totals)
      throws SQLException {
    session.update(
        "INSERT INTO %s SELECT ?, ?, * FROM unnest(?::text[], ?::text[], ?::bigint[], ?::boolean[])"
            .formatted(work.table(TABLE)),
        work.job(),
        new Ledger(work).latest(session).map(Ledger.Entry::number).orElse(0L) + 1,
        totals.keySet().stream().map(Pairing::source).toArray(String[]::new),
        totals.keySet().stream().map(Pairing::table).toArray(String[]::new),
        totals.values().stream().mapToLong(Long::longValue).toArray(),
        totals.keySet().stream().map(Pairing::byName).toArray(Boolean[]::new));
  }

  private static Map<Pairing, Long> totals(Session session, WorkSchema work, long upTo)
      throws SQLException {
    return session.map(
        """
            SELECT source, table_name, by_name, max(skipped) FROM %s WHERE job = ? AND number <= %d
            GROUP BY source, table_name, by_name ORDER BY min(number), source"""
            .formatted(work.table(TABLE), upTo),
        row -> new Pairing(row.getString(1), row.getString(2), row.getBoolean(3)),
        row -> row.getLong(4),
        work.job());
  }

  /** Which rows {@code e} a later total has replaced, by the commit of this number. */
  static String superseded(WorkSchema work, long upTo) {
    return """
        table_name IS NULL AND EXISTS (SELECT 1 FROM %s l
          WHERE l.job = e.job AND l.source = e.source AND l.table_name IS NULL AND l.number > e.number AND l.number <= %d)"""
        .formatted(work.table(TABLE), upTo);
  }
}
