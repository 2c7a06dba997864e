package dev.plumline.format.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Event;
import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import dev.plumline.message.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class DebeziumJsonTest extends DecodingTest {
  private static final String TOAST = "'__debezium_unavailable_value'";
  private static final String PRICES = "CREATE TABLE t (id int PRIMARY KEY, p numeric)";

  private static String schema(int scale) {
    return "{'type':'struct','fields':[{'field':'after','fields':[{'field':'p','type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'%d'}}]}]}"
        .formatted(scale);
  }

  private static String at(String source) {
    return "{'op':'u','after':{'id':1},'source':{" + source + "}}";
  }

  @Test
  void changeLogKeepsADeleteWhoseOldRowHasOnlyTheKey() {
    Decoding t =
        files(
            "debezium-json",
            "CREATE TABLE t (id int, u uuid, j jsonb, ip inet, r int4range, a text, n int)",
            "name: t, mode: copy");
    String blanks = "{'id':1,'u':'','j':'','ip':'','r':'','a':'','n':0}";
    assertThat(t.read("{'op':'d','before':" + blanks + "}"))
        .containsExactly("t: id=1 u=NULL j=NULL ip=NULL r=NULL a= n=0");
    assertThat(t.reject("{'op':'c','after':" + blanks + "}").reason()).contains("is not a UUID");
  }

  @Test
  void blankOfAnOldRowIsNotTakenForAnUnchangedToastValue() {
    Decoding t = files("debezium-json", T, "name: t");
    assertThat(
            t.read(
                "{'op':'u','before':{'id':1,'a':''},'after':{'id':2,'a':'__debezium_unavailable_value'}}"))
        .containsExactly("t delete: id=1", "t: id=2");
  }

  @Test
  void payloadIsBareOrWrapped() {
    String payload = "{'op':'r','before':null,'after':{'id':1,'a':null}}";
    assertThat(
            files("debezium-json", T, "name: t")
                .read(
                    payload,
                    "{'schema':null,'payload':" + payload + "}",
                    "{'payload':" + payload + ",'schema':{}}"))
        .containsExactly("t: id=1 a=NULL", "t: id=1 a=NULL", "t: id=1 a=NULL");
  }

  @Test
  void oldSnapshotHasNoSourceTime() {
    Decoding t = files("debezium-json", T, "name: t, fields: {a: $source-time}");
    assertThat(t.read("{'op':'c','after':{'id':1},'source':{'ts_ms':0},'ts_ms':5}"))
        .containsExactly("t: id=1 a=NULL");
    assertThat(t.decoder.takeTally(true).oldestMillis()).isZero();
  }

  @Test
  void interleavedSchemasEachGiveTheirOwnScale() {
    Decoding t = files("debezium-json", PRICES, "name: t");
    new Random(1)
        .ints(600, 1, 120)
        .forEach(
            scale ->
                assertThat(
                        t.read(
                            "{'schema':"
                                + schema(scale)
                                + ",'payload':{'op':'c','after':{'id':1,'p':'AQ=='}}}"))
                    .containsExactly("t: id=1 p=0." + "0".repeat(scale - 1) + "1"));
    assertThat(t.reject("{'op':'c','after':{'id':1,'p':'1234'}}").reason())
        .contains("source.debezium.decimals");
  }

  @Test
  void knownSchemaChangesNoResult() {
    String head = " { 'schema' : " + schema(1);
    String payload = "{'op':'c','after':{'id':1,'p':'AQ=='}}";
    String deep = "{'op':'c','after':{'id':1},'x':" + "[".repeat(199) + "]".repeat(199) + "}";
    Decoding warm = files("debezium-json", PRICES, "name: t");
    assertThat(warm.read(head + " , 'payload' : " + payload + " } "))
        .containsExactly("t: id=1 p=0.1");
    for (String rest :
        List.of(
            "",
            "}",
            ",'payload':",
            ",'payload':}",
            ",'payload':null}",
            ",'payload':" + payload,
            ",'payload':" + payload + "}}",
            ",'payload':" + payload + ",'more':{}}",
            ",'payload':" + deep + "}",
            ",'payload':\uFEFF" + payload + "}")) {
      List<String> cold = new ArrayList<>();
      Decoding.decoder(warm.plan)
          .decode(
              new Message.Json(warm.place(0, 0), null, Decoding.json(head + rest)),
              event -> cold.add(warm.show(event)));
      assertThat(warm.read(head + rest)).as(rest).isEqualTo(cold);
    }
  }

  @Test
  void connectorTellsTheUnitOfAPlainTimestamp() {
    Decoding t =
        files("debezium-json", "CREATE TABLE t (id int PRIMARY KEY, at timestamp)", "name: t");
    assertThat(
            t.read(
                "{'op':'c','after':{'id':1,'at':1709210096000},'source':{'connector':'mysql'}}",
                "{'op':'c','after':{'id':1,'at':1709210096000000},'source':{'connector':'postgresql'}}"))
        .containsExactly("t: id=1 at=2024-02-29 12:34:56", "t: id=1 at=2024-02-29 12:34:56");
  }

  @Test
  void deleteWithoutBeforeGoesByTheKafkaKey() {
    Decoding t = kafka("debezium-json", T, "name: t");
    assertThat(t.keyed("{'id':9}", "{'op':'d','before':{'id':1,'n':'not read'}}"))
        .containsExactly("t delete: id=1");
    assertThat(t.keyed("{'schema':{},'payload':{'id':9}}", "{'op':'d','before':null}"))
        .containsExactly("t delete: id=9");
    assertThat(t.reject("{'op':'d','before':null}").reason()).contains("names no row");
  }

  @Test
  void changedKeyDeletesTheOldRowFirst() {
    Decoding t = files("debezium-json", T, "name: t");
    assertThat(t.read("{'op':'u','before':{'id':1,'a':'x'},'after':{'id':2,'a':'y'}}"))
        .containsExactly("t delete: id=1", "t: id=2 a=y");
    assertThat(
            t.read(
                "{'op':'u','before':{'id':'02'},'after':{'id':2}}",
                "{'op':'u','before':{'id':null},'after':{'id':2}}"))
        .containsExactly("t: id=2", "t: id=2");
    assertThat(t.read("{'op':'u','before':{'id':1},'after':{'id':2,'n':'x'}}"))
        .singleElement()
        .asString()
        .startsWith("reject");
  }

  @Test
  void unchangedToastIsAbsent() {
    Decoding t = files("debezium-json", T, "name: t");
    assertThat(t.read("{'op':'u','after':{'id':1,'a':" + TOAST + ",'n':1}}"))
        .containsExactly("t: id=1 n=1");
    assertThat(t.decoder.takeTally(true).tables().get("public.t").droppedFields()).isZero();
  }

  @Test
  void toastAcrossAKeyChangeIsCarriedOrReportedLost() {
    Decoding t = files("debezium-json", T, "name: t");
    assertThat(
            t.read(
                "{'op':'u','before':{'id':1,'a':'big'},'after':{'id':2,'a':" + TOAST + "}}",
                "{'op':'c','after':{'id':3,'a':" + TOAST + "}}"))
        .containsExactly("t delete: id=1", "t: id=2 a=big", "t: id=3");
    Event.TableTally tally = t.decoder.takeTally(true).tables().get("public.t");
    assertThat(tally.droppedFields()).isOne();
    assertThat(tally.warnings()).singleElement().asString().contains("column a", "TOAST");
  }

  @Test
  void toastInAnAppendedRowIsCarriedOrReportedLost() {
    Decoding t = files("debezium-json", T, "name: t, mode: copy");
    assertThat(
            t.read(
                "{'op':'u','before':{'id':1,'a':'big'},'after':{'id':1,'a':" + TOAST + "}}",
                "{'op':'u','after':{'id':2,'a':" + TOAST + "}}",
                "{'op':'d','before':{'id':3,'a':" + TOAST + "}}"))
        .containsExactly("t: id=1 a=big", "t: id=2", "t: id=3");
    Event.TableTally tally = t.decoder.takeTally(true).tables().get("public.t");
    assertThat(tally.droppedFields()).isEqualTo(2);
    assertThat(tally.warnings()).singleElement().asString().contains("column a", "appended");
  }

  @Test
  void valueRemovedFromInsideAFieldIsNotAppended() {
    assertThat(
            files("debezium-json", T, "name: t, mode: copy, fields: {a: /doc/a}")
                .read("{'op':'u','before':{'id':1,'doc':{'a':'x'}},'after':{'id':1,'doc':{}}}"))
        .containsExactly("t: id=1");
  }

  @Test
  void messagesThatAreNoRowChangeAreCounted() {
    Decoding t = kafka("debezium-json", T, "name: t");
    assertThat(
            t.read(
                null,
                "null",
                "{'schema':null,'payload':null}",
                "{'ts_ms':1}",
                "{'source':{'table':'t'},'databaseName':'d','ddl':'DROP TABLE t'}",
                "{'status':'END','id':'5:1','event_count':2}",
                "{'op':'m','message':{}}"))
        .isEmpty();
    assertThat(t.decoder.takeTally(true))
        .isEqualTo(new Event.Tally(7, 7, 0, false, Map.of(), List.of()));
  }

  @Test
  void truncatesAndForeignRecordsAreRejected() {
    Decoding t = files("debezium-json", T, "name: t, from: t");
    assertThat(t.reject("{'op':'t','source':{'table':'t'}}").reason()).contains("truncate");
    assertThat(t.read("{'op':'t','source':{'table':'other'}}")).isEmpty();
    assertThat(t.reject("{'id':1,'status':'new'}").reason()).contains("source.format");
    assertThat(t.reject("{'op':'c','after':'{}'}").reason()).contains("after", "not a JSON object");
    assertThat(t.reject("{'op':'c','op':'d'}").reason()).contains("twice");
  }

  @Test
  void appendKeepsEveryChangeAndADeleteAsTheRowWas() {
    assertThat(
            files("debezium-json", T, "name: t, mode: copy")
                .read(
                    "{'op':'u','before':{'id':1},'after':{'id':2}}",
                    "{'op':'d','before':{'id':2,'a':'was'}}"))
        .containsExactly("t: id=2", "t: id=2 a=was");
  }

  @Test
  void snapshotRowIsMarkedAndNeedsNoPosition() {
    Decoding t = files("debezium-json", T, "name: t, order-by: log-position");
    for (String none :
        List.of(
            "'lsn':null",
            "'lsn':0",
            "'file':'','pos':0",
            "'file':'bin.000003','pos':0",
            "'commit_lsn':null")) {
      assertThat(t.change(at(none).replace("'u'", "'r'")).order())
          .as(none)
          .containsExactly(Event.Change.SNAPSHOT);
    }
    for (String some : List.of("'lsn':7", "'file':'bin.1','pos':4", "'commit_lsn':'1:2:3'")) {
      byte[] position = t.change(at(some + ",'snapshot':'false'").replace("'u'", "'c'")).order();
      assertThat(position).isEqualTo(t.change(at(some + ",'snapshot':'incremental'")).order());
      for (String snapshot :
          List.of(
              at(some).replace("'u'", "'r'"),
              at(some + ",'snapshot':true").replace("'u'", "'c'"))) {
        assertThat(t.change(snapshot).order())
            .startsWith(Event.Change.SNAPSHOT)
            .endsWith(position)
            .hasSize(1 + position.length);
      }
    }
  }

  @Test
  void logPositionsSortAsTheLogDoes() {
    Decoding t = files("debezium-json", T, "name: t, order-by: log-position");
    t.assertAscending(
        at("'file':'bin.999999','pos':99,'row':9"),
        at("'file':'bin.999999','pos':99,'row':10"),
        at("'file':'bin.999999','pos':100,'row':0"),
        at("'file':'bin.1000000','pos':4,'row':0"));
    t.assertAscending(
        at("'lsn':0"), at("'lsn':999"), at("'lsn':1000"), at("'lsn':9223372036854775807"));
    t.assertAscending(
        at("'commit_lsn':'00000027:00000758:0005','change_lsn':null,'event_serial_no':null"),
        at(
            "'commit_lsn':'00000027:00000758:0005','change_lsn':'00000027:00000758:0003','event_serial_no':1"),
        at(
            "'commit_lsn':'00000027:00000758:0005','change_lsn':'00000027:00000758:0003','event_serial_no':2"),
        at(
            "'commit_lsn':'00000027:00000758:0005','change_lsn':'00000027:00000758:000a','event_serial_no':1"),
        at(
            "'commit_lsn':'00000027:00000AC0:0001','change_lsn':'00000001:00000000:0000','event_serial_no':1"));
    assertThat(t.reject(at("'lsn':null")).reason()).contains("source.lsn", "log-position");
  }
}
