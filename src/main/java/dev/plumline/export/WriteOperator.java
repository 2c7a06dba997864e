package dev.plumline.export;

import dev.plumline.change.Receipt;
import dev.plumline.flink.Tasks;
import dev.plumline.schema.Plan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.runtime.io.PullingAsyncDataInput.EndOfDataStatus;
import org.apache.flink.runtime.state.OperatorStateCheckpointOutputStream;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StatePartitionStreamProvider;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;

/**
 * Gathers lines into files, and gives a receipt for each that it closes.
 *
 * <p>Unfinished files are streamed into raw operator state, one partition each. So they need no
 * heap, Flink deals them out on rescaling, and a savepoint needs nothing but itself, however often
 * it is restored.
 */
final class WriteOperator extends AbstractStreamOperator<Receipt>
    implements OneInputStreamOperator<Lines, Receipt>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  private final Plan plan;
  private transient @Nullable Path scratch;
  private transient PartFiles files;

  WriteOperator(Plan plan) {
    this.plan = plan;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    String[] places =
        getContainingTask().getEnvironment().getIOManager().getSpillingDirectoriesPaths();
    int subtask = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    scratch = Files.createTempDirectory(Path.of(places[subtask % places.length]), "export-");
    files =
        new PartFiles(
            plan,
            scratch,
            PartFiles.Limits.USUAL,
            Tasks.clock(this),
            file -> output.collect(new StreamRecord<>(file)));
    for (StatePartitionStreamProvider partition : context.getRawOperatorStateInputs()) {
      files.restore(partition.getStream());
    }
  }

  @Override
  public void processElement(StreamRecord<Lines> element) throws IOException {
    element.getValue().news().forEach(files::learn);
    files.add(element.getValue().entries());
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws IOException {
    if (stopping()) {
      files.closeAll();
    } else {
      files.closeDue();
    }
    Set<String> unfinished =
        files.unfinished().stream().map(part -> part.kind().table()).collect(Collectors.toSet());
    if (!unfinished.isEmpty()) {
      output.collect(new StreamRecord<>(new Receipt.Unfinished(unfinished)));
    }
  }

  /** A stop with a savepoint calls no method of an operator, but ends its input first. */
  private boolean stopping() {
    return Stream.of(getContainingTask().getEnvironment().getAllInputGates())
        .anyMatch(gate -> gate.hasReceivedEndOfData() != EndOfDataStatus.NOT_END_OF_DATA);
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    for (PartFile part : files.unfinished()) {
      OperatorStateCheckpointOutputStream state = context.getRawOperatorStateOutput();
      state.startNewPartition();
      part.save(state);
    }
  }

  @Override
  public void endInput() throws IOException {
    files.closeAll();
  }

  @Override
  public void close() throws Exception {
    if (scratch != null) {
      FileUtils.deleteDirectoryQuietly(scratch.toFile());
    }
    super.close();
  }
}
