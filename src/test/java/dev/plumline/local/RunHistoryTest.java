package dev.plumline.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.SetupException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunHistoryTest {
  @TempDir Path root;
  private Configuration flink = new Configuration();
  private JobID job = new JobID();

  private RunHistory history() throws IOException {
    return new RunHistory(new StateDirectory(root));
  }

  private void begin(String from, Map<String, String> options) throws IOException {
    RunHistory history = history();
    flink = Configuration.fromMap(options);
    job = new JobID();
    history.place(flink);
    history.begin(job, flink, from);
  }

  private void resume() throws IOException {
    begin(history().resumePoint(), Map.of());
  }

  private String checkpoint(long id) throws IOException {
    return snapshot(
        flink.get(CheckpointingOptions.CHECKPOINTS_DIRECTORY) + "/" + job + "/chk-" + id, id);
  }

  private String savepoint(long id) throws IOException {
    String name = "/savepoint-" + job.toString().substring(0, 6) + "-" + id;
    return snapshot(flink.get(CheckpointingOptions.SAVEPOINT_DIRECTORY) + name, id);
  }

  private static String snapshot(String path, long id) throws IOException {
    try (OutputStream out =
        Files.newOutputStream(Files.createDirectories(local(path)).resolve("_metadata"))) {
      Checkpoints.storeCheckpointMetadata(new CheckpointMetadata(id, List.of(), List.of()), out);
    }
    return path;
  }

  private static Path local(String path) {
    return Path.of(path.substring("file:".length()));
  }

  @Test
  void resumesFromTheLatestCompleteSnapshotOfEitherKind() throws IOException {
    resume();
    assertThat(history().resumePoint()).isNull();
    checkpoint(8);
    String savepoint = savepoint(9);
    assertThat(history().resumePoint()).isEqualTo(savepoint);
    String later = checkpoint(10);
    Files.delete(local(checkpoint(11)).resolve("_metadata"));
    assertThat(history().resumePoint()).isEqualTo(later);
  }

  @Test
  void runsThatNeverCheckpointKeepWhatTheyStartedFrom() throws IOException {
    resume();
    String only = checkpoint(1);
    resume();
    resume();
    resume();
    assertThat(history().resumePoint()).isEqualTo(only);
    assertThat(root.toFile().list()).containsExactlyInAnyOrder("run-1", "run-4");
  }

  @Test
  void rollingBackKeepsBothTheChosenSavepointAndTheNewestOne() throws IOException {
    resume();
    String chosen = savepoint(1);
    resume();
    savepoint(2);
    begin(chosen, Map.of());
    assertThat(history().resumePoint()).isEqualTo(chosen);
    assertThat(root.toFile().list()).containsExactlyInAnyOrder("run-1", "run-2", "run-3");
  }

  @Test
  void findsCheckpointsInADirectoryThatTheUserNamed(@TempDir Path elsewhere) throws IOException {
    begin(null, Map.of("execution.checkpointing.dir", elsewhere.toString()));
    String checkpoint = checkpoint(3);
    assertThat(history().resumePoint()).isEqualTo(checkpoint).startsWith("file:" + elsewhere);
  }

  @Test
  void damagedSnapshotIsNamedAndNotPassedOver() throws IOException {
    resume();
    Files.writeString(local(checkpoint(1)).resolve("_metadata"), "torn");
    assertThatThrownBy(() -> history().resumePoint())
        .isInstanceOf(SetupException.class)
        .hasMessageContainingAll("chk-1", "--from-savepoint");
  }

  @Test
  void unknownLayoutIsRefusedByName() throws IOException {
    Files.writeString(root.resolve("plumline-layout"), "2\n");
    assertThatThrownBy(() -> new StateDirectory(root).open()).hasMessageContaining("layout 2");
  }

  @Test
  void everyJobNameHasItsOwnDirectoryUnderDotPlumline() {
    assertThat(
            Stream.of("..", ".", "a/b", "a%2Fb", "a b", "a+b", "/x")
                .map(name -> StateDirectory.of(name).root()))
        .doesNotHaveDuplicates()
        .allMatch(path -> path.getParent().equals(Path.of(".plumline").toAbsolutePath()));
  }
}
