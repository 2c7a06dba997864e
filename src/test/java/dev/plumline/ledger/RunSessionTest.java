package dev.plumline.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.testing.Job;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RunSessionTest {
  @RegisterExtension final Job job = new Job();

  @Test
  void loadsIntoAGreenplumThatLetsNobodyChooseTheOptimizer() throws Exception {
    assumeTrue(job.db.server().greenplum());
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    String database = job.db.rows("SELECT current_database()").get(0);
    job.db.execute("ALTER DATABASE " + database + " SET optimizer_control = off");

    job.feed("{'id':1}").define(Job.FILES + "tables: {name: t}").run();

    assertThat(job.db.rows("SELECT id FROM t")).containsExactly("1");
  }
}
