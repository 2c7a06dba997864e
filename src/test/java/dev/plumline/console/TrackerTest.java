package dev.plumline.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Event;
import dev.plumline.config.JobSpec;
import dev.plumline.db.Session;
import dev.plumline.ledger.Run;
import dev.plumline.ledger.Status;
import dev.plumline.ledger.TableCounts;
import dev.plumline.testing.Job;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a bounded run reports when others of its name commit too. */
class TrackerTest {
  @RegisterExtension final Job job = new Job();
  private int loads;

  @BeforeEach
  void define() {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    job.define(Job.FILES + "tables: [{name: t}]");
  }

  private Run load(String... lines) throws Exception {
    job.feed(lines).run();
    Files.delete(job.folder().resolve("in/" + ++loads + ".jsonl"));
    return job.lastRun();
  }

  private Summary summary(Run run) throws Exception {
    try (Session session = job.db.session()) {
      return new Tracker(job.spec(), run).end(session);
    }
  }

  @Test
  void boundedRunReportsOnlyItsOwnCommit() throws Exception {
    load("{'id':1}", "broken");
    Run run = load("{'id':2}", "{'id':3}", "broken");
    load("broken");

    assertThat(summary(run))
        .isEqualTo(
            new Summary(
                1,
                3,
                0,
                0,
                0,
                0,
                0,
                Map.of("public.t", new TableCounts(3, 2, 0, 0, 1, 0, List.of()))));
    assertThat(summary(new Run("cancelled", 0, false, false, Map.of())))
        .isEqualTo(new Summary(0, 0, 0, 0, 0, 0, 0, Map.of()));
    try (Session session = job.db.session()) {
      Status before = Status.totalsAt(session, job.spec(), 1);
      Status after = Status.totalsAt(session, job.spec(), 2);
      assertThat(Status.rejectsBetween(session, job.spec(), before, after, 5))
          .map(Event.Reject::origin)
          .singleElement()
          .asString()
          .endsWith("2.jsonl:3");
    }
  }

  @Test
  void continuousRunLeavesOutWhatOtherRunsOfItsNameCommit() throws Exception {
    JobSpec stream = job.define(Job.WATCHED + "tables: [{name: t}]").spec();
    Tracker tracker = new Tracker(stream, new Run("stream", 0, false, false, Map.of()));
    job.define(Job.FILES + "tables: [{name: t}]");
    load("{'id':1}", "{'id':1}", "broken");
    load("{'id':2}");
    job.db.execute("UPDATE plumline.commits SET run = 'stream', bounded = false WHERE number = 1");
    try (Session session = job.db.session()) {
      assertThat(tracker.end(session).text(Duration.ofMinutes(30), id -> false))
          .isEqualTo(
              """
              Read 3 records in 30 min 0 s (6 an hour).
              Rows: 1 inserted, 0 updated, 0 deleted, 1 rejected.
              In all: 3 read = 1 written + 1 folded + 1 rejected + 0 skipped.""");
    }
  }

  @Test
  void summaryAddsUpWithFurtherAndWaitingRows() {
    var tables = Map.of("t", new TableCounts(9, 5, 2, 1, 1, 0, List.of()));
    assertThat(new Summary(1, 10, 1, 0, 4, 1, 2, tables).text(Duration.ofSeconds(1), id -> false))
        .endsWith(
            "10 read + 4 further rows + 1 waiting before = 8 written + 3 folded + 1 rejected + 1 skipped + 2 waiting.");
  }

  @Test
  void recordsThatAreOnlyExportedCountAsWritten() {
    var tables = Map.of("t", new TableCounts(4, 0, 0, 0, 1, 0, List.of()));
    assertThat(new Summary(1, 4, 0, 0, 0, 0, 0, tables).text(Duration.ofSeconds(1), "t"::equals))
        .endsWith("4 read = 3 written + 0 folded + 1 rejected + 0 skipped.");
  }

  @Test
  void pruningKeepsTheTotalsThatABoundedRunStartsFrom() throws Exception {
    load("broken");
    load("{'id':1}");
    // The next commit is the twentieth, which prunes.
    job.db.execute(
        """
        UPDATE plumline.commits SET number = number + 17, committed_at = committed_at - interval '1 day';
        UPDATE plumline.table_commits SET number = number + 17""");

    assertThat(summary(load("{'id':2}")))
        .isEqualTo(
            new Summary(
                1,
                1,
                0,
                0,
                0,
                0,
                0,
                Map.of("public.t", new TableCounts(1, 1, 0, 0, 0, 0, List.of()))));
    assertThat(job.db.rows("SELECT number FROM plumline.commits"))
        .containsExactlyInAnyOrder("19", "20");
    assertThat(job.db.count("plumline.table_commits")).isEqualTo(2);
  }
}
