package dev.plumline.merge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.db.Session;
import dev.plumline.job.Launch;
import dev.plumline.merge.sql.Step;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import dev.plumline.stage.StagingSql;
import dev.plumline.testing.Job;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Greenplum gets more memory for a join on many rows. */
class StatementMemoryTest {
  @RegisterExtension final Job job = new Job();

  @Test
  void eachStepGetsJustLessThanALowLimit() throws Exception {
    assumeTrue(job.db.server().greenplum());
    job.db.execute("CREATE TABLE t (id int)");
    job.define(Job.WATCHED + "tables: [{name: t, key: id}]");
    Plan plan = Launch.prepare(job.spec(), new Configuration(), Job.AFRESH).plan();
    Target table = plan.targets().get(0);
    job.db.execute(StagingSql.of(plan, table).create(plan.server(), "s"));
    var id = new StagedColumn("id", null, true, false, false, false);
    var rows =
        new StagedRows(
            List.of(new StagedRows.Range("s", 1, 300_000)),
            new StagedRows.Staging(List.of(id), true),
            true,
            300_000);

    try (Session session = job.db.session()) {
      session.execute("SET max_statement_mem = '200000kB'");
      session.begin();
      Steps steps = new Steps(session, plan);
      for (Step step : List.of(Step.DELETE, Step.WRITE)) {
        steps.merging(table, rows, step);

        assertThat(session.setting("statement_mem")).as(step.name()).isEqualTo("199999kB");
      }
    }
  }
}
