package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.db.Session;
import dev.plumline.job.Launch;
import dev.plumline.ledger.Status;
import dev.plumline.testing.Job;
import java.util.concurrent.FutureTask;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** On Greenplum 7.0, a query can erase what another session has written under a savepoint. */
class ReadersTest {
  @RegisterExtension final Job job = new Job();

  @Test
  void rejectsAndWaitingRowsOutlastQueriesDuringTheirCommit() throws Exception {
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, mail text UNIQUE, n int CHECK (n > 0))"
            + (job.db.server().greenplum() ? " DISTRIBUTED REPLICATED" : ""));
    job.define(Job.WATCHED + "tables: [{name: t}]");
    Launch launch = Launch.prepare(job.spec(), new Configuration(), Job.AFRESH);
    try (Attempt attempt = new Attempt(launch, null);
        Session holder = job.db.session()) {
      attempt.feed("{'id':1,'mail':'a'}").commit(1);
      attempt.feed("{'id':2,'mail':'a'}").commit(2);
      attempt.feed("{'id':3,'mail':'a'}", "{'id':4,'n':0}").checkpoint(3);
      holder.begin();
      holder.execute("LOCK plumline.commits IN SHARE MODE");
      var reading =
          new FutureTask<>(
              () -> {
                try (holder) {
                  return readOnceTheCommitWaits();
                }
              });
      new Thread(reading).start();

      attempt.complete(3);
      assertThat(reading.get().commits()).isEqualTo(2);
    }

    assertThat(job.status().tables()).singleElement().returns(2L, table -> table.waitingRows());
    assertThat(job.db.count("plumline.rejects")).isOne();
  }

  private Status readOnceTheCommitWaits() throws Exception {
    job.awaitRows(
        "SELECT DISTINCT granted FROM pg_locks WHERE relation = 'plumline.commits'::regclass AND NOT granted",
        "f");
    // A later transaction ends, so that the readers' snapshots reach past the commit.
    job.db.execute("CREATE TABLE other AS SELECT generate_series(1, 100) AS n");
    job.db.execute(
        "CREATE TABLE reasons AS SELECT reason, count(*) FROM plumline.rejects GROUP BY 1");
    return job.status();
  }
}
