package dev.plumline.verify;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Activity;
import dev.plumline.db.Session;
import dev.plumline.ledger.RunSession;
import dev.plumline.ledger.TableCounts;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Planner;
import dev.plumline.schema.TableChoice;
import dev.plumline.upstream.Upstream;
import dev.plumline.verify.Pairings.Pairing;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * {@code verify} and {@code sync}. All that they keep in the target is in temporary tables, so
 * nothing is left when they are killed.
 */
public final class Mending implements AutoCloseable {
  private final Plan plan;
  private final Session session;
  private final Upstream upstream;
  private final Activity activity;
  private final Copier copier;
  private final LiveJob job;
  private final List<Finding> findings = new ArrayList<>();

  private Mending(Plan plan, Session session, Upstream upstream, Activity activity) {
    this.plan = plan;
    this.session = session;
    this.upstream = upstream;
    this.activity = activity;
    copier = new Copier(session, upstream.database());
    job = new LiveJob(session, plan.job(), activity);
  }

  /** Connects to both databases, for one command. */
  public static Mending open(JobSpec job, Activity activity) throws SQLException {
    if (job.upstream() == null) {
      throw new SetupException(
          "The job has no upstream to compare its tables with; set upstream.url to the database that its stream comes from");
    }
    Session session = Session.openOrExplain(job.target());
    try {
      Plan plan = Planner.empty(job, session);
      RunSession.prefer(session, plan);
      return new Mending(plan, session, Upstream.open(job), activity);
    } catch (SQLException | RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /** Compares the tables, and gives what it found in the order of their names. */
  public List<Finding> verify(TableChoice choice) throws SQLException, InterruptedException {
    List<Comparison> tables = comparisons(chosen(choice));
    // A table, a column or its width may be in flight too.
    boolean lacks =
        findings.stream().anyMatch(finding -> finding.verdict() == Finding.Verdict.ABSENT)
            || tables.stream()
                .anyMatch(table -> table.mirror.lacksColumns() || table.mirror.mayWiden());
    if (lacks && job.catchUp()) {
      findings.clear();
      tables = comparisons(chosen(choice));
    }
    for (Comparison table : tables) {
      table.attempt(() -> table.lookAtAll(false));
    }
    job.settle(tables);
    for (Comparison table : tables) {
      table.attempt(() -> table.finish(TableCounts.NONE, table.suspects.rows(Suspects.STANDING)));
    }
    return findings(tables, Map.of());
  }

  /**
   * Makes the tables equal to upstream, and tells how it went.
   *
   * @param allowDeletes whether it may delete most of a table, or all of it
   */
  public List<Finding> sync(TableChoice choice, boolean allowDeletes)
      throws SQLException, InterruptedException {
    // Each would take the other's rows for the job's.
    activity.doing("Waiting for any other sync of the job to end");
    session.execute(
        "SELECT pg_advisory_lock("
            + new WorkSchema(plan.job()).lock("sync " + plan.job().name())
            + ")");
    for (String sql : plan.job().target().initSql()) {
      session.executeSetting("target.init-sql", sql);
    }
    List<Pairing> chosen = chosen(choice);
    Fitting fitting = new Fitting(plan, session, upstream);
    Map<String, List<String>> changes = fitting.fit(chosen, activity);
    List<Comparison> tables = comparisons(changes.isEmpty() ? chosen : chosen(choice));
    if (fitting.widen(tables)) {
      findings.clear();
      tables = comparisons(chosen(choice));
    }
    new Sync(session, copier, job, activity).run(tables, allowDeletes);
    return findings(tables, changes);
  }

  /** Whether the job has run and does not run now, so that its source may hold changes. */
  public boolean jobIsPaused() throws SQLException {
    return job.paused();
  }

  private List<Pairing> chosen(TableChoice choice) throws SQLException {
    List<Pairing> all = new Pairings(plan, session, upstream).all();
    Set<String> ids = choice.among(all.stream().map(pairing -> pairing.table().id()).toList());
    boolean wanted = plan.job().tables().stream().anyMatch(TableSpec::mirrors);
    if (wanted && all.stream().allMatch(pairing -> pairing.sourceNames().isEmpty())) {
      throw new SetupException(
          "No table of upstream %s goes to a table of the job%s, so nothing can be compared. Check upstream.url, and that from matches a table's name"
              .formatted(
                  upstream.database(),
                  all.isEmpty() ? "" : ", such as " + all.get(0).table().id()));
    }
    return all.stream().filter(pairing -> ids.contains(pairing.table().id())).toList();
  }

  /** Of the tables that can be compared, parents first. The others have their findings now. */
  private List<Comparison> comparisons(List<Pairing> pairings) throws SQLException {
    Mirrors mirrors = new Mirrors(plan, session, upstream);
    Map<String, Mirror> unplaced = new LinkedHashMap<>();
    for (Pairing pairing : pairings) {
      String id = pairing.table().id();
      try {
        unplaced.put(id, mirrors.of(unplaced.size(), pairing));
      } catch (Mirrors.Incomparable e) {
        findings.add(
            Finding.of(id, e.verdict, pairing.sourceNames(), String.valueOf(e.getMessage())));
      }
    }
    List<Comparison> ordered = new ArrayList<>();
    List.copyOf(unplaced.keySet()).forEach(id -> place(id, unplaced, ordered));
    return ordered;
  }

  private void place(String id, Map<String, Mirror> unplaced, List<Comparison> ordered) {
    Mirror mirror = unplaced.remove(id);
    if (mirror != null) {
      mirror.target().table().parents().forEach(parent -> place(parent, unplaced, ordered));
      ordered.add(new Comparison(session, copier, activity, mirror));
    }
  }

  private List<Finding> findings(List<Comparison> tables, Map<String, List<String>> changes) {
    tables.forEach(table -> findings.add(table.finding()));
    return findings.stream()
        .map(finding -> finding.after(changes.getOrDefault(finding.table(), List.of())))
        .sorted(Comparator.comparing(Finding::table))
        .toList();
  }

  @Override
  public void close() {
    copier.close();
    upstream.close();
    session.close();
  }
}
