package dev.plumline.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.db.Session;
import dev.plumline.testing.DebeziumChain;
import dev.plumline.testing.Job;
import dev.plumline.testing.Postgres;
import dev.plumline.testing.RandomTransactions;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A source PostgreSQL under random transactions, through Debezium's flattening transform. */
class FlatChainTest {
  private static final String BY_POSITION = ", order-by: log-position";
  private static final String ADDED = "op,db,schema,table,lsn,source.ts_ms,txId";

  @RegisterExtension final DebeziumChain chain = new DebeziumChain();
  @RegisterExtension final Job job = new Job(new Postgres(DebeziumChain.server()));

  @Test
  void targetEndsEqualToItsSourceByPositionThoughDeletesAreTombstones() throws Exception {
    assertEndsEqual("tombstone", ADDED, BY_POSITION);
  }

  @ParameterizedTest
  @CsvSource({
    "tombstone, false",
    "delete-to-tombstone, false",
    "rewrite, false",
    "rewrite, true",
    "rewrite-with-tombstone, true"
  })
  @EnabledIfSystemProperty(named = "plumline.chain.all", matches = "true")
  void targetEndsEqualToItsSourceHoweverDeletesAreSent(String deletes, boolean positions)
      throws Exception {
    assertEndsEqual(deletes, positions ? ADDED : "", positions ? BY_POSITION : "");
  }

  private void assertEndsEqual(String deletes, String added, String more) throws Exception {
    chain.create(RandomTransactions.tables());
    job.db.execute(RandomTransactions.tables());
    job.define(
            chain.sourceYaml().replace("debezium-json", "debezium-flat-json")
                + "batch: {timeout: 300ms}\ntables: [{name: public.*, unknown-fields: reject%s}]"
                    .formatted(more))
        .start();
    Map<String, String> settings = new HashMap<>();
    settings.put("interval.handling.mode", "string");
    settings.put("transforms", "flat");
    settings.put("transforms.flat.type", "io.debezium.transforms.ExtractNewRecordState");
    settings.put("transforms.flat.delete.tombstone.handling.mode", deletes);
    settings.put("transforms.flat.replace.null.with.default", "false");
    settings.put("transforms.flat.add.fields", added);
    try (Session session = chain.source.session()) {
      RandomTransactions transactions = new RandomTransactions(session, new Random(12));
      transactions.insertEveryValue(100);
      transactions.run(10);
      chain.start(settings);
      chain.until(chain::hasSnapshot);
      transactions.run(30);
    }
    chain.awaitCaughtUp(job);

    assertThat(job.db.rows("SELECT DISTINCT reason FROM plumline.rejects")).isEmpty();
    for (String table : RandomTransactions.TABLES) {
      assertThat(job.db.rows(RandomTransactions.cells(table)))
          .hasSizeGreaterThan(100)
          .containsExactlyInAnyOrderElementsOf(chain.source.rows(RandomTransactions.cells(table)));
    }
    String delete =
        deletes.startsWith("rewrite") ? ".*\"__deleted\":\"true\".*" : "null|.*\"payload\":null}";
    assertThat(chain.messages())
        .anyMatch(message -> message.matches(delete))
        .anyMatch(message -> message.contains("__debezium_unavailable_value"))
        .noneMatch(message -> message.contains("\"after\""));
  }
}
