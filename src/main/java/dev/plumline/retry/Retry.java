package dev.plumline.retry;

import dev.plumline.config.JobSpec;
import dev.plumline.db.Activity;
import dev.plumline.db.Database;
import dev.plumline.db.Session;
import dev.plumline.decode.Shapes;
import dev.plumline.follow.TargetShapes;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.retry.RetryReport.Left;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import dev.plumline.schema.TableChoice;
import dev.plumline.schema.Target;
import dev.plumline.stage.SideStaging;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * {@code retry}: loads the rejects that now fit, a batch at a time and in their first order. It
 * goes over them again while that removes any, since one may need another, or be replaced by it.
 */
public final class Retry {
  private static final int MOST_REASONS = 100;

  private final Database database;
  private final SideStaging staging;
  private final Rereader rereader;
  private final RejectList list;
  private final Activity activity;
  private final Map<String, Long> loaded = new HashMap<>();
  private final Map<String, Long> replaced = new HashMap<>();
  private final Map<List<String>, Left> left = new LinkedHashMap<>();

  private Retry(
      Database database,
      SideStaging staging,
      Rereader rereader,
      RejectList list,
      Activity activity) {
    this.database = database;
    this.staging = staging;
    this.rereader = rereader;
    this.list = list;
    this.activity = activity;
  }

  /** Without a choice that says otherwise, it also tries the rejects that belong to no table. */
  public static RetryReport run(JobSpec job, TableChoice choice, Activity activity)
      throws SQLException, InterruptedException {
    WorkSchema work = new WorkSchema(job);
    RejectList list = new RejectList(work);
    Plan plan;
    Run run;
    Set<String> tables;
    Instant until;
    try (Session session = Session.openOrExplain(job.target())) {
      plan = Planner.plan(job.withoutFlink(), session, List.of());
      Set<String> rejected = work.exists(session) ? list.counts(session).keySet() : Set.of();
      Set<String> all = new TreeSet<>(rejected);
      plan.targets().stream().map(Target::id).forEach(all::add);
      tables = new TreeSet<>(choice.among(all));
      tables.retainAll(rejected);
      if (tables.isEmpty()) {
        return new RetryReport(List.of(), List.of(), List.of());
      }
      work.check(session);
      work.create(session, plan.server());
      run = Run.submit(session, false);
      activity.doing("Reading rejects");
      until = session.transaction(inside -> lastReject(inside, work));
    }
    try (Database database = work.connect(plan, run);
        Shapes shapes = TargetShapes.factory(plan, run).open();
        SideStaging staging = new SideStaging(plan, run)) {
      Retry retry = new Retry(database, staging, new Rereader(plan, shapes), list, activity);
      // All that can have markers must have them before any is loaded, which would look like news.
      retry.pass(tables, until, false);
      while (retry.pass(tables, until, true) > 0 && !retry.left.isEmpty()) {
        activity.doing("Going over the rejects that are left");
      }
      return database.retrying(session -> retry.report(session, tables));
    }
  }

  /** Later ones are left to the next retry, so that this one ends. */
  private static Instant lastReject(Session session, WorkSchema work) throws SQLException {
    session.lock(work.commitLock());
    UnnotedRejects.separate(session, work);
    return session.one(
        "SELECT coalesce(max(rejected_at), 'epoch') FROM %s WHERE job = ?"
            .formatted(work.table("rejects")),
        row -> row.getTimestamp(1).toInstant(),
        work.job());
  }

  /** Gives how many rejects it has removed. */
  private long pass(Set<String> tables, Instant until, boolean loads)
      throws SQLException, InterruptedException {
    left.clear();
    long removed = 0;
    long seen = 0;
    for (Instant done = Instant.EPOCH; ; ) {
      activity.doing(loads ? "Loading rejects" : "Reading rejects", seen);
      Instant after = done;
      List<StoredReject> rejects =
          database.retrying(session -> list.batch(session, tables, after, until, rereader.flat()));
      if (rejects.isEmpty()) {
        return removed;
      }
      List<Retrial> read = rereader.read(rejects);
      Session.Work<RetryBatch> work =
          session -> {
            RetryBatch batch = new RetryBatch(session, rereader.plan(), staging, read);
            return loads ? batch.load() : batch;
          };
      RetryBatch batch = database.retrying(session -> session.transaction(work));
      staging.clear();
      rejects.forEach(reject -> count(reject, batch));
      removed += batch.loaded.size() + batch.replaced.size();
      seen += rejects.size();
      done = rejects.get(rejects.size() - 1).id();
    }
  }

  private void count(StoredReject reject, RetryBatch batch) {
    if (batch.loaded.contains(reject.id())) {
      loaded.merge(reject.table(), 1L, Long::sum);
    } else if (batch.replaced.contains(reject.id())) {
      replaced.merge(reject.table(), 1L, Long::sum);
    }
    batch.whyLeft(reject.id()).ifPresent(why -> leave(reject, why));
  }

  private void leave(StoredReject reject, String why) {
    boolean named = left.size() < MOST_REASONS || left.containsKey(List.of(reject.table(), why));
    String reason = named ? why : "other reasons, which the rejects table has";
    left.merge(
        List.of(reject.table(), reason),
        new Left(reject.table(), reason, 1, reject.origin()),
        (first, one) -> new Left(first.table(), reason, first.rejects() + 1, first.origin()));
  }

  private RetryReport report(Session session, Set<String> tables) throws SQLException {
    List<Left> reasons = new ArrayList<>(left.values());
    reasons.sort(Comparator.comparingLong(Left::rejects).reversed());
    Map<String, Long> remaining = list.counts(session);
    List<String> notes = new ArrayList<>();
    for (Feed feed : rereader.plan().feeds()) {
      if (feed.spec().export() != null && loaded.containsKey(feed.target().id())) {
        notes.add(
            feed.target().merges() && !rereader.plan().bounded()
                ? "The job exports the records that were loaded into "
                    + feed.target().id()
                    + " when it next runs, or now if it does."
                : "The export of "
                    + feed.target().id()
                    + " may lack the rows that were loaded: retry writes no files.");
      }
    }
    return new RetryReport(
        tables.stream()
            .map(
                id ->
                    new RetryReport.Tally(
                        id,
                        loaded.getOrDefault(id, 0L),
                        replaced.getOrDefault(id, 0L),
                        remaining.getOrDefault(id, 0L)))
            .toList(),
        reasons,
        notes);
  }
}
