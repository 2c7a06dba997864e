package dev.plumline.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.DebeziumChain;
import dev.plumline.testing.Job;
import dev.plumline.testing.Postgres;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PartitionTest {
  @RegisterExtension final Postgres source = new Postgres(DebeziumChain.server());
  @RegisterExtension final Job job = new Job();

  private static String change(String op, String table, int id) {
    return "{'op':'%s','source':{'db':'shop','schema':'public','table':'%s'},'after':{'id':%d}}"
        .formatted(op, table, id);
  }

  @Test
  void changesOfAPartitionGoToItsRootButItsTruncateDoesNot() throws Exception {
    source.execute(
        """
        CREATE TABLE sales (id int) PARTITION BY LIST (id);
        CREATE TABLE one PARTITION OF sales FOR VALUES IN (1);
        CREATE TABLE rest PARTITION OF sales DEFAULT""");
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, came text)");
    job.define(
            """
            source: {path: in, format: debezium-json}
            tables: [{name: t, from: public.sales, fields: {came: $table}, evolve: [truncate]}]
            upstream:
            """
                + source.targetYaml())
        .feed(
            change("c", "one", 1),
            change("c", "rest", 2),
            change("c", "dropped", 3),
            change("t", "one", 0))
        .run();

    assertThat(job.db.rows("SELECT * FROM t")).containsExactlyInAnyOrder("1|sales", "2|sales");
    assertThat(job.db.rows("SELECT table_name, reason FROM plumline.rejects"))
        .singleElement()
        .asString()
        .startsWith("public.t|the source's partition one was truncated");
  }
}
