package dev.plumline.flink;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;

/** A savepoint or checkpoint, read without Flink running. */
public final class SavedState {
  private final CheckpointMetadata metadata;

  public SavedState(String path) throws IOException {
    var location = AbstractFsCheckpointStorageAccess.resolveCheckpointPointer(path);
    try (var in = new DataInputStream(location.getMetadataHandle().openInputStream())) {
      metadata =
          Checkpoints.loadCheckpointMetadata(
              in, SavedState.class.getClassLoader(), location.getExternalPointer());
    }
  }

  /** Its place in the sequence that a job's checkpoints and savepoints share. */
  public long id() {
    return metadata.getCheckpointId();
  }

  /** The first element of an operator's list state, which must not be compressed. */
  public <T> Optional<T> first(String uid, String name, StreamType.Codec<T> codec)
      throws IOException {
    List<OperatorStateHandle> handles =
        metadata.getOperatorStates().stream()
            .filter(operator -> operator.getOperatorUid().equals(Optional.of(uid)))
            .flatMap(operator -> operator.getStates().stream())
            .flatMap(subtask -> subtask.getManagedOperatorState().stream())
            .toList();
    for (OperatorStateHandle handle : handles) {
      var state = handle.getStateNameToPartitionOffsets().get(name);
      if (state != null) {
        try (FSDataInputStream in = handle.openInputStream()) {
          in.seek(state.getOffsets()[0]);
          return Optional.of(codec.read(new DataInputViewStreamWrapper(in)));
        }
      }
    }
    return Optional.empty();
  }
}
