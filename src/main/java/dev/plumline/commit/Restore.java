package dev.plumline.commit;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.db.Session;
import dev.plumline.flink.SavedState;
import dev.plumline.ledger.Ledger;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Plan;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Judges a savepoint or checkpoint before the job is submitted, so that a refusal moves nothing.
 * The committer judges it again when it starts.
 */
public final class Restore {
  private Restore() {}

  /** Says what a restore keeps and drops, a line each, or refuses it. */
  public static List<String> check(Session session, Plan plan, String path, boolean allowReplay)
      throws SQLException {
    if (plan.bounded()) {
      throw new SetupException(
          "A bounded run is one transaction and cannot start from the savepoint " + path);
    }
    CommitterState state = read(path);
    state.manifest().requireFits(plan);
    List<String> lines = new ArrayList<>(state.manifest().changes(plan));
    WorkSchema work = new WorkSchema(plan.job());
    String latest = work.exists(session) ? new Ledger(work).lastToken(session) : null;
    if (state.alreadyCommitted(latest).isEmpty()) {
      if (!allowReplay) {
        throw new SetupException(CommitterState.STALE);
      }
      lines.add("It is older than the last commit: what came after it is replayed");
    }
    return lines;
  }

  /** Whether it is of the ledger's last commit, and holds none that is still to be made. */
  public static boolean leavesNoCommitOpen(Session session, JobSpec job, String path)
      throws SQLException {
    CommitterState state = read(path);
    String latest = new Ledger(new WorkSchema(job)).lastToken(session);
    return state.alreadyCommitted(latest).orElse(-1) == state.pending().size();
  }

  private static CommitterState read(String path) {
    try {
      return new SavedState(path)
          .first(CommitOperator.UID, CommitterState.NAME, CommitterState.FORMAT)
          .orElseThrow(() -> new SetupException(path + " is not a savepoint of a Plumline job"));
    } catch (IOException e) {
      throw new SetupException("Cannot read the savepoint " + path + ": " + e.getMessage(), e);
    }
  }
}
