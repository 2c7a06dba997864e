package dev.plumline.format.json;

import static dev.plumline.decode.Decoding.json;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Event;
import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import dev.plumline.message.Message;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlainJsonTest extends DecodingTest {
  @Test
  void namesMatchExactlyElseIgnoringCaseAndSpaces() {
    Decoding t =
        files("json", "CREATE TABLE t (id int PRIMARY KEY, a text, \"A\" text, b text)", "name: t");
    assertThat(t.read("{' ID ':1,'A':'upper','a':'lower'}", "{'B':'loose','id':2,'b':'exact'}"))
        .containsExactly("t: id=1 a=lower A=upper", "t: id=2 b=exact");
    assertThat(t.decoder.takeTally(true).tables().get("public.t").droppedFields()).isOne();
    assertThat(t.reject("{'ID':1,'Id':2}").reason()).contains("\"ID\" and \"Id\"");
    assertThat(t.read("{'ID':1,'Id':2,'id':3}")).containsExactly("t: id=3");
  }

  @Test
  void nullGivesNoCellUnderSkipAndNullUnderOverwriteInEveryMode() {
    for (String mode : List.of("merge", "copy", "insert", "export, export: {path: out}")) {
      assertThat(files("json", T, "name: t, mode: " + mode).read("{'id':1,'a':null}"))
          .containsExactly("t: id=1");
      assertThat(
              files("json", T, "name: t, nulls: overwrite, mode: " + mode)
                  .read("{'id':1,'a':null}"))
          .containsExactly("t: id=1 a=NULL");
    }
  }

  @Test
  void spellingsOfOneKeyAreEqualAndCompositeKeysDoNotRunTogether() {
    Decoding t = files("json", T, "name: t");
    assertThat(t.change("{'id':'007'}").key()).isEqualTo(t.change("{'id':7}").key());
    Decoding pair = files("json", "CREATE TABLE t (a text, b text)", "name: t, key: [a, b]");
    assertThat(pair.change("{'a':'xy','b':'z'}").key())
        .isNotEqualTo(pair.change("{'a':'x','b':'yz'}").key());
    assertThat(files("json", T, "name: t, mode: copy").change("{'id':1}").key()).isEmpty();
  }

  @Test
  void missingOrNullKeyOrOrderIsRejected() {
    assertThat(
            files("json", T, "name: t, order-by: v")
                .read("{'v':1}", "{'id':null,'v':1}", "{'id':1}", "{'id':1,'v':null}"))
        .containsExactly(
            "reject: key column id is missing",
            "reject: key column id is null",
            "reject: order-by field v is missing",
            "reject: order-by field v is null");
  }

  @Test
  void columnOfTheKeyOrTheOrderGivesOneCellWhateverWasRejectedBefore() {
    Decoding ordered = files("json", T, "name: t, order-by: [n, id]");
    String record = "{'id':1,'a':'x','n':2}";
    ordered.reject("{'id':7,'a':'y'}");
    assertThat(ordered.read(record)).containsExactly("t: id=1 a=x n=2");
    assertThat(ordered.change(record).cells())
        .hasSameSizeAs(files("json", T, "name: t").change(record).cells());
  }

  @Test
  void orderComparesAsTheColumnsTypeElseAsNumberOrText() {
    files("json", T, "name: t, order-by: a").assertAscending("{'id':1,'a':10}", "{'id':1,'a':9}");
    files("json", T, "name: t, order-by: a, columns: [id]")
        .assertAscending("{'id':1,'a':10}", "{'id':1,'a':9}");
    files("json", T, "name: t, order-by: v, fields: {a: v}")
        .assertAscending("{'id':1,'v':10}", "{'id':1,'v':9}");
    files("json", T, "name: t, order-by: [/m/v, n]")
        .assertAscending(
            "{'id':1,'m':{'v':9},'n':5}",
            "{'id':1,'m':{'v':'10'},'n':-1}",
            "{'id':1,'m':{'v':1e1},'n':0}",
            "{'id':1,'m':{'v':'x'},'n':0}");
  }

  @Test
  void badValueNamesColumnValueAndOriginAndKeepsTheRecord() {
    Decoding t = files("json", T, "name: t");
    assertThat(t.reject("{'id':1,'n':70000}").with(null, List.of()))
        .isEqualTo(
            new Event.Reject(
                "public.t",
                "in.jsonl:1",
                "\"70000\" in column n is out of range for smallint",
                "{\"id\":1,\"n\":70000}",
                null));
    assertThat(t.reject("{'id':1,'n':'" + "😀".repeat(5000) + "'}").reason())
        .hasSizeLessThan(300)
        .contains("😀...\"");
  }

  @Test
  void textThatIsNotOneObjectIsRejectedInPlainWords() {
    Decoding t = files("json", T, "name: t");
    Map.of(
            "[1]", "not a JSON object",
            "null", "not a JSON object",
            " ", "empty",
            "{'id':1,'a':'open", "ends too early",
            "{'id':1} {'id':2}", "more text follows",
            "{'id':1}]", "not valid JSON",
            "{'id':NaN}", "not valid JSON",
            "{'id':1]", "not valid JSON",
            "{'id':1 /* c */}", "not valid JSON",
            "{'id':1,'a':'x','a':'y'}", "\"a\" appears twice")
        .forEach(
            (text, reason) ->
                assertThat(t.reject(text).reason())
                    .contains(reason)
                    .doesNotContain("Feature", "Source"));
  }

  @Test
  void nestingStopsAtTwoHundredAndLongValuesPass() {
    Decoding t = files("json", T, "name: t");
    IntFunction<String> nested =
        depth -> "{'id':1,'x':" + "[".repeat(depth - 1) + "]".repeat(depth - 1) + "}";
    assertThat(t.read(nested.apply(200), nested.apply(201)))
        .containsExactly("t: id=1", "reject: the record is nested more than 200 deep");
    String digits = "7".repeat(5000);
    assertThat(t.read("{'id':1,'a':" + digits + ",'" + "k".repeat(60_000) + "':1}"))
        .containsExactly("t: id=1 a=" + digits);
  }

  @Test
  void oversizedValueKeepsItsFirst64KiBAndTheNextLoads() {
    Decoding t = kafka("json", T, "name: t");
    Event.Reject reject = t.reject("{'id':1,'a':'" + "é".repeat(Message.MAX_BYTES / 2) + "'}");
    assertThat(reject.reason()).contains("16 MiB");
    assertThat(reject.record().getBytes(UTF_8)).hasSizeBetween(65_533, 65_536);
    assertThat(reject.raw()).isNull();
    assertThat(t.reject("{" + "'':0,".repeat(1_000_000) + "'id':1}").reason())
        .contains("million fields");
    assertThat(t.read("\uFEFF{'id':2}")).containsExactly("t: id=2");
  }

  @Test
  void invalidUtf8KeepsItsBytesAndNamesTheSetting() {
    Decoding t = files("json", T, "name: t");
    for (String hex : List.of("e9", "c0af", "e080af", "eda080", "eda0bdedb880", "f4908080")) {
      String bad = new String(HexFormat.of().parseHex(hex), ISO_8859_1);
      byte[] record = ("{\"id\":1,\"unused\":\"" + bad + "\"}").getBytes(ISO_8859_1);
      assertThat(t.reject(record).raw()).isEqualTo(record);
      assertThat(t.reject(record).reason()).contains("source.encoding");
    }
  }

  @Test
  void rejectsHoldNothingThatPostgresCannotStore() {
    Decoding t = files("json", T, "name: t, unknown-fields: reject");
    for (String text :
        List.of(
            "{'id':1,'a':'x\0'}",
            "\0{\0",
            "{'id':1,'a':'\\u0000'}",
            "{'id':1,'\\u0000':1}",
            "{'id':1,'a':'\\ud800x'}")) {
      Event.Reject reject = t.reject(text);
      assertThat(reject.reason() + reject.record())
          .doesNotContain("\0")
          .matches(UTF_8.newEncoder()::canEncode);
      assertThat(reject.raw()).isEqualTo(text.contains("\0") ? json(text) : null);
    }
  }

  @Test
  void recordWithNoColumnsFieldIsNotAppended() {
    assertThat(
            files("json", T, "name: t, mode: copy, fields: {a: $origin}").read("{}", "{'other':1}"))
        .hasSize(2)
        .allMatch(event -> event.startsWith("reject: no field of the record matches a column"));
  }

  @Test
  void tombstoneDeletesTheRowThatItsKeyNames() {
    Decoding t = kafka("json", T, "name: t");
    for (String key :
        List.of(
            "7",
            "007",
            "'7'",
            "{'ID':7}",
            "{'schema':{},'payload':{'id':7}}",
            "{'schema':null,'payload':7}")) {
      assertThat(t.keyed(key, null)).as(key).containsExactly("t delete: id=7");
    }
    assertThat(t.keyed(null, null)).singleElement().asString().contains("names no row");
    assertThat(t.keyed("{'id':", null)).singleElement().asString().contains("Kafka key");
    assertThat(kafka("json", T, "name: t, key: [a], fields: {a: /k/a}").keyed("ab c", null))
        .containsExactly("t delete: a=ab c");
    assertThat(kafka("json", T, "name: t, key: [a, id]").keyed("7", null))
        .singleElement()
        .asString()
        .contains("JSON object");
    assertThat(kafka("json", T, "name: t, order-by: n").keyed("7", null))
        .containsExactly("reject: order-by field n is missing");
  }

  @Test
  void tombstoneAppendsNothing() {
    Decoding t = kafka("json", T, "name: t, mode: copy");
    assertThat(t.keyed("7", null)).isEmpty();
    assertThat(t.decoder.takeTally(true).skipped()).isOne();
  }

  @Test
  void recordsThatShareALineAreOrdered() {
    Decoding t = files("json", T, "name: t");
    assertThat(
            IntStream.of(0, 1, 2, 50_000_000)
                .mapToObj(
                    part -> t.events(new Message.Json(t.place(part, 0), null, json("{'id':1}"))))
                .map(events -> ((Event.Change) events.get(0)).part())
                .toList())
        .isSorted()
        .doesNotHaveDuplicates();
  }

  @Test
  void tallyCountsSinceTheLastOne() {
    Decoding t = kafka("json", T, "name: t, from: t");
    t.events(new Message.Json(t.place(0, 2000), null, json("{'id':1}")));
    t.events(new Message.Json(t.place(0, 1000), null, json("{'id':'x'}")));
    t.events(new Message.Unreadable(t.place(0, 0), "cut short", new byte[1]));
    t.from("other").read("{'id':1}");
    assertThat(t.decoder.takeTally(true))
        .isEqualTo(
            new Event.Tally(
                4,
                1,
                1000,
                false,
                Map.of("public.t", new Event.TableTally(3, 0, List.of())),
                List.of(new Event.SourceTally("other", null, false, 1))));
    t.events(new Message.End());
    assertThat(t.decoder.takeTally(true))
        .isEqualTo(new Event.Tally(0, 0, 0, true, Map.of(), List.of()));
  }
}
