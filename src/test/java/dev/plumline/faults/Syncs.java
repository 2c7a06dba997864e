package dev.plumline.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.db.Database;
import dev.plumline.db.Fault;
import dev.plumline.verify.Finding;
import dev.plumline.verify.Mending;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Damages a table of the {@link Shop} and mends it with {@code sync}, beside the job and whatever
 * else goes on. A {@code sync} that a fault breaks off is run again, as its user would.
 */
final class Syncs implements AutoCloseable {
  private static final String DAMAGE =
      """
      DELETE FROM %1$s WHERE id %% 7 = %2$d %% 7; UPDATE %1$s SET note = 'damaged' WHERE id %% 5 = %2$d %% 5;
      INSERT INTO %1$s (id) SELECT least(min(id), 0) - 1 FROM %1$s""";

  private final JobSpec job;
  private final ExecutorService thread = Executors.newSingleThreadExecutor();
  private final List<Future<?>> rounds = new ArrayList<>();

  Syncs(JobSpec job) {
    this.job = job;
  }

  /** Begins a round, unless the last is still going on. */
  void add() {
    if (!rounds.stream().allMatch(Future::isDone)) {
      return;
    }
    String damage = DAMAGE.formatted(Shop.MENDED, rounds.size());
    rounds.add(
        thread.submit(
            () -> {
              try (Database target = new Database(job.target())) {
                target.retrying(session -> session.transaction(inside -> inside.execute(damage)));
              }
              await()
                  .pollInSameThread()
                  .atMost(Duration.ofMinutes(10))
                  .ignoreExceptionsMatching(Syncs::brokenOff)
                  .untilAsserted(this::sync);
              return null;
            }));
  }

  private void sync() throws Exception {
    try (Mending mending = Mending.open(job, (what, rows) -> {})) {
      assertThat(mending.sync(ids -> Set.of(Shop.MENDED), false))
          .singleElement()
          .matches(
              table ->
                  Set.of(Finding.Verdict.MENDED, Finding.Verdict.EQUAL).contains(table.verdict()));
    }
  }

  private static boolean brokenOff(Throwable error) {
    return (error instanceof SetupException ? error.getCause() : error)
            instanceof SQLException cause
        && Fault.of(cause) == Fault.PASSING;
  }

  /** Waits for every round. */
  void finish() throws Exception {
    for (Future<?> round : rounds) {
      round.get();
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
