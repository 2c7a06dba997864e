package dev.plumline.faults;

import static dev.plumline.testing.Program.plumline;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.db.Session;
import dev.plumline.testing.Job;
import dev.plumline.testing.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A committed row reaches its export file, or the job says that it did not. */
class ExportFaultsTest {
  private static final String EXPORT = "tables: {name: t, export: {path: out, roll: 0s}}\n";
  private static final String NO_SECOND_TRY = "retry-for: 0s";

  @AutoClose final Relay relay = new Relay(Postgres.sharedServer());
  @RegisterExtension final Job job = new Job(new Postgres(relay.address()));

  @BeforeEach
  void createTable() throws IOException {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    job.feed("{'id':1}");
  }

  @Test
  void loadInDoubtSaysSoAndTheNextRunPublishesItsFiles() throws Exception {
    assertThat(loseTheAnswer(Job.FILES)).contains("may have been", "status");
    assertThat(files(".part-")).hasSize(1);

    Files.delete(job.folder().resolve("in/1.jsonl"));
    job.feed("{'id':2}").define(Job.FILES + EXPORT).run();

    assertThat(files("part-")).hasSize(2);
    assertThat(job.db.count("plumline.unpublished")).isZero();
  }

  @Test
  void localRunThatBreaksOffAfterItsCommitIsFinished() throws Exception {
    job.define(Job.FILES + EXPORT, NO_SECOND_TRY).spec();
    var cut = relay.cut(Relay.Cut.AFTER_COMMIT);

    assertThat(plumline(job.folder(), "run", "job.yaml").exits(0))
        .contains("after its commit", "1 inserted");
    assertThat(cut).isDone();
    assertThat(files("part-")).hasSize(1);
    assertThat(files("_SUCCESS")).hasSize(1);
  }

  @Test
  void fileRemovedAfterItsCommitIsNamedAndTheJobGoesOn() throws Exception {
    loseTheAnswer(Job.WATCHED);
    goOnWithoutTheHiddenFile();
  }

  @Test
  void fileRemovedBeforeItsCommitIsNamedAndTheJobGoesOn() throws Exception {
    Files.delete(job.folder().resolve("in/1.jsonl"));
    Job.Running running = job.define(Job.WATCHED + EXPORT).start();
    try (Session holder = job.db.session()) {
      holder.jdbc().setAutoCommit(false);
      holder.execute("LOCK plumline.exports IN EXCLUSIVE MODE");
      job.feed("{'id':1}");
      await().atMost(Duration.ofMinutes(1)).until(() -> !job.status().blockers().isEmpty());
      running.cancel();
    }
    goOnWithoutTheHiddenFile();
  }

  private void goOnWithoutTheHiddenFile() throws Exception {
    Files.delete(files(".part-").get(0));
    job.define(Job.WATCHED + EXPORT).start(latestCheckpoint(), false);
    job.feed("{'id':2}").awaitRows("SELECT id FROM t", "1", "2");

    assertThat(job.status().tables().get(0).totals().warnings())
        .singleElement()
        .asString()
        .contains("1 export file", "/out/part-");
  }

  @Test
  void fileThatAReaderMovedIsNoLoss() throws Exception {
    Job.Running running = job.define(Job.WATCHED + EXPORT.replace("0s", "1h")).start();
    job.awaitRows("SELECT id FROM t", "1");
    String savepoint = running.stop();
    Files.delete(files("part-").get(0));

    job.start(savepoint, false);
    job.feed("{'id':2}").awaitRows("SELECT id FROM t", "1", "2");

    assertThat(job.status().tables().get(0).totals().warnings()).isEmpty();
  }

  /** Runs the job until it fails just after a COMMIT, and gives its message. */
  private String loseTheAnswer(String source) throws Exception {
    job.define(source + EXPORT, NO_SECOND_TRY);
    var cut = relay.cutAndStayAway(Relay.Cut.AFTER_COMMIT);
    try {
      return job.start().end().orElseThrow();
    } finally {
      relay.refuse(false);
      assertThat(cut).isDone();
      assertThat(job.db.count("t")).isOne();
    }
  }

  private String latestCheckpoint() throws IOException {
    try (Stream<Path> all = Files.walk(job.folder().resolve("checkpoints"))) {
      return all.filter(file -> file.endsWith("_metadata"))
          .map(Path::getParent)
          .max(
              Comparator.comparing(
                  folder -> Long.valueOf(folder.getFileName().toString().substring(4))))
          .orElseThrow()
          .toString();
    }
  }

  private List<Path> files(String start) throws IOException {
    try (Stream<Path> all = Files.list(job.folder().resolve("out"))) {
      return all.filter(file -> file.getFileName().toString().startsWith(start)).toList();
    }
  }
}
