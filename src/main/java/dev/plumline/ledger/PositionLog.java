package dev.plumline.ledger;

import dev.plumline.change.Positions;
import dev.plumline.change.StoredJson;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.util.function.FunctionUtils;
import org.jspecify.annotations.Nullable;

/**
 * The source positions that a job's commits reached, in the table {@code positions}. Each row is a
 * {@link Bookmark} under its commit's token, and a whole one supersedes those before it. Bounded
 * and continuous runs have a series each. Like the ledger, a commit only inserts.
 */
public record PositionLog(WorkSchema work) {
  static final String TABLE = "positions";
  private static final StoredJson<Bookmark> FORMAT =
      new StoredJson<>("A source position", Bookmark.class);

  /**
   * Where a commit left the job.
   *
   * @param positions null if the commit recorded none
   * @param unfinishedExports the tables that had rows in export files that were not yet closed
   */
  public record AfterCommit(
      long commit, @Nullable Positions positions, Set<String> unfinishedExports) {}

  public PositionLog(JobSpec job) {
    this(new WorkSchema(job));
  }

  /** Records positions that moved with no record read since the commit that has this token. */
  public void amend(Session session, Bookmark bookmark, String token) throws SQLException {
    session.atomically(
        inside -> {
          session.lock(work.commitLock());
          if (token.equals(new Ledger(work).lastToken(session))) {
            append(session, bookmark, false, token, token);
          }
        });
  }

  /**
   * Records a commit's bookmark. A part is left out unless the commit before it has its positions
   * too. The caller holds the commit lock.
   */
  public void append(
      Session session,
      Bookmark bookmark,
      boolean bounded,
      String token,
      @Nullable String previousToken)
      throws SQLException {
    record Last(long number, String token) {}
    Optional<Last> last =
        session.first(
            "SELECT number, token FROM %s WHERE job = ? AND bounded = ? ORDER BY number DESC LIMIT 1"
                .formatted(work.table(TABLE)),
            row -> new Last(row.getLong(1), row.getString(2)),
            work.job(),
            bounded);
    if (bookmark.whole() || last.filter(row -> row.token().equals(previousToken)).isPresent()) {
      session.update(
          "INSERT INTO " + work.table(TABLE) + " VALUES (?, ?, ?, ?, ?, ?)",
          work.job(),
          bounded,
          last.map(Last::number).orElse(0L) + 1,
          token,
          bookmark.whole(),
          FunctionUtils.uncheckedFunction(FORMAT::toBytes).apply(bookmark));
    }
  }

  /**
   * Where the last continuous commit left the job, and then the same of a bounded run that came
   * after it. Either may be missing.
   */
  public List<AfterCommit> read(Session session) throws SQLException {
    List<AfterCommit> reached = new ArrayList<>();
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

  /** Where a continuous run goes on. Empty if a commit should have recorded that, and has not. */
  public Optional<Positions> committed(Session session) throws SQLException {
    return reached(read(session));
  }

  /** The same of what was {@link #read}. */
  public static Optional<Positions> reached(List<AfterCommit> commits) {
    if (commits.isEmpty()) {
      return Optional.of(new Positions());
    }
    Positions latest = commits.get(commits.size() - 1).positions();
    return Optional.ofNullable(commits.get(0).positions())
        .map(first -> latest == null ? first : first.overlaidBy(latest));
  }

  private AfterCommit read(Session session, Ledger.Entry commit, boolean bounded)
      throws SQLException {
    record Logged(String token, Bookmark bookmark) {}
    List<Logged> rows =
        !work.hasTable(session, TABLE)
            ? List.of()
            : session.list(
                "SELECT token, content FROM %s WHERE job = ? AND bounded = %s AND number >= %s ORDER BY number"
                    .formatted(work.table(TABLE), bounded, lastWhole(bounded)),
                row ->
                    new Logged(
                        row.getString(1),
                        FunctionUtils.uncheckedFunction(FORMAT::fromBytes).apply(row.getBytes(2))),
                work.job());
    // A run that is still going may have committed again since the ledger was read.
    int count = rows.stream().map(Logged::token).toList().lastIndexOf(commit.token()) + 1;
    if (count == 0) {
      return new AfterCommit(commit.number(), null, Set.of());
    }
    Positions positions = new Positions();
    rows.subList(0, count).forEach(row -> positions.putAll(row.bookmark().positions()));
    positions.forgetGoneFiles();
    return new AfterCommit(
        commit.number(), positions, rows.get(count - 1).bookmark().unfinishedExports());
  }

  /** Drops what is superseded. */
  public void prune(Session session) throws SQLException {
    String superseded = "number < CASE WHEN bounded THEN %s ELSE %s END";
    work.prune(session, TABLE, superseded.formatted(lastWhole(true), lastWhole(false)));
  }

  private String lastWhole(boolean bounded) {
    return "(SELECT max(number) FROM %s WHERE job = %s AND bounded = %s AND whole)"
        .formatted(work.table(TABLE), Sql.literal(work.job()), bounded);
  }
}
