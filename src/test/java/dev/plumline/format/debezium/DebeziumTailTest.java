package dev.plumline.format.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.decode.Decoding;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;

class DebeziumTailTest {
  private static final byte[] PAYLOAD =
      Decoding.json(
          """
          {'before':null,'after':{'id':1},'source':{'db':'é1','ts_ms':1700,'sequence':'[\\'12\\',\\u0031]',\
          't1':'orders', 'row':0,'x':-10.05e+10,'xmin':null,'on':true},'transaction':null,'op':'c','n':7} """);

  private final JsonDocument document = new JsonDocument();

  private DebeziumTail tailOf(byte[] payload) throws BadRecordException {
    return DebeziumTail.of(document, document.read(payload, 2), payload.length);
  }

  @Test
  void anyChangeOfBytesThatIsTakenReadsAsJacksonReadsIt() throws Exception {
    DebeziumTail tail = tailOf(PAYLOAD);
    JsonDocument whole = new JsonDocument();
    int taken = 0;
    for (int at = 0; at < PAYLOAD.length; at++) {
      for (int b = 0; b < 256; b++) {
        byte[] changed = PAYLOAD.clone();
        changed[at] = (byte) b;
        JsonValue payload = tail.read(document, changed, 0, changed.length);
        if (payload != null) {
          assertThat(show(payload)).isEqualTo(show(whole.read(changed, 2)));
          assertThat(tail.source.database()).isEqualTo(payload.object("source").textOf("db"));
          taken += b == (PAYLOAD[at] & 0xFF) ? 0 : 1;
        }
      }
    }
    assertThat(taken).isGreaterThan(2000);
  }

  @Test
  void messagesWithoutSchemasReadAlikeWhateverCameBefore() throws Exception {
    ConnectJson reader = new ConnectJson(false);
    Random random = new Random(1);
    int shortened = 0;
    for (int i = 0; i < 2000; i++) {
      String start = random.nextInt(20) == 0 ? "'payload':{'op':'d'}," : "";
      byte[] text =
          Decoding.json(
              "{%s'after':{'id':%s},'source':{'table':'t%s','lsn':%s},'op':'%s'}"
                  .formatted(start, i, random.nextInt(2), 900 + i, i % 3 == 0 ? 'c' : 'u'));
      JsonValue payload = reader.payload(text);

      assertThat(show(payload)).isEqualTo(show(new ConnectJson(false).payload(text)));
      DebeziumTail tail = reader.tail;
      shortened += tail != null && tail.source.fields() == payload.field("source") ? 1 : 0;
    }
    assertThat(shortened).isGreaterThan(500);
  }

  @Test
  void brokenStartIsNotMendedByAKnownTail() throws Exception {
    DebeziumTail tail = tailOf(Decoding.json("{'after':{},'source':{},'op':'c'}"));
    for (String start :
        List.of("", "{", "{'after':{'id':1}}", "{'after':{'id':1", "{'a':1,", "[1", "{'a':'")) {
      byte[] text = Decoding.json(start + ",'source':{},'op':'c'}");
      assertThat(tail.read(document, text, 0, text.length)).as(start).isNull();
    }
  }

  @Test
  void tailWithARowAnArrayOrAnEscapedValueIsNotKept() throws Exception {
    assertThat(tailOf(Decoding.json("{'op':'c','source':{},'after':{'id':1}}"))).isNull();
    assertThat(tailOf(Decoding.json("{'op':'c','source':{'a':[1]}}"))).isNull();
    assertThat(tailOf(Decoding.json("{'op':'c','source':{'table':'a\\tb'}}"))).isNull();
  }

  private static String show(JsonValue node) {
    StringJoiner fields = new StringJoiner(",", "{", "}");
    for (JsonValue field = node.first; field != null; field = field.next) {
      if (field.first != null) {
        fields.add(field.name + show(field));
      } else if (field.content == null || !field.name.startsWith("sequence")) {
        fields.add(field.name + " " + field.kind + " " + field.text());
      }
    }
    return fields.toString();
  }
}
