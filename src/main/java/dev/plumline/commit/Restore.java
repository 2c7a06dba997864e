package dev.plumline.commit;

import static java.util.Objects.requireNonNull;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.db.Session;
import dev.plumline.ledger.Ledger;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Plan;
import java.io.DataInputStream;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;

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
      var location = AbstractFsCheckpointStorageAccess.resolveCheckpointPointer(path);
      CheckpointMetadata metadata;
      try (DataInputStream in =
          new DataInputStream(location.getMetadataHandle().openInputStream())) {
        metadata =
            Checkpoints.loadCheckpointMetadata(
                in, Restore.class.getClassLoader(), location.getExternalPointer());
      }
      OperatorStateHandle handle =
          metadata.getOperatorStates().stream()
              .filter(
                  operator ->
                      operator.getOperatorUid().filter(CommitOperator.UID::equals).isPresent())
              .flatMap(operator -> operator.getStates().stream())
              .flatMap(subtask -> subtask.getManagedOperatorState().stream())
              .filter(
                  candidate ->
                      candidate.getStateNameToPartitionOffsets().containsKey(CommitterState.NAME))
              .findFirst()
              .orElseThrow(
                  () -> new SetupException(path + " is not a savepoint of a Plumline job"));
      try (FSDataInputStream in = handle.openInputStream()) {
        in.seek(
            requireNonNull(handle.getStateNameToPartitionOffsets().get(CommitterState.NAME))
                .getOffsets()[0]);
        return CommitterState.FORMAT.read(new DataInputViewStreamWrapper(in));
      }
    } catch (IOException e) {
      throw new SetupException("Cannot read the savepoint " + path + ": " + e.getMessage(), e);
    }
  }
}
