package dev.plumline.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import dev.plumline.testing.Kafka;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeylessMirrorTest {
  @RegisterExtension final Job job = new Job();

  private static String change(String op, String table, int lsn) {
    return "{'op':'%s','source':{'schema':'shop','table':'%s','lsn':%d},'after':{'n':%3$d}}"
        .formatted(op, table, lsn)
        .replace('\'', '"');
  }

  @Test
  void truncateNeedsOnePartitionEvenWithLogPositions() throws Exception {
    Kafka kafka = Kafka.shared();
    String one = kafka.newTopic(1);
    String two = kafka.newTopic(2);
    kafka.sendTo(one, 0, change("c", "one", 1), change("t", "one", 2), change("c", "one", 3));
    kafka.sendTo(two, 0, change("c", "two", 4), change("c", "two", 6), change("t", "two", 5));
    job.define(
            """
            source: {type: kafka, format: debezium-json, bootstrap-servers: '%s', topics: [%s, %s], stop: latest}
            tables: [{name: '{schema}.*', evolve: true, order-by: log-position}]"""
                .formatted(kafka.bootstrapServers(), one, two))
        .run();

    assertThat(job.db.rows("SELECT n FROM shop.one")).containsExactly("3");
    assertThat(job.db.rows("SELECT n FROM shop.two")).containsExactlyInAnyOrder("4", "6");
    assertThat(job.db.rows("SELECT reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .contains("a table without a key needs a topic with one partition");
  }

  @Test
  void deleteThatIsOlderThanAColumnLeavesTheRowThatHasAValueThere() throws Exception {
    job.db.execute(
        "CREATE TABLE t (n int, added int); INSERT INTO t VALUES (1, 7), (1, NULL), (1, 8)");
    job.define(
            """
            source: {path: in, format: debezium-json}
            tables: [{name: t, mode: keyless, evolve: true}]""")
        .feed("{'op':'d','source':{'table':'t'},'before':{'n':1}}")
        .run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|7", "1|8");
  }

  @ParameterizedTest
  @CsvSource({"1, added, 0", "2, n, 0", "2, added, 1"})
  void suchADeleteGetsAWarningWhereItMayHaveOvertakenItsRow(
      int partitions, String given, int warnings) throws Exception {
    Kafka kafka = Kafka.shared();
    String topic = kafka.newTopic(partitions);
    String delete = "{'op':'d','source':{'table':'t'},'before':{'n':1}}".replace('\'', '"');
    String insert = "{'op':'c','source':{'table':'t'},'after':{'%s':2}}".replace('\'', '"');
    kafka.sendTo(topic, 0, delete, insert.formatted(given), delete, insert.formatted(given));
    job.db.execute("CREATE TABLE t (n int, added int); INSERT INTO t VALUES (1, NULL), (1, 7)");
    job.define(
            """
            source: {type: kafka, format: debezium-json, bootstrap-servers: '%s', topics: %s, stop: latest}
            tables: [{name: t, mode: keyless, evolve: true}]"""
                .formatted(kafka.bootstrapServers(), topic))
        .run();

    assertThat(job.status().tables().get(0).totals().warnings())
        .hasSize(warnings)
        .allMatch(warning -> warning.contains("a column was added") && warning.contains("sync"));
  }

  @Test
  void fieldThatDebeziumsRouterAddsToAKeyIsNoPartOfTheTables() throws Exception {
    Kafka kafka = Kafka.shared();
    String topic = kafka.newTopic(1);
    String key = "{'n':1,'__dbz__physicalTableIdentifier':'db1.shop.t'}".replace('\'', '"');
    kafka.send(topic, key, change("c", "t", 1));
    kafka.send(topic, key, change("c", "t", 1));
    job.define(
            """
            source: {type: kafka, format: debezium-json, bootstrap-servers: '%s', topics: %s, stop: latest}
            tables: [{name: '{schema}.*', evolve: true}]"""
                .formatted(kafka.bootstrapServers(), topic))
        .run();

    assertThat(job.db.rows("SELECT * FROM shop.t")).containsExactly("1");
  }
}
