package dev.plumline.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.fold.FoldOperator;
import dev.plumline.job.Launch;
import dev.plumline.ledger.Status;
import dev.plumline.testing.Job;
import dev.plumline.testing.Oracle;
import java.util.Random;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableOracleTest {
  private static final int KEYS = 80;

  @RegisterExtension final Job job = new Job();

  @ParameterizedTest
  @CsvSource({"1, 0, true", "2, 3000, true", "3, 1000000, true", "4, 1000000, false"})
  void correctionsRefusalsAndForeignKeysEndAsTheManualSaysThroughCrashes(
      long seed, long heapBytes, boolean indexed) throws Exception {
    job.db.execute(TableOracle.TABLES);
    if (!indexed) {
      job.db.execute("ALTER TABLE t DROP CONSTRAINT t_pkey");
    }
    job.define(
        Job.WATCHED
            + "tables: [{name: t, key: id, order-by: v, delete-when: {op: D}}, {name: parent, delete-when: {op: D}}]");
    Launch launch = Launch.prepare(job.spec(), new Configuration(), Job.AFRESH);
    Random random = new Random(seed);
    Oracle source = new Oracle(seed);
    TableOracle oracle = new TableOracle(!job.db.server().greenplum());
    Attempt attempt = new Attempt(launch, null, new FoldOperator(launch.plan(), heapBytes));

    for (int checkpoint = 1; checkpoint <= 25; checkpoint++) {
      for (int i = 0; i < 2; i++) {
        int id = random.nextInt(TableOracle.PARENTS);
        boolean delete = random.nextInt(3) == 0;
        attempt.feedTopic("parent", "{'p':" + id + (delete ? ",'op':'D'}" : "}"));
        oracle.changeParent(id, delete);
      }
      for (Oracle.Made change : source.next(random.nextInt(120), KEYS)) {
        change.values().computeIfPresent("c", (column, value) -> value % TableOracle.PARENTS);
        attempt.feedTopic("t", change.json());
        oracle.change(change);
      }
      Attempt.Checkpoint saved = attempt.checkpoint(checkpoint);
      if (random.nextInt(4) == 0) {
        attempt.close();
        attempt = new Attempt(launch, saved, new FoldOperator(launch.plan(), heapBytes));
      } else {
        attempt.complete(checkpoint);
      }
      oracle.commit();

      assertThat(job.db.rows(Oracle.QUERY)).containsExactlyInAnyOrderElementsOf(oracle.rows());
      assertThat(job.db.rows("SELECT p FROM parent"))
          .map(Integer::valueOf)
          .containsExactlyInAnyOrderElementsOf(oracle.parents);
      assertThat(job.db.count("plumline.rejects")).isEqualTo(oracle.rejects);
      assertThat(job.status().tables().stream().mapToLong(Status.TableStatus::waitingRows).sum())
          .isEqualTo(oracle.waiting());

      int from = random.nextInt(KEYS);
      job.db.execute(
          "UPDATE t SET a = %d WHERE id BETWEEN %d AND %2$d + 9".formatted(-checkpoint, from));
      for (int id = from; id < from + 10; id++) {
        oracle.correct(id, -checkpoint);
      }
    }
    attempt.close();
  }
}
