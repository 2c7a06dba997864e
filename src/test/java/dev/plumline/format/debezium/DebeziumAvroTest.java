package dev.plumline.format.debezium;

import static dev.plumline.testing.Registry.record;
import static dev.plumline.testing.Registry.schema;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Event;
import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import dev.plumline.format.Dialect;
import dev.plumline.message.Message;
import dev.plumline.testing.Registry;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DebeziumAvroTest extends DecodingTest {
  private static final String TOAST = "__debezium_unavailable_value";
  private static final Schema SMALL = envelope("id 'int'", "a 'string'");

  /** As Confluent's and Apicurio's converters write Connect's schemas. */
  private static final Schema CONNECT =
      envelope(
          "id {'type':'int','connect.type':'int16'}",
          """
          price {'type':'bytes','scale':2,'precision':64,'logicalType':'decimal',
          'connect.name':'org.apache.kafka.connect.data.Decimal','connect.parameters':{'scale':'2'}}""",
          "free "
              + record("Free", "scale 'int'", "value 'bytes'")
                  .replaceFirst("}$", ",'connect.name':'io.debezium.data.VariableScaleDecimal'}"),
          "at {'type':'long','connect.name':'io.debezium.time.MicroTimestamp'}",
          """
          wall {'type':'long','logicalType':'timestamp-millis',
          'connect.name':'org.apache.kafka.connect.data.Timestamp'}""",
          "days {'type':'array','items':['null',{'type':'int','connect.name':'io.debezium.time.Date'}]}",
          """
          bits {'type':'bytes','connect.name':'io.debezium.data.Bits','connect.parameters':{'length':'3'}}""",
          "doc {'type':'string','connect.name':'io.debezium.data.Json'}",
          "raw 'bytes'",
          "seen {'type':'long','logicalType':'timestamp-millis'}");

  private static final String CONNECT_ROW =
      """
      {'id':1,'price':'\\u0004\\u00d2','free':{'scale':1,'value':'\\u000f'},'at':1000001,'wall':5,
      'days':[{'int':1},null],'bits':'\\u0002','doc':'[1]','raw':'\\u00ff','seen':5}""";

  @RegisterExtension final Registry registry = new Registry();

  private static Schema envelope(String... fields) {
    String source = record("Source", "connector 'string'", "table 'string'", "lsn 'long'");
    return schema(
        record(
            "Envelope",
            "before ['null'," + record("Value", fields) + "]",
            "after ['null','Value']",
            "source " + source,
            "op 'string'"));
  }

  private byte[] event(Schema schema, String op, String before, String after, long lsn) {
    return registry.message(
        schema,
        "{'before':%s,'after':%s,'source':{'connector':'postgresql','table':'t','lsn':%d},'op':'%s'}"
            .formatted(image(before), image(after), lsn, op));
  }

  private static String image(String row) {
    return row == null ? "null" : "{'Value':" + row + "}";
  }

  private Decoding topic(String ddl, String table) {
    return kafka("debezium-avro, time-zone: Asia/Tokyo, " + registry.yaml(), ddl, table);
  }

  private static List<String> read(Decoding t, byte[] key, byte[] value) {
    return t.events(new Message.Json(t.place(0, 0), key, value)).stream().map(t::show).toList();
  }

  @Test
  void connectsTypesAreDecodedAndDescribed() throws Exception {
    byte[] event = event(CONNECT, "c", null, CONNECT_ROW, 1);
    Dialect dialect = DebeziumAvro.FORMAT.dialect().apply(topic(T, "name: t").plan.job().source());
    dialect.read(registry.message(schema(record("Key", "id 'int'")), "{'id':1}"), event);
    List<String> columns =
        dialect.shape().fields().stream().map(f -> f.name() + " " + f.type()).toList();
    Decoding t = topic("CREATE TABLE t (" + String.join(", ", columns) + ")", "name: t, key: [id]");

    assertThat(dialect.keyFields()).containsExactly("id");
    assertThat(String.join(", ", columns).replace(" time zone", ""))
        .isEqualTo(
            """
            id smallint, price numeric, free numeric, at timestamp without, wall timestamp without, \
            days date[], bits bit(3), doc jsonb, raw bytea, seen timestamp with""");
    assertThat(read(t, null, event))
        .containsExactly(
            """
            t: id=1 price=12.34 free=1.5 at=1970-01-01 00:00:01.000001 wall=1970-01-01 00:00:00.005 \
            days={1970-01-02,NULL} bits=010 doc=[1] raw=\\xff seen=1970-01-01 00:00:00.005+00""");
  }

  @Test
  void eventsMeanWhatTheyDoInJson() {
    Decoding t = topic(T, "name: t");
    byte[] key = registry.message(schema(record("Key", "id 'int'")), "{'id':2}");
    String unchanged = "{'id':2,'a':'" + TOAST + "'}";

    assertThat(read(t, key, event(SMALL, "u", null, unchanged, 1))).containsExactly("t: id=2");
    assertThat(read(t, key, event(SMALL, "u", "{'id':1,'a':'x'}", unchanged, 1)))
        .containsExactly("t delete: id=1", "t: id=2 a=x");
    assertThat(read(t, key, event(SMALL, "d", null, null, 1))).containsExactly("t delete: id=2");
    assertThat(read(t, null, event(SMALL, "t", null, null, 1)).get(0)).contains("truncate");
    assertThat(read(t, key, null)).isEmpty();
    Schema heartbeat = schema(record("Heartbeat", "ts_ms 'long'"));
    assertThat(read(t, null, registry.message(heartbeat, "{'ts_ms':1}"))).isEmpty();
    assertThat(read(t, null, key).get(0)).contains("not a Debezium change event");

    Schema binary = envelope("id 'int'", "a 'bytes'");
    assertThat(
            read(
                topic(T.replace("text", "bytea"), "name: t"),
                key,
                event(binary, "u", null, unchanged, 1)))
        .containsExactly("t: id=2");
  }

  @Test
  void logPositionOrdersChanges() {
    Decoding t = topic(T, "name: t, order-by: log-position");
    List<byte[]> orders =
        List.of(99L, 100L).stream()
            .map(lsn -> t.events(event(SMALL, "u", null, "{'id':1,'a':''}", lsn)).get(0))
            .map(change -> ((Event.Change) change).order())
            .toList();

    assertThat(Arrays.compareUnsigned(orders.get(0), orders.get(1))).isNegative();
  }

  @Test
  void editedRejectIsReadWithTheSchemaOfItsBytes() {
    Decoding t =
        topic(
            "CREATE TABLE t (id int PRIMARY KEY, price numeric(3,2), at timestamp(3))", "name: t");
    byte[] event = event(CONNECT, "c", null, CONNECT_ROW, 1);
    Event.Reject reject = t.reject(event);
    byte[] edited = reject.record().replace("12.34", "2.34").getBytes(UTF_8);

    assertThat(reject.record()).startsWith("{\"before\":null,\"after\":{\"id\":1,\"price\":12.34,");
    assertThat(reject.raw()).isEqualTo(event);
    assertThat(t.events(new Message.Retried(t.place(0, 0), null, edited, reject.raw())))
        .map(t::show)
        .containsExactly("t: id=1 price=2.34 at=1970-01-01 00:00:01");
  }
}
