package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.db.Session;
import dev.plumline.db.Wait;
import dev.plumline.db.WaitBoard;
import dev.plumline.testing.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.metrics.Counter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** While checkpoints fail, a job reads no further. Two jobs share the time that this takes. */
class CheckpointFaultsTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @RegisterExtension final Job recovering = new Job();
  @RegisterExtension final Job stopping = new Job();

  @Test
  void heldSourceGoesOnWhenTheStorageIsBackAndCanBeStoppedMeanwhile() throws Exception {
    Job.Running first = startAndBreakStorage(recovering);
    Job.Running second = startAndBreakStorage(stopping);
    for (Job job : List.of(recovering, stopping)) {
      await().atMost(PATIENCE).until(() -> waits(job).contains("a checkpoint to complete"));
      job.feed("{'id':3}");
    }

    long failed = failedCheckpoints(first);
    await().atMost(PATIENCE).until(() -> failedCheckpoints(first) > failed + 10);
    assertThat(recordsRead(first)).isEqualTo(2);
    Files.delete(storage(recovering));
    recovering.awaitRows("SELECT id FROM t", "1", "2", "3");
    await().until(() -> waits(recovering).isEmpty());
    assertThat(first.graph().getFailureInfo()).isNull();

    second.stop();
    assertThat(stopping.db.rows("SELECT id FROM t")).containsExactlyInAnyOrder("1", "2");
    await().until(() -> waits(stopping).isEmpty());
  }

  @Test
  void pauseThatIsAskedForBetweenCheckpointsHoldsNothingBack() throws Exception {
    stopping.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    stopping.flink.setString("execution.checkpointing.min-pause", "15s");
    stopping.feed("{'id':1}").define(Job.WATCHED + "tables: {name: t}").start();

    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(500))
        .failFast(() -> !waits(stopping).isEmpty())
        .until(() -> stopping.db.count("t") == 1);
  }

  /** A file takes the place of the storage's directory. */
  private static Job.Running startAndBreakStorage(Job job) throws Exception {
    job.db.execute("CREATE TABLE t (id int)");
    Path link = Files.createSymbolicLink(storage(job), job.folder());
    job.flink.set(CheckpointingOptions.CHECKPOINTS_DIRECTORY, link.toUri().toString());
    Job.Running running =
        job.feed("{'id':1}").define(Job.WATCHED + "tables: {name: t, mode: copy}").start();
    job.awaitRows("SELECT id FROM t", "1");
    Files.move(
        Files.createFile(job.folder().resolve("obstacle")), link, StandardCopyOption.ATOMIC_MOVE);
    job.feed("{'id':2}");
    return running;
  }

  private static Path storage(Job job) throws IOException {
    return job.folder().resolve("storage");
  }

  private static long failedCheckpoints(Job.Running running) throws Exception {
    return running.graph().getCheckpointStatsSnapshot().getCounts().getNumberOfFailedCheckpoints();
  }

  private static long recordsRead(Job.Running running) {
    return ((Counter) running.metrics().get("flink_taskmanager_job_task_operator_plumline_records"))
        .getCount();
  }

  private static List<String> waits(Job job) throws Exception {
    try (Session session = job.db.session()) {
      return WaitBoard.read(session, job.spec()).stream().map(Wait.Notice::subject).toList();
    }
  }
}
