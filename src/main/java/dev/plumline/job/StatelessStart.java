package dev.plumline.job;

import static java.util.stream.Collectors.joining;

import dev.plumline.change.Positions;
import dev.plumline.config.SetupException;
import dev.plumline.db.Session;
import dev.plumline.ledger.Claim;
import dev.plumline.ledger.PositionLog;
import dev.plumline.ledger.PositionLog.AfterCommit;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.Status;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.source.Connector;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Where a run begins if it has no state, judged by what the commits of its name reached.
 *
 * @param after the commit that it goes on after; null if it begins where the job file says
 * @param read the positions that it goes on from
 * @param warnings by table id, what is lost
 * @param refusal why it may not start so
 */
record StatelessStart(
    @Nullable Long after,
    Positions read,
    Map<String, List<String>> warnings,
    @Nullable String refusal) {

  /**
   * Judges a start, and claims the job's name in the same transaction if the judgement rests on the
   * last commit. An earlier run that is still going can then add no other.
   */
  static StatelessStart claim(Session session, Plan plan, Run run, Start start)
      throws SQLException {
    if (!restsOnCommits(plan, start)) {
      return plain();
    }
    return session.transaction(
        inside -> {
          new Claim(plan, run).takeAhead(session);
          StatelessStart judged = judge(session, plan, start);
          if (judged.refusal != null) {
            throw new SetupException(judged.refusal);
          }
          return judged;
        });
  }

  /** What a check says, a line each. It cannot know whether the run will have state. */
  static List<String> preview(Session session, Plan plan, Start start) throws SQLException {
    return restsOnCommits(plan, start) ? judge(session, plan, start).lines(start) : List.of();
  }

  private static StatelessStart plain() {
    return new StatelessStart(null, new Positions(), Map.of(), null);
  }

  private static boolean restsOnCommits(Plan plan, Start start) {
    if (plan.bounded() && start.fromTarget()) {
      throw new SetupException(
          "--from-target is for a continuous job. A bounded run is one transaction, and reads all of its input");
    }
    return start.fromTarget()
        || (!plan.bounded()
            && start.savepoint() == null
            && !start.allowReplay()
            && plan.accumulates());
  }

  private static StatelessStart judge(Session session, Plan plan, Start start) throws SQLException {
    List<AfterCommit> commits = new PositionLog(plan.job()).read(session);
    if (commits.isEmpty()) {
      return plain();
    }
    AfterCommit last = commits.get(0);
    if (!start.fromTarget()) {
      String refusal = refusal(session, plan, commits);
      Map<String, List<String>> lost = refusal == null ? warnings(plan, last, List.of()) : Map.of();
      return new StatelessStart(null, new Positions(), lost, refusal);
    }
    Positions stream = last.positions();
    if (stream == null) {
      throw new SetupException(
          """
          --from-target: commit %d, the last of the job %s, recorded no source positions. Release 1.0 records none.
          Resume from a savepoint or checkpoint. If there is none, start with --allow-replay and an empty --state-dir: appends and exports then repeat."""
              .formatted(last.commit(), plan.job().name()));
    }
    // A job that only merges may read again what a later bounded run has loaded, which is safe.
    Positions read = plan.accumulates() ? PositionLog.reached(commits).orElseThrow() : stream;
    List<String> lost = new ArrayList<>(passedOver(stream, read));
    lost.addAll(Connector.of(plan.job()).resumeAt(read));
    return new StatelessStart(
        commits.get(commits.size() - 1).commit(), read, warnings(plan, last, lost), null);
  }

  /** Nothing says where a bounded run began, so it may have left a gap. */
  private static List<String> passedOver(Positions stream, Positions read) {
    List<String> gaps = new ArrayList<>();
    new TreeMap<>(stream.partitions())
        .forEach(
            (name, was) -> {
              long next = read.partitions().getOrDefault(name, was).offset();
              if (next > was.offset()) {
                gaps.add(
                    "The records of %s from offset %d to %d are passed over, since a bounded run has read up to there; any that it did not read are not loaded"
                        .formatted(name, Math.max(0, was.offset()), next - 1));
              }
            });
    return gaps;
  }

  /** Why the job may not begin where its file says, if it would repeat records. */
  private static @Nullable String refusal(Session session, Plan plan, List<AfterCommit> commits)
      throws SQLException {
    Set<String> fed = Status.totals(session, plan.job()).tablesWith(totals -> totals.records() > 0);
    String tables =
        plan.feeds().stream()
            .filter(feed -> feed.accumulates() && fed.contains(feed.id()))
            .map(Feed::id)
            .collect(joining(", "));
    if (tables.isEmpty()) {
      return null;
    }
    for (AfterCommit reached : commits) {
      Optional<String> repeat = Connector.of(plan.job()).firstRepeat(reached.positions());
      if (repeat.isPresent()) {
        boolean known = reached.positions() != null;
        String fromTarget =
            known
                ? "Pass --from-target to go on where the last commit left the source."
                : "--from-target is no way on yet, since the last commit recorded no positions.";
        return """
            The job %s has commits. Without state it %s read %s again, and append or export records of %s a second time.
            Choose a way on:
              Resume from its savepoint or checkpoint, with --from-savepoint PATH or flink run -s PATH.
              %s
              Pass --allow-replay to load the records again."""
            .formatted(
                plan.job().name(), known ? "would" : "may", repeat.get(), tables, fromTarget);
      }
    }
    return null;
  }

  private static Map<String, List<String>> warnings(
      Plan plan, AfterCommit last, List<String> ofAll) {
    Map<String, List<String>> warnings = new LinkedHashMap<>();
    for (Feed feed : plan.feeds()) {
      List<String> own = new ArrayList<>(ofAll);
      if (last.unfinishedExports().contains(feed.id())) {
        own.add(
            "The export of %s lacks rows: those that were in files not yet closed at commit %d were lost with the job's state"
                .formatted(feed.id(), last.commit()));
      }
      if (!own.isEmpty()) {
        warnings.put(feed.id(), own);
      }
    }
    return warnings;
  }

  /** What the user is told, a line each. */
  List<String> lines(Start start) {
    List<String> lines = new ArrayList<>();
    if (refusal != null) {
      lines.add("It is refused. " + refusal);
    } else if (after != null) {
      lines.add("Going on from the target's commit " + after + ", with empty keyed state");
    } else if (start.fromTarget()) {
      lines.add("--from-target: the target has no commit of this job, so this is its first start");
    }
    warnings.values().stream()
        .flatMap(List::stream)
        .distinct()
        .forEach(warning -> lines.add("Warning: " + warning));
    return lines;
  }
}
