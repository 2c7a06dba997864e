package dev.plumline.decode;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Event;
import dev.plumline.change.Event.SourceTally;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RoutingTest extends DecodingTest {
  private static final String TWO =
      "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id smallint PRIMARY KEY)";

  private static String insert(String table, int id) {
    return "{'op':'c','after':{'id':%d},'source':{'db':'shop','schema':'sales','table':'%s'}}"
        .formatted(id, table);
  }

  @Test
  void fromMatchesAWholeNameOfAnyKind() {
    for (String from : List.of("shop\\.o_\\d+", "sales\\.o_1", "shop\\.sales\\.o_1", "o_1", "t")) {
      assertThat(kafka("debezium-json", T, "name: t, from: '" + from + "'").read(insert("o_1", 1)))
          .as(from)
          .hasSize(1);
    }
    Decoding partial = kafka("debezium-json", T, "name: t, from: o_");
    assertThat(partial.read(insert("o_1", 1))).isEmpty();
    assertThat(partial.decoder.takeTally(true).skipped()).isOne();
  }

  /** The schemas whose {@code users} take a record of this source. */
  private List<String> takers(String source, String... entries) {
    String ddl =
        Stream.of("shop", "crm", "history")
            .map("CREATE SCHEMA %1$s; CREATE TABLE %1$s.users (id int PRIMARY KEY);"::formatted)
            .collect(joining());
    Decoding decoding = files("debezium-json", ddl, entries);
    String record = "{'op':'c','after':{'id':1},'source':{%s,'table':'users'}}".formatted(source);
    return decoding.events(Decoding.json(record)).stream()
        .map(
            event ->
                decoding.plan.feeds().get(((Event.Change) event).table()).target().table().schema())
        .toList();
  }

  @Test
  void wildcardsOfOneModeLeaveARecordToTheNamesakeInItsSchema() {
    String[] all = {"name: shop.*", "name: crm.*", "name: history.*, mode: copy"};
    assertThat(takers("'db':'shop','schema':'CRM'", all)).containsExactly("crm", "history");
    assertThat(takers("'db':'shop','schema':'public'", all)).containsExactly("shop", "history");
    assertThat(takers("'db':'crm'", all)).containsExactly("crm", "history");
    assertThat(takers("'db':'history'", all)).containsExactly("shop", "crm", "history");
    assertThat(takers("'db':'crm'", "name: shop.users", "name: crm.*"))
        .containsExactly("shop", "crm");
  }

  @Test
  void entryOfItsOwnBesideAWildcardKeepsNamesakesApart() {
    for (String own : List.of("", ", mode: copy", ", from: 'shop.users'")) {
      String[] all = {"name: shop.users" + own, "name: shop.*", "name: crm.*"};
      assertThat(takers("'db':'shop'", all)).as(own).containsExactly("shop");
      assertThat(takers("'db':'crm'", all)).as(own).containsExactly("crm");
    }
    assertThat(takers("'db':'crm'", "name: shop.users, from: users", "name: shop.*", "name: crm.*"))
        .containsExactly("shop", "crm");
  }

  @Test
  void wildcardWhoseFromOnlyLimitsTheRecordsSkipsATableThatItLacks() {
    for (String from : List.of("shop[.].*", "cdc[.]sales[.].*", ".*")) {
      Decoding both = kafka("debezium-json", TWO, "name: public.*, from: '" + from + "'");
      assertThat(both.from("cdc.sales.c").read(insert("c", 1))).as(from).isEmpty();
      assertThat(both.from("cdc.sales.a").read(insert("a", 2))).containsExactly("a: id=2");
    }
  }

  @Test
  void wildcardWhoseFromNamesOtherTablesGivesTheirRecordsToAll() {
    for (String from : List.of("shop[.]c", "t")) {
      assertThat(
              kafka("debezium-json", TWO, "name: public.*, from: '" + from + "'")
                  .read(insert("c", 1)))
          .containsExactly("a: id=1", "b: id=1");
    }
  }

  @Test
  void wildcardThatAppendsGathersAllThatItsFromMatches() {
    assertThat(
            kafka("debezium-json", T, "name: public.*, mode: copy, from: '.*'")
                .read(insert("c", 1)))
        .containsExactly("t: id=1");
  }

  @Test
  void tallyNamesWhatNoTableTakesAndWhatEachTakes() {
    Decoding both = kafka("debezium-json", TWO, "name: a", "name: b, from: b");
    both.read(insert("a", 1), insert("c", 1), insert("b", 1), insert("c", 2), "{", insert("a", 2));
    assertThat(both.decoder.takeTally(true).sources())
        .containsExactly(
            new SourceTally("shop.sales.a", "public.a", true, 0),
            new SourceTally("shop.sales.b", "public.b", false, 0),
            new SourceTally("shop.sales.c", null, false, 2));
    both.read(insert("a", 1), insert("c", 1));
    assertThat(both.decoder.takeTally(true).sources())
        .containsExactly(new SourceTally("shop.sales.c", null, false, 1));
  }

  @Test
  void onlyTableTakesEverything() {
    assertThat(files("debezium-json", T, "name: t").read(insert("other", 1)))
        .containsExactly("t: id=1");
  }

  @Test
  void tablesTakeTheirOwnNameWhateverTheTopicIsCalled() {
    Decoding both = kafka("debezium-json", TWO, "name: public.*").from("a");
    assertThat(both.read(insert("A", 1), insert("b", 2), insert("c", 3)))
        .containsExactly("a: id=1", "b: id=2");
  }

  @Test
  void plainFilesGoByTheirNameWithOrWithoutExtensions() {
    Decoding both = files("json", TWO, "name: a", "name: b, from: 'b-\\d+\\.json'");
    assertThat(both.from("A.jsonl.gz").read("{'id':1}")).containsExactly("a: id=1");
    assertThat(both.from("b-1.json").read("{'id':2}")).containsExactly("b: id=2");
    assertThat(both.reject("{").table()).isEqualTo("public.b");
    assertThat(both.from("ab.json").read("{'id':3}", "{")).isEmpty();
  }

  @Test
  void plainRecordsAlsoGoByTheNameWithItsSchema() {
    assertThat(kafka("json", TWO, "name: public.*").from("public.b").read("{'id':1}"))
        .containsExactly("b: id=1");
  }

  @Test
  void recordRejectedForOneTableStillReachesTheOthers() {
    Decoding both = files("debezium-json", TWO, "name: b, from: x", "name: a, from: x");
    List<Event> events = both.events(Decoding.json(insert("x", 70_000)));
    assertThat(((Event.Reject) events.get(0)).table()).isEqualTo("public.b");
    assertThat(both.show(events.get(1))).isEqualTo("a: id=70000");
    assertThat(both.decoder.takeTally(true).records()).isOne();
    assertThat(both.reject("{").table()).isNull();
  }
}
