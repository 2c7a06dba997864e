package dev.plumline.format.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Event;
import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import dev.plumline.format.Dialect;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.SourceShape;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DebeziumFlatJsonTest extends DecodingTest {
  private static final String FLAT = "debezium-flat-json";
  private static final String STRICT = "name: t, unknown-fields: reject";
  private static final String PRICES = "CREATE TABLE t (id numeric PRIMARY KEY, d date)";
  private static final String ID =
      "{'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'},'field':'id'}";
  private static final String KEY =
      "{'schema':{'type':'struct','fields':[" + ID + "]},'payload':{'id':'BNI='}}";
  private static final String PRICE =
      "{'schema':{'type':'struct','fields':["
          + ID
          + ",{'type':'int32','optional':true,'name':'io.debezium.time.Date','field':'d'}"
          + ",{'type':'string','field':'__op'}]},'payload':{'id':'BNI=','d':100,'__op':'c'}}";

  private static Event.TableTally tally(Decoding decoding) {
    return decoding.decoder.takeTally(true).tables().get("public.t");
  }

  @Test
  void addedFieldsSayWhatHappenedAndAreNeverUnknown() {
    assertThat(
            files(FLAT, T, STRICT)
                .read(
                    "{'__op':'r','id':1,'__txId':7,'a':null,'__deleted':'false'}",
                    "{'id':1,'a':'x','__deleted':'true'}",
                    "{'id':2,'__deleted':true}",
                    "{'id':3,'__op':'d'}",
                    "null",
                    "{'id':4,'__op':'x'}",
                    "{'op':'c','after':{'id':1},'source':{}}"))
        .containsExactly(
            "t: id=1 a=NULL",
            "t delete: id=1",
            "t delete: id=2",
            "t delete: id=3",
            "reject: __op \"x\" is not one of c, u, d, r and t; check source.format",
            "reject: the record is a whole change event, not a flattened one; set source.format: debezium-json");
  }

  @Test
  void addedFieldsFillTheColumnsThatAskForThem() {
    Decoding t =
        files(
            FLAT,
            "CREATE TABLE t (id int, __op text, lsn bigint, op text, db text, ms bigint)",
            "name: t, mode: copy, fields: {lsn: __lsn, op: $op, db: $database, ms: $source-time}");
    assertThat(
            t.read(
                "{'id':1,'__op':'u','__lsn':9,'__source_db':'shop','__source_ts_ms':5,'__ts_ms':6}",
                "{'id':2,'__ts_ms':6,'__source_ts_ms':5}"))
        .containsExactly(
            "t: id=1 __op=u lsn=9 op=update db=shop ms=5", "t: id=2 op=insert db=NULL ms=5");
  }

  @Test
  void schemaDecodesRowsAndKeys() {
    Decoding t = kafka(FLAT, PRICES, STRICT);
    assertThat(t.read(PRICE, PRICE)).hasSize(2).containsOnly("t: id=12.34 d=1970-04-11");
    assertThat(t.keyed(KEY, null)).containsExactly("t delete: id=12.34");
    assertThat(t.keyed(KEY, "{'schema':null,'payload':null}"))
        .containsExactly("t delete: id=12.34");
    assertThat(t.reject("{'schema':null,'payload':null}").reason()).contains("names no row");
    assertThat(t.keyed("7", null)).containsExactly("t delete: id=7");
    assertThat(t.keyed("{'id':8}", "{'__deleted':'true'}")).containsExactly("t delete: id=8");
  }

  @Test
  void schemaDescribesTheTableWithoutTheAddedFields() throws BadRecordException {
    Dialect dialect =
        DebeziumFlatJson.FORMAT.dialect().apply(kafka(FLAT, T, STRICT).plan.job().source());
    dialect.read(Decoding.json(KEY), Decoding.json(PRICE));
    assertThat(dialect.shape().fields()).map(SourceShape.Field::name).containsExactly("id", "d");
    assertThat(dialect.keyFields()).containsExactly("id");
    dialect.read(Decoding.json(KEY), null);
    assertThat(dialect.shape()).isNull();
  }

  @Test
  void columnsMayHaveTheNamesOfAnEnvelope() {
    Decoding t =
        files(
            FLAT,
            "CREATE TABLE t (schema text, payload text, op text, source text)",
            STRICT + ", mode: copy");
    assertThat(
            t.read(
                "{'schema':'s','payload':'p'}",
                "{'schema':null,'payload':'p','op':'c','source':'{}'}"))
        .containsExactly("t: schema=s payload=p", "t: schema=NULL payload=p op=c source={}");
  }

  @Test
  void connectorTellsTheUnitOfATimestamp() {
    assertThat(
            files(FLAT, "CREATE TABLE t (id int PRIMARY KEY, at timestamp)", STRICT)
                .read("{'id':1,'at':1717000000123,'__connector':'mysql'}"))
        .containsExactly("t: id=1 at=2024-05-29 16:26:40.123");
  }

  @Test
  void placeholderIsLostOnlyInARowThatIsKnownToBeNew() {
    Decoding t = files(FLAT, T, STRICT);
    assertThat(t.read("{'id':1,'a':'__debezium_unavailable_value'}")).containsExactly("t: id=1");
    assertThat(tally(t).droppedFields()).isZero();
    t.read("{'id':2,'a':'__debezium_unavailable_value','__op':'c'}");
    assertThat(tally(t).droppedFields()).isOne();
  }

  @Test
  void topicNamesTheTableOfARecordThatDoesNot() {
    String ddl =
        "CREATE SCHEMA crm; CREATE TABLE crm.t (id int PRIMARY KEY, crm text DEFAULT '');"
            + "CREATE TABLE u (id int PRIMARY KEY);"
            + T;
    Decoding all = kafka(FLAT, ddl, "name: public.*", "name: crm.*");
    String row = "{'id':1,'a':'a','crm':'c'}";
    assertThat(all.from("eu.db1.crm.t").read(row)).containsExactly("t: id=1 crm=c");
    assertThat(all.from("db1.public.t").read(row)).containsExactly("t: id=1 a=a");
    assertThat(all.keyed("{'id':1}", null)).containsExactly("t delete: id=1");
    assertThat(all.read("{'id':1,'__table':'u'}")).containsExactly("u: id=1");
    assertThat(all.from("u").read("{'id':1}")).containsExactly("u: id=1");
    assertThat(
            all.from("all").keyed("{'id':1,'__dbz__physicalTableIdentifier':'db1.public.u'}", null))
        .containsExactly("u delete: id=1");

    Decoding dumps = files(FLAT, ddl, "name: public.*");
    for (String file : List.of("db1.public.u.jsonl.gz", "u.jsonl", "u.2026.03.json")) {
      assertThat(dumps.from(file).read("{'id':1}")).containsExactly("u: id=1");
    }
  }

  @Test
  void tombstoneGoesWhereItsTopicsRecordsWent() {
    Decoding t = kafka(FLAT, T, "name: t, from: shop.public.t").from("db1.public.t");
    assertThat(t.read("{'id':1,'__db':'shop'}")).containsExactly("t: id=1");
    assertThat(t.keyed("{'id':1}", null)).containsExactly("t delete: id=1");
  }

  @Test
  void tombstoneFollowsRowsThatARouterHasGatheredOrThatNameTheirTable() {
    String ddl = T + "; CREATE TABLE t_1 (id int PRIMARY KEY)";
    String routed = "{'id':1,'__dbz__physicalTableIdentifier':'db1.public.t_1'}";
    Decoding gathered = kafka(FLAT, ddl, "name: public.*").from("db1.public.t");
    assertThat(gathered.read("{'id':1}")).containsExactly("t: id=1");
    assertThat(gathered.keyed(routed, null)).containsExactly("t delete: id=1");

    assertThat(gathered.from("cdc.t").read("{'id':2,'__table':'t'}")).containsExactly("t: id=2");
    assertThat(gathered.keyed("{'id':2}", null)).containsExactly("t delete: id=2");

    gathered.from("all").read("{'id':1,'__table':'t_1'}", "{'id':1,'__table':'t'}");
    assertThat(gathered.keyed(routed, null)).containsExactly("t_1 delete: id=1");
  }

  @Test
  void routedTombstoneKeepsToItsOwnSchema() {
    Decoding t = kafka(FLAT, T, "name: t, from: one.t").from("db1.all.t");
    assertThat(t.read("{'id':1,'__schema':'one','__table':'t'}")).containsExactly("t: id=1");
    String key = "{'id':1,'__dbz__physicalTableIdentifier':'db1.%s.t'}";
    assertThat(t.keyed(key.formatted("two"), null)).isEmpty();
    assertThat(t.keyed(key.formatted("one"), null)).containsExactly("t delete: id=1");
  }

  @Test
  void routedTombstoneTakesFromItsKeyOnlyWhatTheRowsNameThemselves() {
    String key = "{'id':1,'__dbz__physicalTableIdentifier':'db1.one.%s'}";
    Map.of("'__table':'t'", "t", "'__db':'one'", "t_1")
        .forEach(
            (added, first) -> {
              Decoding t = kafka(FLAT, T, "name: t, from: all.t").from("db1.all.t");
              assertThat(t.read("{'id':1," + added + "}")).containsExactly("t: id=1");
              assertThat(t.keyed(key.formatted(first), null)).containsExactly("t delete: id=1");
            });
  }

  @Test
  void keylessTableRejectsABareTombstoneAndWarnsOfHiddenUpdates() {
    Decoding t = kafka(FLAT, "CREATE TABLE t (n int)", "name: t, mode: keyless");
    assertThat(t.read("{'n':1,'__op':'c'}")).containsExactly("t: n=1");
    assertThat(t.keyed("{'n':1}", null)).singleElement().asString().contains("whole old row");
    assertThat(tally(t).warnings()).isEmpty();

    assertThat(t.read("{'n':1,'__deleted':'true'}")).containsExactly("t delete: n=1");
    assertThat(t.keyed(null, null)).isEmpty();
    t.read("{'n':2}", "{'n':3}");
    assertThat(tally(t).warnings()).singleElement().asString().contains("each adds a row");
  }

  @Test
  void messagesThatTheTransformLetsPassAreSkipped() {
    Decoding t = kafka(FLAT, T, STRICT);
    assertThat(
            t.read(
                "{'source':{},'ddl':'DROP TABLE u','tableChanges':[]}",
                "{'status':'BEGIN','id':'1','event_count':null,'data_collections':null}"))
        .isEmpty();
    assertThat(t.from("__debezium-heartbeat.db1").read("{'ts_ms':1}")).isEmpty();
  }

  @Test
  void addedFieldsGiveTheLogPosition() {
    Decoding t = files(FLAT, T, "name: t, order-by: log-position");
    t.assertAscending("{'id':1,'__lsn':9}", "{'id':1,'__source_lsn':10}");
    t.assertAscending(
        "{'id':1,'__file':'b.9','__pos':50,'__row':0}",
        "{'id':1,'__file':'b.9','__pos':50,'__row':1}",
        "{'id':1,'__file':'b.10','__pos':4}");
    t.assertAscending(
        "{'id':1,'__commit_lsn':'1:2:3','__change_lsn':'1:2:1'}",
        "{'id':1,'__commit_lsn':'1:2:3','__change_lsn':'1:2:2'}");
    for (String snapshot : List.of("'__op':'r'", "'__snapshot':'incremental','__lsn':null")) {
      assertThat(t.change("{'id':1," + snapshot + "}").order())
          .containsExactly(Event.Change.SNAPSHOT);
    }
    assertThat(t.reject("{'id':1,'__op':'u'}").reason()).contains("__lsn", "add.fields");
  }

  @Test
  void plainJsonWarnsOfAFlattenedTopic() {
    for (String record :
        List.of(
            "{'id':1,'__deleted':'false'}", "{'id':1,'a':'__debezium_unavailable_value'}", PRICE)) {
      Decoding t = files("json", T, "name: t, unknown-fields: ignore");
      t.read("{'id':1,'__v':1}");
      assertThat(tally(t).warnings()).isEmpty();
      t.read(record, record);
      assertThat(tally(t).warnings()).singleElement().asString().contains(FLAT);
    }
  }
}
