package dev.plumline.fold;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.decode.Decoding;
import dev.plumline.schema.Plan;
import dev.plumline.testing.Postgres;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** CDC records whose arrival from Kafka is not their order in the source. */
class SourceOrderTest {
  private static final String BY_POSITION = ", order-by: log-position";

  @RegisterExtension final Postgres database = new Postgres();
  @AutoClose final Folding folding = new Folding();

  private Plan plan(String format, String more) {
    return Decoding.plan(
        database,
        "CREATE TABLE t (id int PRIMARY KEY, v text)",
        Decoding.KAFKA + ", format: " + format,
        "name: t" + more);
  }

  private static String canal(String type, long ts, int id, String value, int oldId) {
    return "{'type':'%s','ts':%d,'data':[{'id':'%d','v':'%s'}],'old':[{'id':'%d'}]}"
        .formatted(type, ts, id, value, oldId);
  }

  private static String maxwell(String type, int offset, int id, String value, int oldId) {
    return "{'type':'%s','position':'m.1:%d','data':{'id':%d,'v':'%s'},'old':{'id':%d}}"
        .formatted(type, offset, id, value, oldId);
  }

  @Test
  void canalKeyChangesEndRightHoweverThePartitionsInterleave() throws Exception {
    Plan plan = plan("canal-json", "");
    Random random = new Random(41);
    Map<Integer, String> source = new TreeMap<>();
    List<Deque<String>> partitions = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      partitions.add(new ArrayDeque<>());
    }
    for (int ts = 1; ts <= 600; ts++) {
      int old = ts / 20 * 5 + random.nextInt(5);
      int id = ts / 20 * 5 + random.nextInt(5);
      String type = source.remove(old) == null ? "INSERT" : ts % 7 == 0 ? "DELETE" : "UPDATE";
      id = type.equals("UPDATE") && !source.containsKey(id) ? id : old;
      if (!type.equals("DELETE")) {
        source.put(id, id + "|" + ts);
      }
      partitions.get(id % 3).add(canal(type, ts, id, Integer.toString(ts), old));
    }

    for (int fed = 0; partitions.stream().anyMatch(left -> !left.isEmpty()); fed++) {
      if (fed % 200 == 0) {
        folding.start(plan);
      }
      int partition = random.nextInt(3);
      if (!partitions.get(partition).isEmpty()) {
        folding.feed(partition, partitions.get(partition).remove());
      }
    }

    assertThat(folding.rows()).containsExactlyInAnyOrderElementsOf(source.values());
    assertThat(folding.warnings).isEmpty();
  }

  @Test
  void canalsClockNeverReordersOrdinaryRecords() throws Exception {
    folding
        .start(plan("canal-json", ""))
        .feed(0, canal("INSERT", 900, 1, "a", 1), canal("UPDATE", 100, 1, "b", 1))
        .feed(0, canal("INSERT", 900, 2, "a", 2), canal("UPDATE", 100, 3, "moved", 2))
        .feed(1, canal("UPDATE", 50, 1, "c", 1));

    assertThat(folding.rows()).containsExactly("1|c", "3|moved");
    assertThat(folding.warnings).isEmpty();
  }

  @Test
  void canalKeyChangeInTheSameMillisecondIsWarnedOf() throws Exception {
    folding.start(plan("canal-json", "")).feed(0, canal("UPDATE", 5, 2, "a", 1));
    assertThat(folding.warnings).isEmpty();

    folding.feed(1, canal("INSERT", 5, 1, "a", 1));

    assertThat(folding.warnings)
        .singleElement()
        .asString()
        .contains("public.t", "canal.mq.partitionHash");
  }

  @Test
  void keyChangeWithNoClockIsWarnedOf() throws Exception {
    folding
        .start(plan("maxwell-json", ""))
        .feed(0, maxwell("update", 2, 2, "a", 1))
        .feed(1, maxwell("insert", 1, 1, "a", 1));

    assertThat(folding.warnings).singleElement().asString().contains("order-by: log-position");
  }

  @Test
  void logPositionOrdersMaxwellsKeyChangesAndItsBootstrap() throws Exception {
    Plan plan = plan("maxwell-json", BY_POSITION);
    String bootstrap = "{'type':'bootstrap-insert','data':{'id':%d,'v':'read'}}";
    folding
        .start(plan)
        .feed(0, maxwell("update", 2, 2, "a", 1), bootstrap.formatted(2), bootstrap.formatted(3))
        .start(plan)
        .feed(1, maxwell("insert", 1, 1, "a", 1), maxwell("update", 3, 3, "b", 3));

    assertThat(folding.rows()).containsExactly("2|read", "3|b");
    assertThat(folding.warnings).isEmpty();
  }

  @Test
  void logPositionOrdersGoldenGatesKeyChangesAndItsInitialLoad() throws Exception {
    folding
        .start(plan("ogg-json", BY_POSITION))
        .feed(0, "{'op_type':'I','pos':'-0000000000000000001','after':{'id':1,'v':'read'}}")
        .feed(1, "{'op_type':'U','pos':'9','before':{'id':1,'v':'b'},'after':{'id':2}}")
        .feed(0, "{'op_type':'U','pos':'8','before':{'id':1},'after':{'id':1,'v':'b'}}");

    assertThat(folding.rows()).containsExactly("2|b");
    assertThat(folding.warnings).isEmpty();
  }

  @Test
  void updateThatWasOpenDuringTheSnapshotWinsAfterARestore() throws Exception {
    Plan plan = plan("debezium-json", BY_POSITION);
    String record = "{'op':'%s','after':{'id':1,'v':'%s'},'source':{'lsn':%d}}";
    folding
        .start(plan)
        .feed(0, record.formatted("r", "read", 5000))
        .start(plan)
        .feed(0, record.formatted("u", "open", 4200), record.formatted("u", "replayed", 4100));

    assertThat(folding.rows()).containsExactly("1|open");
  }
}
