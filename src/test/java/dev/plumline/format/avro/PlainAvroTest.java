package dev.plumline.format.avro;

import static dev.plumline.testing.Registry.framed;
import static dev.plumline.testing.Registry.record;
import static dev.plumline.testing.Registry.schema;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Event;
import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import dev.plumline.format.Dialect;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.schema.SourceShape;
import dev.plumline.testing.Fuzzer;
import dev.plumline.testing.Registry;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PlainAvroTest extends DecodingTest {
  private static final Schema ROW =
      schema(record("Row", "id 'int'", "a ['null','string']", "n 'int'"));

  private static final Schema TYPES =
      schema(
          record(
              "Types",
              "id 'long'",
              "price {'type':'bytes','logicalType':'decimal','precision':9,'scale':2}",
              "fixed {'type':'fixed','name':'D','size':2,'logicalType':'decimal','precision':4}",
              "big {'type':'bytes','logicalType':'big-decimal'}",
              "day {'type':'int','logicalType':'date'}",
              "t3 {'type':'int','logicalType':'time-millis'}",
              "t6 {'type':'long','logicalType':'time-micros'}",
              "i3 {'type':'long','logicalType':'timestamp-millis'}",
              "i6 {'type':'long','logicalType':'timestamp-micros'}",
              "i9 {'type':'long','logicalType':'timestamp-nanos'}",
              "w3 {'type':'long','logicalType':'local-timestamp-millis'}",
              "w6 {'type':'long','logicalType':'local-timestamp-micros'}",
              "w9 {'type':'long','logicalType':'local-timestamp-nanos'}",
              "span {'type':'fixed','name':'S','size':12,'logicalType':'duration'}",
              "u1 {'type':'string','logicalType':'uuid'}",
              "u2 {'type':'fixed','name':'U','size':16,'logicalType':'uuid'}",
              "odd {'type':'long','logicalType':'date'}",
              "f 'float'",
              "d 'double'",
              "ok 'boolean'",
              "raw 'bytes'",
              "mood {'type':'enum','name':'M','symbols':['sad','glad']}",
              "either ['null','int','string']",
              "whole ['int','long']",
              "days {'type':'array','items':['null',{'type':'int','logicalType':'date'}]}",
              "nest {'type':'map','values':"
                  + record("N", "at {'type':'long','logicalType':'timestamp-millis'}", "s 'string'")
                  + "}"));

  @RegisterExtension final Registry registry = new Registry();

  private Decoding topic(String ddl, String table) {
    return kafka("avro, time-zone: Europe/Berlin, " + registry.yaml(), ddl, table);
  }

  private byte[] row(int id, String a, int n) {
    return registry.message(ROW, "{'id':%d,'a':{'string':'%s'},'n':%d}".formatted(id, a, n));
  }

  private byte[] everyType() {
    GenericRecord row =
        (GenericRecord)
            Registry.datum(
                TYPES,
                """
                {'id':-9223372036854775808,'price':'\\u00ff','fixed':'\\u0001\\u0000','big':'',
                'day':-719163,'t3':86399999,'t6':1,'i3':-1,'i6':1772359200123456,'i9':86399999999999,
                'w3':1774751400005,'w6':0,'w9':1499,
                'span':'\\u000e\\u0000\\u0000\\u0000\\u0002\\u0000\\u0000\\u0000\\u00e9\\u0003\\u0000\\u0000',
                'u1':'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11','u2':'0123456789abcdef','odd':7,
                'f':0.1,'d':0,'ok':true,'raw':'\\u0000\\u00ff','mood':'glad','either':{'int':5},
                'whole':{'int':6},'days':[{'int':1},null],'nest':{'k\\'1':{'at':1000,'s':'浙\\n'}}}""");
    row.put("d", Double.NEGATIVE_INFINITY);
    row.put(
        "big",
        new Conversions.BigDecimalConversion().toBytes(new BigDecimal("-1.230"), null, null));
    return registry.message(TYPES, row);
  }

  private static List<String> read(Decoding t, byte[] key, byte[] value) {
    return t.events(new Message.Json(t.place(0, 0), key, value)).stream().map(t::show).toList();
  }

  @Test
  void everyTypeArrivesInTheColumnThatItsShapeNames() throws Exception {
    Dialect dialect = PlainAvro.FORMAT.dialect().apply(topic(T, "name: t").plan.job().source());
    dialect.read(null, everyType());
    SourceShape shape = dialect.shape();
    List<String> columns = shape.fields().stream().map(f -> f.name() + " " + f.type()).toList();
    Decoding t = topic("CREATE TABLE t (" + String.join(", ", columns) + ")", "name: t, key: [id]");

    assertThat(String.join(", ", columns).replace(" time zone", ""))
        .isEqualTo(
            """
            id bigint, price numeric(9,2), fixed numeric(4,0), big numeric, day date, t3 time without, \
            t6 time without, i3 timestamp with, i6 timestamp with, i9 timestamp with, \
            w3 timestamp without, w6 timestamp without, w9 timestamp without, span interval, u1 uuid, \
            u2 uuid, odd bigint, f real, d double precision, ok boolean, raw bytea, mood text, \
            either text, whole bigint, days date[], nest jsonb""");
    assertThat(shape.fields())
        .filteredOn(SourceShape.Field::nullable)
        .extracting(SourceShape.Field::name)
        .containsExactly("either");
    assertThat(read(t, null, everyType()))
        .containsExactly(
            """
            t: id=-9223372036854775808 price=-0.01 fixed=256 big=-1.230 day=0001-12-31 BC \
            t3=23:59:59.999 t6=00:00:00.000001 i3=1969-12-31 23:59:59.999+00 \
            i6=2026-03-01 10:00:00.123456+00 i9=1970-01-02 00:00:00+00 w3=2026-03-29 02:30:00.005 \
            w6=1970-01-01 00:00:00 w9=1970-01-01 00:00:00.000001 span=1 year 2 mons 2 days 00:00:01.001 \
            u1=a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 u2=30313233-3435-3637-3839-616263646566 odd=7 \
            f=0.1 d=-Infinity ok=true raw=\\x00ff mood=glad either=5 whole=6 days={1970-01-02,NULL} \
            nest={"k\\"1":{"at":"1970-01-01T00:00:01Z","s":"浙\\n"}}""");
    dialect.read(null, everyType());
    assertThat(dialect.shape()).isSameAs(shape);
  }

  @Test
  void pointerReachesIntoNestedValues() {
    Decoding t =
        topic(
            "CREATE TABLE t (id bigint PRIMARY KEY, at timestamptz, first date)",
            "name: t, fields: {at: '/nest/k\"1/at', first: /days/0}");

    assertThat(read(t, null, everyType()))
        .containsExactly("t: id=-9223372036854775808 at=1970-01-01 00:00:01+00 first=1970-01-02");
  }

  @Test
  void tombstoneDeletesByAKeyOfAvroOrOfText() throws Exception {
    Decoding t = topic(T, "name: t");
    byte[] key = registry.message(schema(record("Key", "id 'int'")), "{'id':1}");

    assertThat(read(t, key, null)).containsExactly("t delete: id=1");
    assertThat(read(t, registry.message(schema("'long'"), "2"), null))
        .containsExactly("t delete: id=2");
    assertThat(read(t, "3".getBytes(UTF_8), null)).containsExactly("t delete: id=3");
    assertThat(read(t, framed(99, new byte[1]), null).get(0))
        .startsWith("reject: in the Kafka key, schema id 99: the registry");

    Dialect dialect = PlainAvro.FORMAT.dialect().apply(t.plan.job().source());
    dialect.read(key, row(1, "x", 1));
    assertThat(dialect.keyFields()).containsExactly("id");
  }

  @Test
  void rejectHasTheMessageAsJsonAndItsBytesAndLoadsAsEdited() {
    Decoding t = topic(T, "name: t");
    byte[] message = row(1, "é", 70_000);

    Event.Reject reject = t.reject(message);

    assertThat(reject.record()).isEqualTo("{\"id\":1,\"a\":\"é\",\"n\":70000}");
    assertThat(reject.raw()).isEqualTo(message);
    assertThat(retry(t, reject.record().replace("70000", "7"), reject.raw()))
        .containsExactly("t: id=1 a=é n=7");
  }

  @Test
  void rejectThatWasNotDecodedIsTriedFromItsBytesUnlessItIsEdited() {
    Decoding t = topic(T, "name: t");
    Event.Reject json = t.reject("{'id':1}");
    byte[] good = row(2, "x", 200);
    Event.Reject undecoded = Rejects.of("t", t.place(0, 0).origin(), "", good);

    assertThat(json.raw()).isEqualTo(Decoding.json("{'id':1}"));
    assertThat(retry(t, json.record(), json.raw()).get(0)).contains("no magic byte");
    assertThat(retry(t, "{\"id\":3}", json.raw())).containsExactly("t: id=3");
    assertThat(retry(t, undecoded.record(), good)).containsExactly("t: id=2 a=x n=200");
  }

  private static List<String> retry(Decoding t, String record, byte[] raw) {
    Message retried = new Message.Retried(t.place(0, 0), null, record.getBytes(UTF_8), raw);
    return t.events(retried).stream().map(t::show).toList();
  }

  @Test
  void badMessageIsARejectThatNamesTheCause() {
    Decoding t = topic(T, "name: t");
    String nulls = record("A", "x {'type':'array','items':'null'}");
    String list = record("L", "next ['null','L']");
    String doubling = record("R0", "x 'null'");
    for (int i = 1; i < 40; i++) {
      doubling = record("R" + i, "left " + doubling, "right 'R" + (i - 1) + "'");
    }

    assertThat(t.reject(new byte[0]).reason()).contains("no magic byte");
    assertThat(t.reject(new byte[3]).reason()).contains("no whole schema id");
    assertThat(reason(t, ROW.toString(), "0200")).endsWith("it ends too early");
    assertThat(reason(t, ROW.toString(), "02000200")).endsWith("1 bytes follow its end");
    assertThat(reason(t, ROW.toString(), "0204")).contains("a union's branch 2, and there are 2");
    assertThat(reason(t, ROW.toString(), "0202feffffff0f")).contains("value of length 2147483647");
    assertThat(reason(t, ROW.toString(), "020201")).contains("value of length -1");
    assertThat(reason(t, ROW.toString(), "ffffffffffff")).endsWith("a number in it is too long");
    assertThat(reason(t, ROW.toString(), "020202ff02"))
        .isEqualTo("field \"a\" has a string that is not valid UTF-8");
    assertThat(reason(t, nulls, "feffffffff0f00")).contains("past the limit");
    assertThat(reason(t, list, "02".repeat(100_000) + "00")).contains("nested more than 200");
    assertThat(reason(t, doubling, "")).contains("more than 64 MiB");
    assertThat(reason(t, "'int'", "02")).contains("not a JSON object");
    assertThat(reason(t, "{'type':'what'}", "")).contains("its schema is not valid Avro");
  }

  private String reason(Decoding t, String schema, String hex) {
    int id = registry.register(schema.replace('\'', '"'));
    return t.reject(framed(id, HexFormat.of().parseHex(hex))).reason();
  }

  @Test
  void spoiltMessageNeverMeetsABug() {
    Decoding t =
        topic("CREATE TABLE t (id bigint PRIMARY KEY, days date[], nest jsonb)", "name: t");
    Fuzzer fuzzer = new Fuzzer();
    byte[] good = everyType();
    for (int round = Fuzzer.rounds(3000); round > 0; round--) {
      byte[] bad = Arrays.copyOf(good, round % 4 == 0 ? 6 + round % good.length : good.length);
      bad[5 + fuzzer.random.nextInt(bad.length - 5)] = (byte) fuzzer.random.nextInt();

      assertThat(read(t, null, bad)).singleElement().asString().doesNotContain(Rejects.UNFORESEEN);
    }
  }
}
