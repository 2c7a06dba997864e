package dev.plumline.verify;

import static dev.plumline.verify.Pair.counts;
import static dev.plumline.verify.Pair.examples;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.db.Session;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Both commands beside a running job, while upstream takes writes. */
class LiveMendingTest {
  private static final long SEED = Long.getLong("plumline.test.seed", 1);

  /** The rows that are written all the time. Those from 1,000 up are at rest. */
  private static final int BUSY = 60;

  @RegisterExtension final Pair pair = new Pair();
  private final Random writes = new Random(SEED);
  private final Set<Integer> present = new HashSet<>();
  private volatile boolean writing = true;

  @Test
  void verifyFindsJustTheDamageAndSyncLeavesTheTablesEqual() throws Exception {
    pair.both(
        """
        CREATE TABLE t (id int PRIMARY KEY, flag boolean, n int, long text);
        INSERT INTO t SELECT n, true, 0, 'long' FROM generate_series(1000, 1999) n;
        CREATE TABLE links (id int PRIMARY KEY);
        CREATE TABLE visits (page int); INSERT INTO visits VALUES (-1), (-1), (-1), (-2)""");
    pair.tables("{name: t}, {name: links}, {name: visits, mode: keyless}")
        .job
        .start()
        .awaitRunning();
    FutureTask<Void> writer = new FutureTask<>(this::write);
    new Thread(writer).start();
    try {
      List<Integer> ids =
          new Random(SEED).ints(1000, 2000).distinct().limit(9).sorted().boxed().toList();
      List<String> damage = new ArrayList<>();
      IntStream.range(0, 9).forEach(i -> damage.add(damage(i % 3, ids.get(i))));
      pair.target.execute("DELETE FROM visits WHERE page = -1; INSERT INTO visits VALUES (-2)");
      pair.job.awaitRows("SELECT count(*) > 10 FROM t WHERE id < " + BUSY, "t");

      List<Finding> found = pair.verify();

      assertThat(counts(found))
          .containsExactly(
              "public.links equal 0 0 0", "public.t differs 3 3 3", "public.visits differs 3 1 0");
      assertThat(examples(found.get(1))).containsExactlyInAnyOrderElementsOf(damage);

      // Updates do not carry this column, so only sync can mend it.
      pair.target.execute("UPDATE t SET long = 'lost' WHERE id < " + BUSY);
      assertThat(pair.sync().get(1).verdict()).isEqualTo(Finding.Verdict.MENDED);
    } finally {
      writing = false;
      writer.get();
    }
    for (String table : List.of("t", "links", "visits")) {
      String rows = "SELECT * FROM " + table;
      pair.job.awaitRows(rows, pair.upstream.rows(rows).toArray(String[]::new));
    }
  }

  @Test
  void rowThatIsInFlightWithItsWiderColumnIsNoDifference() throws Exception {
    pair.both("CREATE TABLE t (id int PRIMARY KEY, v varchar(2))");
    pair.tables("{name: t, evolve: [widen]}").job.start().awaitRunning();
    pair.job.feed("{'op':'c','after':{'id':1,'v':'a'},'source':{'table':'t'}}");
    pair.job.awaitRows("SELECT v FROM t", "a");
    pair.upstream.execute("ALTER TABLE t ALTER v TYPE text; INSERT INTO t VALUES (1, 'longer')");
    AtomicBoolean sent = new AtomicBoolean();
    pair.activity =
        (what, rows) -> {
          if (what.contains("catch up") && !sent.getAndSet(true)) {
            String update = "{'op':'u','after':{'id':1,'v':'longer'},'source':{'table':'t'}}";
            ThrowingRunnable.unchecked(() -> pair.job.feed(update)).run();
          }
        };

    assertThat(counts(pair.verify())).containsExactly("public.t equal 0 0 0");
  }

  private String damage(int kind, int id) {
    pair.target.execute(
        List.of(
                "DELETE FROM t WHERE id = %d",
                "INSERT INTO t VALUES (-%d)", "UPDATE t SET n = -1 WHERE id = %d")
            .get(kind)
            .formatted(id));
    return List.of("missing %d", "extra -%d", "different %d [n]").get(kind).formatted(id);
  }

  /**
   * Each round's records are sent only after the next round's writes, so some are always in flight.
   */
  private Void write() throws Exception {
    List<String> late = List.of();
    try (Session upstream = pair.upstream.session()) {
      for (int round = 0; writing; round++) {
        List<String> records = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
          records.add(change(upstream, writes.nextInt(BUSY), round));
          records.add(toggle(upstream, "links", "id"));
          records.add(toggle(upstream, "visits", "page"));
        }
        pair.job.feed(late.toArray(String[]::new));
        late = records;
        Thread.sleep(50);
      }
    }
    pair.job.feed(late.toArray(String[]::new));
    return null;
  }

  /** Such a row is the same each time that it comes, and may be gone at every look. */
  private String toggle(Session upstream, String table, String column) throws Exception {
    int value = writes.nextInt(BUSY);
    boolean gone =
        upstream.update("DELETE FROM %s WHERE %s = ?".formatted(table, column), value) > 0;
    if (!gone) {
      upstream.update("INSERT INTO " + table + " VALUES (?)", value);
    }
    return "{'op':'%s','source':{'schema':'public','table':'%s'},'%s':{'%s':%d}}"
        .formatted(gone ? "d" : "c", table, gone ? "before" : "after", column, value);
  }

  private String change(Session upstream, int id, int round) throws Exception {
    String record = "{'op':'%s','source':{'schema':'public','table':'t'},'%s':{'id':%d%s}}";
    boolean flag = writes.nextBoolean();
    if (present.add(id)) {
      upstream.update("INSERT INTO t VALUES (?, ?, ?, 'long')", id, flag, round);
      return record.formatted(
          "c", "after", id, ",'flag':%s,'n':%d,'long':'long'".formatted(flag, round));
    }
    if (writes.nextInt(5) == 0) {
      present.remove(id);
      upstream.update("DELETE FROM t WHERE id = ?", id);
      return record.formatted("d", "before", id, "");
    }
    upstream.update("UPDATE t SET flag = ? WHERE id = ?", flag, id);
    return record.formatted("u", "after", id, ",'flag':" + flag);
  }
}
