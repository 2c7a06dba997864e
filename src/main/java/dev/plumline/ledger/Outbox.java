package dev.plumline.ledger;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Receipt.Exported;
import dev.plumline.db.Database;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.export.Exports;
import dev.plumline.schema.Plan;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The export files that are committed and not yet published. A commit enters its files, and each is
 * struck off once it is visible. So any later run can finish the work, and can tell a file that was
 * lost from one that a reader has moved. A lost file stays listed until somebody deletes its row.
 */
public final class Outbox {
  static final String TABLE = "unpublished";

  private static final Logger LOG = LoggerFactory.getLogger(Outbox.class);
  private static final String REMOVED = "removed before it was published";
  private static final String IN_DOUBT =
      "removed before it was published, unless a reader moved it as the job broke off";
  private static final String LISTED = " WHERE job = ? AND path IN (SELECT unnest(?::text[]))";
  private static final int VACUUM_EVERY = 20;

  private final Plan plan;
  private final Run run;
  private final Database database;
  private final WorkSchema work;
  private long settlements;

  public Outbox(Plan plan, Run run, Database database) {
    this.plan = plan;
    this.run = run;
    this.database = database;
    this.work = new WorkSchema(plan.job());
  }

  /** Late in the commit, since on Greenplum other jobs cannot strike off until it ends. */
  public void enter(Session session, Commit commit) throws SQLException {
    List<Exported> files = commit.receipts(Exported.class);
    if (files.isEmpty()) {
      return;
    }

    session.update(
        "INSERT INTO %s SELECT ?::text, ?::text, ?::boolean, unnest(?::text[]), unnest(?::text[]), unnest(?::text[])"
            .formatted(work.table(TABLE)),
        work.job(),
        commit.run(),
        plan.bounded(),
        files.stream().map(Exported::table).toArray(String[]::new),
        files.stream().map(file -> Exports.path(file.handle())).toArray(String[]::new),
        files.stream()
            .map(file -> Base64.getEncoder().encodeToString(file.handle()))
            .toArray(String[]::new));
  }

  /**
   * Publishes the files of a commit that has just been made, and gives the paths that are lost.
   *
   * @param again whether another attempt may have published them
   */
  public List<String> publish(Commit commit, boolean again)
      throws IOException, InterruptedException {
    return publish(commit.handles(), again ? IN_DOUBT : REMOVED);
  }

  /** Fails a bounded run that has lost files. */
  public static void requireNone(List<String> lost) {
    if (!lost.isEmpty()) {
      throw new JobFailure(
          "The tables are loaded, but the export file %s was %s; let nothing clean up hidden files or new multipart uploads while the job runs"
              .formatted(lost.get(0), REMOVED));
    }
  }

  /** Publishes what earlier attempts and runs left, except for another run that is still alive. */
  public void publishLeftovers() throws SQLException, InterruptedException {
    try {
      publish(database.retrying(this::leftovers), IN_DOUBT);
    } catch (IOException e) {
      throw new JobFailure(
          "Export files of an earlier commit cannot be published: %s\nTo give them up, delete their rows from %s.%s."
              .formatted(e.getMessage(), plan.job().target().workSchema(), TABLE),
          e);
    }
  }

  private List<byte[]> leftovers(Session session) throws SQLException {
    record Listed(String run, boolean bounded, String handle) {}
    Map<String, Boolean> ended = new HashMap<>(Map.of(run.id(), true));
    List<byte[]> handles = new ArrayList<>();
    List<Listed> entries =
        session.list(
            "SELECT run, bounded, handle FROM %s WHERE job = ? AND lost IS NULL"
                .formatted(work.table(TABLE)),
            row -> new Listed(row.getString(1), row.getBoolean(2), row.getString(3)),
            work.job());
    for (Listed entry : entries) {
      if (!ended.containsKey(entry.run())) {
        boolean displaced = !entry.bounded() && !plan.bounded();
        ended.put(entry.run(), displaced || work.hasEnded(session, entry.run()));
      }
      if (ended.getOrDefault(entry.run(), false)) {
        handles.add(Base64.getDecoder().decode(entry.handle()));
      }
    }
    return handles;
  }

  /** What is published is struck off even if the rest fails. Gives the paths that are lost. */
  private List<String> publish(List<byte[]> handles, String verdict)
      throws IOException, InterruptedException {
    if (handles.isEmpty()) {
      return List.of();
    }
    Set<String> published = ConcurrentHashMap.newKeySet();
    List<String> lost = List.of();
    try {
      lost = Exports.publish(plan, handles, published::add);
      lost.forEach(path -> LOG.warn("The export file {} was {}", path, verdict));
      return lost;
    } finally {
      settle(published, lost, verdict);
    }
  }

  private void settle(Collection<String> published, List<String> lost, String verdict)
      throws InterruptedException {
    String table = work.table(TABLE);
    try {
      database.retrying(
          session -> {
            session.update(
                "DELETE FROM " + table + LISTED, work.job(), published.toArray(String[]::new));
            if (!lost.isEmpty()) {
              String mark = "UPDATE " + table + " SET lost = ?" + LISTED;
              session.update(mark, verdict, work.job(), lost.toArray(String[]::new));
            }
            if (plan.server().greenplum() && settlements++ % VACUUM_EVERY == 0) {
              session.execute("VACUUM " + table);
            }
            return true;
          });
    } catch (SQLException e) {
      if (!plan.bounded()) {
        throw new JobFailure(
            "The published export files could not be recorded: " + Fault.describe(e), e);
      }
      LOG.warn("The next run records the published export files: {}", Fault.describe(e));
    }
  }

  /** The paths of this run's files that are lost. */
  public List<String> lost(Session session) throws SQLException {
    return session.list(
        "SELECT path FROM %s WHERE job = ? AND run = ? AND lost IS NOT NULL"
            .formatted(work.table(TABLE)),
        row -> row.getString(1),
        work.job(),
        run.id());
  }

  /** By table id, a warning for each table whose export has lost files. */
  static Map<String, TableCounts> warnings(Session session, WorkSchema work) throws SQLException {
    if (!work.hasTable(session, TABLE)) {
      return Map.of();
    }
    return session.map(
        """
              SELECT DISTINCT ON (table_name) table_name, count(*) OVER (PARTITION BY table_name), path, lost
              FROM %s WHERE job = ? AND lost IS NOT NULL ORDER BY table_name, path"""
            .formatted(work.table(TABLE)),
        row -> row.getString(1),
        row -> missing(row.getLong(2), row.getString(3), row.getString(4)),
        work.job());
  }

  private static TableCounts missing(long files, String path, String verdict) {
    return TableCounts.warned(
        "%s export file%s missing, as the work schema's table %s lists: %s was %s"
            .formatted(files, files == 1 ? " is" : "s are", TABLE, path, verdict));
  }
}
