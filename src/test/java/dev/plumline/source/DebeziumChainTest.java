package dev.plumline.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.db.Session;
import dev.plumline.testing.DebeziumChain;
import dev.plumline.testing.Job;
import dev.plumline.testing.Postgres;
import dev.plumline.testing.RandomTransactions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A source PostgreSQL under random transactions, through Debezium and Kafka, into two targets. */
class DebeziumChainTest {
  private static final Pattern LSN = Pattern.compile("\"lsn\":(\\d+)");

  /** The first of the rows that open transactions change. Random ones leave them alone. */
  private static final int HELD = 1000;

  private static final String HOLD = "BEGIN; UPDATE orders SET c_text = 'held open' WHERE id = ";

  /** A writer outruns the connector, so its transactions during one snapshot are limited. */
  private static final int MOST_AMID = 60;

  @RegisterExtension final DebeziumChain chain = new DebeziumChain();
  @RegisterExtension final Job byArrival = new Job(new Postgres(DebeziumChain.server()));
  @RegisterExtension final Job byPosition = new Job(new Postgres(DebeziumChain.server()));

  /** Something that a test does. */
  private interface Action {
    void run() throws Exception;
  }

  @Test
  void targetEndsEqualToASourceThatIsWrittenThroughoutItsSnapshots() throws Exception {
    chain.create(RandomTransactions.tables());
    chain.source.execute(
        "INSERT INTO orders (id) SELECT generate_series(%d, %1$d + 9)".formatted(HELD));
    start(byArrival, "");
    start(byPosition, ", order-by: log-position");
    try (Session session = chain.source.session()) {
      RandomTransactions transactions = new RandomTransactions(session, new Random(11));
      transactions.insertEveryValue(100);
      transactions.run(15);

      startAmid(transactions);
      transactions.insertEveryValue(200);
      transactions.run(20);
      assertEqualToTheSource();

      for (Job job : List.of(byArrival, byPosition)) {
        job.db.execute(
            "DELETE FROM orders WHERE id < 200 AND id >= 100; UPDATE orders SET c_text = 'spoilt' WHERE id >= 200");
      }
      amid(transactions, () -> chain.snapshotIncrementally(RandomTransactions.TABLES));
      assertEqualToTheSource();
    }

    List<String> messages = chain.messages();
    assertThat(messages.contains("null")).as("a tombstone").isTrue();
    for (String mark :
        List.of(
            "\"op\":\"c\"",
            "\"op\":\"d\"",
            "\"snapshot\":\"incremental\"",
            "[\"__debezium_unavailable_value\"]")) {
      assertThat(messages.stream().anyMatch(message -> message.contains(mark))).as(mark).isTrue();
    }
    assertThat(leastLsn(messages, "\"op\":\"u\"", "held open"))
        .as("an update that was open during the snapshot")
        .isLessThan(leastLsn(messages, "\"op\":\"r\"", "\"id\":" + HELD));
  }

  private void start(Job job, String more) throws Exception {
    job.db.execute(RandomTransactions.tables());
    job.define(
            chain.sourceYaml()
                + "batch: {timeout: 300ms}\ntables: [{name: public.*, unknown-fields: reject%s}]"
                    .formatted(more))
        .parallelism(2)
        .start();
  }

  private static void amid(RandomTransactions transactions, Action action) throws Exception {
    AtomicBoolean done = new AtomicBoolean();
    FutureTask<Void> writer =
        new FutureTask<>(
            () -> {
              for (int left = MOST_AMID; left > 0 && !done.get(); left--) {
                transactions.run(1);
              }
              return null;
            });
    new Thread(writer, "writer").start();
    try {
      action.run();
    } finally {
      done.set(true);
      writer.get();
    }
  }

  /**
   * A new slot waits for the transactions that are open, twice. So each one that it waits for is
   * relieved by the next, until one stays open across the snapshot.
   */
  private void startAmid(RandomTransactions transactions) throws Exception {
    try (Session one = chain.source.session();
        Session other = chain.source.session()) {
      List<Session> sessions = List.of(one, other);
      one.execute(HOLD + HELD);
      chain.start(
          Map.of("interval.handling.mode", "string", "incremental.snapshot.chunk.size", "20"));
      assertThat(holdsTheSlotUp(one)).isTrue();
      amid(
          transactions,
          () -> {
            int turn = 0;
            for (; holdsTheSlotUp(sessions.get(turn % 2)); turn++) {
              sessions.get((turn + 1) % 2).execute(HOLD + (HELD + turn + 1));
              sessions.get(turn % 2).execute("COMMIT");
            }
            sessions.get(turn % 2).execute("COMMIT");
          });
    }
  }

  /** Waits until the connector waits for this session, or has its snapshot. */
  private boolean holdsTheSlotUp(Session session) throws SQLException {
    int pid = session.one("SELECT pg_backend_pid()", row -> row.getInt(1));
    String waiting = "pg_stat_activity WHERE %d = ANY (pg_blocking_pids(pid))".formatted(pid);
    chain.until(() -> chain.hasSnapshot() || chain.source.count(waiting) > 0);
    return !chain.hasSnapshot();
  }

  private void assertEqualToTheSource() throws Exception {
    chain.awaitCaughtUp(byArrival, byPosition);
    for (Job job : List.of(byArrival, byPosition)) {
      String order = job == byArrival ? "arrival" : "position";
      assertThat(job.db.rows("SELECT DISTINCT reason FROM plumline.rejects")).as(order).isEmpty();
      assertThat(job.status().tables())
          .allSatisfy(
              table ->
                  assertThat(table.totals().warnings())
                      .noneMatch(text -> text.contains("partition")));
      for (String table : RandomTransactions.TABLES) {
        List<String> expected = chain.source.rows(RandomTransactions.cells(table));
        List<String> wrong = new ArrayList<>(job.db.rows(RandomTransactions.cells(table)));
        assertThat(wrong.size())
            .as("cells of %s by %s", table, order)
            .isEqualTo(expected.size())
            .isGreaterThan(100);
        wrong.removeAll(Set.copyOf(expected));
        assertThat(wrong)
            .as("cells of %s by %s that differ from the source's", table, order)
            .isEmpty();
      }
    }
  }

  private static long leastLsn(List<String> messages, String op, String text) {
    return messages.stream()
        .filter(message -> message.contains(op) && message.contains(text))
        .map(LSN::matcher)
        .filter(Matcher::find)
        .mapToLong(lsn -> Long.parseLong(lsn.group(1)))
        .min()
        .orElseThrow();
  }
}
