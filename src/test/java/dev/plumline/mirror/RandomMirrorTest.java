package dev.plumline.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.db.Session;
import dev.plumline.testing.DebeziumChain;
import dev.plumline.testing.Job;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Random DML and DDL at a source PostgreSQL, while its two mirrors are killed, stopped and
 * rescaled. One goes by the messages' schemas. The other has {@code upstream}, whose catalog runs
 * ahead of the messages. {@code -Dplumline.seed} and {@code -Dplumline.mirror.rounds} vary it.
 */
class RandomMirrorTest {
  private static final long SEED = Long.getLong("plumline.seed", 1);
  private static final int ROUNDS = Integer.getInteger("plumline.mirror.rounds", 1);

  /** The steps before and after each fault. */
  private static final int STEPS = 60;

  @RegisterExtension final DebeziumChain chain = new DebeziumChain();
  @RegisterExtension final Job bySchemas = new Job();
  @RegisterExtension final Job byUpstream = new Job();

  private final Random random = new Random(SEED);
  private final RandomMigrations migrations = new RandomMigrations(random);

  @Test
  void everyTableEndsEqualToItsSource() throws Exception {
    String job =
        chain.sourceYaml()
            + "batch: {timeout: 300ms}\n"
            + "tables: [{name: '{schema}.*', evolve: true, order-by: log-position}]\n";
    bySchemas.flink.setString("state.backend.type", "rocksdb");
    Job.Running first = bySchemas.define(job).parallelism(2).start();
    Job.Running second = byUpstream.define(job + chain.upstreamYaml()).start();
    change();
    chain.start(Map.of("column.propagate.source.type", "s0\\..*"));
    chain.until(chain::hasSnapshot);

    for (int round = 0; round < ROUNDS; round++) {
      kill();
      String firstSavepoint = first.stop();
      change();
      String secondSavepoint = second.stop();
      change();
      first = bySchemas.parallelism(round % 2 == 0 ? 3 : 1).start(firstSavepoint, false);
      second = byUpstream.parallelism(round % 2 == 0 ? 2 : 3).start(secondSavepoint, false);
      kill();
      assertEqualToTheSource();
    }
  }

  /** Strikes while the jobs are at work on new changes. */
  private void kill() throws Exception {
    long commits = bySchemas.status().commits();
    change();
    chain.until(() -> bySchemas.status().commits() > commits);
    change();
    bySchemas.crash();
    change();
  }

  private void change() throws SQLException {
    try (Session session = chain.source.session()) {
      for (int step = 0; step < STEPS; step++) {
        session.execute(migrations.next());
      }
    }
  }

  private void assertEqualToTheSource() throws Exception {
    chain.awaitCaughtUp(bySchemas, byUpstream);
    for (Job job : List.of(bySchemas, byUpstream)) {
      String by = "seed %d, by %s".formatted(SEED, job == bySchemas ? "schemas" : "upstream");
      // A delete that overtook its row is tried again by a later commit.
      chain.until(() -> job.status().tables().stream().allMatch(table -> table.waitingRows() == 0));
      assertThat(job.db.rows("SELECT DISTINCT table_name, reason FROM plumline.rejects"))
          .as(by)
          .isEmpty();
      assertThat(SourceComparison.differences(chain.source, job.db, column -> true))
          .as(by)
          .isEmpty();
      assertThat(job.status().records()).as(by).isEqualTo(chain.messages().size());
      assertThat(
              job.db.rows(
                  "SELECT statement FROM plumline.ddl WHERE statement ~ '^CREATE|ADD COL| TYPE '"))
          .as(by)
          .doesNotHaveDuplicates()
          .anyMatch(statement -> statement.contains(" ADD COLUMN "))
          .anyMatch(statement -> statement.contains(" TYPE "));
    }
  }
}
