package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The Kubernetes operator's upgrade from the checkpoint in the high-availability store. */
class LastStateTest {
  private static final String LAST_STATE = "KUBERNETES_OPERATOR_LAST_STATE";

  @RegisterExtension final Job job = new Job();

  @Test
  void upgradeResumesAndNeverStartsWithoutState() throws Exception {
    job.db.execute("CREATE TABLE t (n int)");
    job.define(Job.WATCHED + "tables: [{name: t, mode: copy}]").feed("{'n':1}");
    try (RecoveringCluster cluster = new RecoveringCluster()) {
      cluster.submit(job.graph(null, false));
      job.awaitRows("SELECT n FROM t", "1");

      cluster.upgrade(() -> job.parallelism(2).graph(LAST_STATE, false));
      job.feed("{'n':2}").awaitRows("SELECT n FROM t", "1", "2");
    }

    assertThat(job.start(LAST_STATE, false).end()).get().asString().contains(LAST_STATE);
    assertThat(job.db.count("t")).isEqualTo(2);
  }
}
