package dev.plumline.ledger;

import dev.plumline.change.Positions;
import dev.plumline.change.StoredJson;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The source positions that a job's commits reached, in the table {@code positions}. Each row is a
 * {@link Bookmark} under its commit's token, and a whole one supersedes those before it. Bounded
 * and continuous runs have a series each. Like the ledger, a commit only inserts.
 */
public final class PositionLog {
  static final String TABLE = "positions";
  private static final StoredJson<Bookmark> FORMAT =
      new StoredJson<>("A source position", Bookmark.class);

  /**
   * Where a commit left the job.
   *
   * @param positions null if the commit recorded none
   * @param unfinishedExports the tables that had rows in export files that were not yet closed
   */
  public record Reached(
      long commit, @Nullable Positions positions, Set<String> unfinishedExports) {}

  private final WorkSchema work;

  public PositionLog(JobSpec job) {
    this.work = new WorkSchema(job);
  }

  /** Records a commit's bookmark. The caller holds the commit lock. */
  public void record(
      Session session, Commit commit, boolean bounded, @Nullable String previousToken)
      throws SQLException {
    if (commit.bookmark() != null) {
      append(session, commit.bookmark(), bounded, commit.token(), previousToken);
    }
  }

  /** Records positions that moved with no record read since the commit that has this token. */
  public void amend(Session session, Bookmark bookmark, String token) throws SQLException {
    session.transaction(
        inside -> {
          session.execute("SELECT pg_advisory_xact_lock(" + work.commitLock() + ")");
          if (new Ledger(work)
              .latestContinuous(session)
              .map(Ledger.Entry::token)
              .equals(Optional.of(token))) {
            append(session, bookmark, false, token, token);
          }
          return true;
        });
  }

  /** A part is left out unless the commit before it has its positions too. */
  private void append(
      Session session,
      Bookmark bookmark,
      boolean bounded,
      String token,
      @Nullable String previousToken)
      throws SQLException {
    Optional<Last> last = last(session, bounded);
    if (bookmark.whole() || last.filter(row -> row.token().equals(previousToken)).isPresent()) {
      session.update(
          "INSERT INTO " + work.table(TABLE) + " VALUES (?, ?, ?, ?, ?, ?)",
          work.job(),
          bounded,
          last.map(Last::number).orElse(0L) + 1,
          token,
          bookmark.whole(),
          bytes(bookmark));
    }
  }

  private record Last(long number, String token) {}

  private Optional<Last> last(Session session, boolean bounded) throws SQLException {
    return session
        .list(
            "SELECT number, token FROM %s WHERE job = ? AND bounded = ? ORDER BY number DESC LIMIT 1"
                .formatted(work.table(TABLE)),
            row -> new Last(row.getLong(1), row.getString(2)),
            work.job(),
            bounded)
        .stream()
        .findFirst();
  }

  /**
   * Where the last continuous commit left the job, and then the same of a bounded run that came
   * after it. Either may be missing.
   */
  public List<Reached> read(Session session) throws SQLException {
    List<Reached> reached = new ArrayList<>();
    if (work.exists(session)) {
      Ledger ledger = new Ledger(work);
      Optional<Ledger.Entry> latest = ledger.latest(session);
      Optional<Ledger.Entry> continuous = ledger.latestContinuous(session);
      if (continuous.isPresent()) {
        reached.add(read(session, continuous.get(), false));
      }
      if (latest.isPresent()
          && latest.get().number() > continuous.map(Ledger.Entry::number).orElse(0L)) {
        reached.add(read(session, latest.get(), true));
      }
    }
    return reached;
  }

  private Reached read(Session session, Ledger.Entry commit, boolean bounded) throws SQLException {
    record Row(String token, Bookmark bookmark) {}
    List<Row> rows =
        !work.hasTable(session, TABLE)
            ? List.of()
            : session.list(
                "SELECT token, content FROM %s WHERE job = ? AND bounded = %s AND number >= %s ORDER BY number"
                    .formatted(work.table(TABLE), bounded, lastWhole(bounded)),
                row -> new Row(row.getString(1), bookmark(row.getBytes(2))),
                work.job());
    // A run that is still going may have committed again since the ledger was read.
    int count = rows.stream().map(Row::token).toList().lastIndexOf(commit.token()) + 1;
    if (count == 0) {
      return new Reached(commit.number(), null, Set.of());
    }
    Positions positions = new Positions();
    rows.subList(0, count).forEach(row -> positions.putAll(row.bookmark().positions()));
    positions.forgetGoneFiles();
    return new Reached(
        commit.number(), positions, rows.get(count - 1).bookmark().unfinishedExports());
  }

  /** Drops what is superseded. */
  public void prune(Session session) throws SQLException {
    new Ledger(work)
        .prune(
            session,
            TABLE,
            "number < CASE WHEN bounded THEN %s ELSE %s END"
                .formatted(lastWhole(true), lastWhole(false)));
  }

  private String lastWhole(boolean bounded) {
    return "(SELECT max(number) FROM %s WHERE job = %s AND bounded = %s AND whole)"
        .formatted(work.table(TABLE), Sql.literal(work.job()), bounded);
  }

  private static byte[] bytes(Bookmark bookmark) {
    try {
      return FORMAT.toBytes(bookmark);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Bookmark bookmark(byte[] bytes) {
    try {
      return FORMAT.fromBytes(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
