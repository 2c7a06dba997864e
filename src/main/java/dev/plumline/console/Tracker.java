package dev.plumline.console;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Session;
import dev.plumline.ledger.DdlLog;
import dev.plumline.ledger.Ledger;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.SourceTables;
import dev.plumline.ledger.Status;
import dev.plumline.ledger.Status.TableStatus;
import dev.plumline.ledger.WorkSchema;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows one run in the target's ledger: it shows the first rejects, its DDL and each new warning,
 * and sums the run up. What it says has been committed.
 */
public final class Tracker {
  private static final Logger LOG = LoggerFactory.getLogger(Tracker.class);
  private static final int REJECTS_SHOWN = 5;
  private static final int LONGEST_REASON = 400;
  private static final Duration INTERVAL = Duration.ofSeconds(3);

  private final JobSpec job;
  private final Run run;

  /** Null for a bounded run. It commits once, and others of its name may commit while it runs. */
  private final @Nullable Status atStart;

  /** By number, the commits since then that are not this run's. */
  private final Map<Long, Summary> ofOthers = new ConcurrentHashMap<>();

  private long waitingAtStart;
  private final UntakenTables untaken = new UntakenTables();
  private final Set<String> warned = new HashSet<>();
  private final Set<String> rejectsShown = new HashSet<>();

  private final DdlLog ddl;
  private long ddlShown;
  private boolean ended;

  /** Notes the totals that a run starts from. */
  public Tracker(JobSpec job, Run run) throws SQLException {
    this.job = job;
    this.run = run;
    ddl = new DdlLog(new WorkSchema(job));
    try (Session first = Session.openOrExplain(job.target())) {
      ddlShown = ddl.count(first);
      if (job.source().input().bounded()) {
        atStart = null;
        return;
      }
      atStart = Status.totals(first, job);
      waitingAtStart = waiting(first);
      untaken.startFrom(SourceTables.untaken(first, job, atStart.commits()));
    }
  }

  /** Looks for news until the run ends, on a thread of its own, since the database may hang. */
  public void follow() {
    Thread thread = new Thread(this::lookUntilEnded, "plumline-tracker");
    thread.setDaemon(true);
    thread.start();
  }

  private void lookUntilEnded() {
    Session session = null;
    while (true) {
      LockSupport.parkNanos(INTERVAL.toNanos());
      try {
        if (session == null) {
          session = Session.open(job.target());
        }
        if (tell(session, false) == null) {
          return;
        }
      } catch (SQLException | RuntimeException e) {
        LOG.debug("Could not read the ledger", e);
        if (session != null) {
          session.close();
          session = null;
        }
      }
    }
  }

  /** Shows the last news, and gives what the run has committed. */
  public Summary end(Session last) throws SQLException {
    Summary summary = requireNonNull(tell(last, true));
    long further =
        summary.commits() == 0 ? 0 : new Ledger(new WorkSchema(job)).furtherRows(last, run.id());
    return summary.with(further, waitingAtStart, atStart == null ? 0 : waiting(last));
  }

  private long waiting(Session session) throws SQLException {
    return Status.waitingRows(session, new WorkSchema(job)).values().stream()
        .mapToLong(rows -> rows)
        .sum();
  }

  /** Takes off what bounded runs of its name have loaded, and what an earlier run left pending. */
  private Summary ofThisRun(Session from, Status before, Status now) throws SQLException {
    Summary summary = Summary.between(before, now);
    if (atStart == null || summary.commits() == 0) {
      return summary;
    }
    for (long number : new Ledger(new WorkSchema(job)).ofOtherRuns(from, run, before.commits())) {
      if (!ofOthers.containsKey(number)) {
        Summary other =
            Summary.between(
                Status.totalsAt(from, job, number - 1), Status.totalsAt(from, job, number));
        if (other.commits() == 1) {
          ofOthers.put(number, other);
        }
      }
    }
    for (var other : ofOthers.entrySet()) {
      summary = other.getKey() <= now.commits() ? summary.without(other.getValue()) : summary;
    }
    return summary;
  }

  /** Null once the run has ended. */
  private @Nullable Summary tell(Session from, boolean last) throws SQLException {
    long commit = atStart == null ? Status.lastCommitOf(from, job, run) : Long.MAX_VALUE;
    Status before = atStart == null ? Status.totalsAt(from, job, commit - 1) : atStart;
    Status now = Status.totalsAt(from, job, commit);
    Summary summary = ofThisRun(from, before, now);
    List<Event.Reject> rejects =
        summary.rejected() > 0 && wantsRejects()
            ? Status.rejectsBetween(from, job, before, now, REJECTS_SHOWN)
            : List.of();
    if (atStart == null && summary.skipped() > 0) {
      untaken.startFrom(SourceTables.untaken(from, job, before.commits()));
    }
    Map<String, Long> skipped =
        summary.skipped() > 0 ? SourceTables.untaken(from, job, now.commits()) : Map.of();
    long shown = ddlShown();
    List<DdlLog.Applied> applied = ddl.after(from, shown);
    synchronized (this) {
      if (ended) {
        return null;
      }
      ended = last;
      show(applied.stream().skip(ddlShown - shown).toList());
      warned.addAll(warnings(before));
      warnings(now).stream().filter(warned::add).forEach(Console::note);
      untaken.news(skipped, last || atStart == null).forEach(Console::note);
      for (Event.Reject reject : rejects) {
        String line = TextTable.oneLine(reject.origin() + ": " + reject.reason());
        if (wantsRejects() && rejectsShown.add(line)) {
          Console.note("Rejected " + Console.shortened(line, LONGEST_REASON));
        }
      }
    }
    return summary;
  }

  private synchronized long ddlShown() {
    return ddlShown;
  }

  private synchronized void show(List<DdlLog.Applied> applied) {
    applied.forEach(each -> Console.note("Changed: " + DdlText.statement(each)));
    DdlText.caveat(job, applied).ifPresent(Console::note);
    ddlShown += applied.size();
  }

  private synchronized boolean wantsRejects() {
    return rejectsShown.size() < REJECTS_SHOWN;
  }

  private static List<String> warnings(Status status) {
    return status.tables().stream()
        .flatMap(table -> table.totals().warnings().stream().map(text -> warning(table, text)))
        .toList();
  }

  public static String warning(TableStatus table, String text) {
    String named = text.contains(table.table()) ? "" : table.table() + ": ";
    return "Warning: " + named + TextTable.oneLine(text);
  }
}
