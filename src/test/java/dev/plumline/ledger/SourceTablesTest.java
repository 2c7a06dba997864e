package dev.plumline.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.db.Session;
import dev.plumline.testing.Job;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SourceTablesTest {
  private static final String TABLES = "tables: [{name: public.*}]";

  @RegisterExtension final Job job = new Job();

  @BeforeEach
  void makeTable() {
    job.db.execute("CREATE TABLE orders (id int PRIMARY KEY)");
  }

  private static String insert(String schema, String table, int id) {
    return "{'op':'c','after':{'id':%d},'source':{'db':'shop','schema':'%s','table':'%s'}}"
        .formatted(id, schema, table);
  }

  private Map<String, Long> untaken() throws Exception {
    try (Session session = job.db.session()) {
      return SourceTables.untaken(session, job.spec(), Long.MAX_VALUE);
    }
  }

  private List<String> warnings() throws Exception {
    return job.status().tables().get(0).totals().warnings();
  }

  @Test
  void namesakesOfTwoReadersAreNamedInOneWarning() throws Exception {
    job.define(Job.FILES.replace("json", "debezium-json") + TABLES).parallelism(2);

    job.feed(insert("live", "orders", 1)).feed(insert("archive", "orders", 2)).run();

    assertThat(warnings())
        .singleElement()
        .asString()
        .contains("shop.live.orders", "shop.archive.orders", "from");
    assertThat(untaken()).isEmpty();
  }

  @Test
  void countsAndNamesakesLastThroughCrashesAndRestores() throws Exception {
    job.define(Job.WATCHED.replace("json", "debezium-json") + TABLES).parallelism(2);
    Job.Running first = job.feed(insert("live", "orders", 1), insert("live", "log", 1)).start();
    job.awaitRows("SELECT id FROM orders", "1");
    job.feed(insert("live", "log", 2), insert("live", "orders", 2)).crash();
    job.awaitRows("SELECT id FROM orders", "1", "2");
    String savepoint = first.stop();
    assertThat(warnings()).isEmpty();

    job.feed(insert("archive", "orders", 3), insert("live", "log", 3)).start(savepoint, false);

    job.awaitRows("SELECT id FROM orders", "1", "2", "3");
    await().until(() -> job.status().records() == 6);
    assertThat(untaken()).isEqualTo(Map.of("shop.live.log", 3L));
    assertThat(warnings())
        .singleElement()
        .asString()
        .contains("shop.live.orders", "shop.archive.orders");
    job.db.execute("UPDATE plumline.commits SET committed_at = committed_at - interval '1 hour'");
    try (Session session = job.db.session()) {
      new Ledger(new WorkSchema(job.spec())).prune(session, Duration.ZERO);
    }
    assertThat(job.db.rows("SELECT source, skipped FROM plumline.source_tables"))
        .containsExactlyInAnyOrder(
            "shop.live.log|3", "shop.live.orders|0", "shop.archive.orders|0");
  }

  @Test
  void onlyAThousandAreNamedAndAllAreCounted() throws Exception {
    job.define(Job.FILES.replace("json", "debezium-json") + TABLES).parallelism(2);
    for (String schema : List.of("a\\u0000`,{", "b")) {
      job.feed(
          IntStream.range(0, 2400)
              .mapToObj(i -> insert(schema, "t" + i % 1200, i))
              .toArray(String[]::new));
    }

    job.run();

    assertThat(untaken().values()).hasSize(1000).containsOnly(2L);
    assertThat(job.status().skipped()).isEqualTo(4800);
  }
}
