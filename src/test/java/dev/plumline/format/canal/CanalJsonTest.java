package dev.plumline.format.canal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Event;
import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import dev.plumline.message.Message;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CanalJsonTest extends DecodingTest {
  private static String message(String type, String data, String old) {
    return "{'data':%s,'old':%s,'database':'shop','table':'t','type':'%s','isDdl':false,'es':7000}"
        .formatted(data, old, type);
  }

  private static String typed(String columnType, String mysqlType, String value) {
    return files(
            "canal-json", "CREATE TABLE t (id int PRIMARY KEY, v " + columnType + ")", "name: t")
        .read(
            "{'type':'INSERT','data':[{'id':'1','v':'%s'}],'mysqlType':{'v':'%s'}}"
                .formatted(value, mysqlType))
        .get(0)
        .replace("t: id=1 v=", "");
  }

  @Test
  void deletedRowsMayStandInOld() {
    Decoding t = files("canal-json", T, "name: t");
    for (String data : List.of("null", "[]", "[null]")) {
      assertThat(t.read(message("DELETE", data, "[{'id':'1'},{'id':2}]")))
          .containsExactly("t delete: id=1", "t delete: id=2");
    }
    List<Event> events =
        t.events(Decoding.json(message("DELETE", "null", "[{'id':'1'},{'id':'x'}]")));
    assertThat(((Event.Reject) events.get(1)).record()).contains("\"old\":[{\"id\":\"x\"}]");
  }

  @Test
  void everyIntegerButZeroIsTrue() {
    assertThat(typed("boolean", "tinyint(1)", "-3")).isEqualTo("true");
    assertThat(typed("boolean", "tinyint(1)", "0")).isEqualTo("false");
  }

  @Test
  void keysThatShiftInOneMessageAreAllDeletedBeforeAnyRowComes() {
    Decoding t = files("canal-json", T, "name: t");
    List<Event> events =
        t.events(
            Decoding.json(
                message(
                    "UPDATE",
                    "[{'id':'2','a':'x'},{'id':'3','a':'y'},{'id':'4'}]",
                    "[{'id':'1'},{'id':'2'},{'a':'z'}]")));
    assertThat(events.stream().map(t::show))
        .containsExactly(
            "t delete: id=1", "t delete: id=2", "t: id=2 a=x", "t: id=3 a=y", "t: id=4");
    assertThat(events.stream().map(event -> ((Event.Change) event).part()))
        .containsExactly(0, 0, 1, 2, 3);
    assertThat(t.decoder.takeTally(true).oldestMillis()).isEqualTo(7000);
  }

  @Test
  void bitKeepsItsWidth() {
    assertThat(typed("varbit", "bit(5)", "5")).isEqualTo("00101");
    assertThat(typed("varbit(64)", "BIT(5)", "5")).isEqualTo("00101");
    assertThat(typed("bytea", "bit(10)", "5")).isEqualTo("\\x0005");
    assertThat(typed("bytea", "bit(64)", "18446744073709551615")).isEqualTo("\\x" + "ff".repeat(8));
    assertThat(typed("int", "bit(5)", "5")).isEqualTo("5");
    assertThat(typed("boolean", "bit(1)", "1")).isEqualTo("true");
  }

  @Test
  void oldShowsOnlyTheChangedPartOfAKey() {
    assertThat(
            files("canal-json", T, "name: t, key: [id, a]")
                .read(message("UPDATE", "[{'id':'1','a':'new'}]", "[{'a':'old'}]")))
        .containsExactly("t delete: id=1 a=old", "t: id=1 a=new");
  }

  @Test
  void oldMayHoldNullAndDeletesHaveManyRows() {
    assertThat(
            files("canal-json", T, "name: t")
                .read(
                    message("UPDATE", "[{'id':'1'}]", "[null]"),
                    message("DELETE", "[{'id':'1'},{'id':'2'}]", "null")))
        .containsExactly("t: id=1", "t delete: id=1", "t delete: id=2");
  }

  @Test
  void badRowCostsOnlyItselfAndIsKeptAsAMessageOfOneRow() {
    Decoding t = files("canal-json", T, "name: t");
    List<Event> events =
        t.events(
            Decoding.json(
                message("UPDATE", "[{'id':'1'},{'id':'2','n':'x'}]", "[{'n':'0'},{'id':'5'}]")));
    assertThat(events).hasSize(2);
    assertThat(t.show(events.get(0))).isEqualTo("t: id=1");
    assertThat(((Event.Reject) events.get(1)).record().getBytes(UTF_8))
        .isEqualTo(Decoding.json(message("UPDATE", "[{'id':'2','n':'x'}]", "[{'id':'5'}]")));
  }

  @Test
  void rowsOfMessagesOnOneLineStayInOrder() {
    Decoding t = files("canal-json", T, "name: t");
    byte[] rows = Decoding.json(message("INSERT", "[{'id':'1'},{'id':'1'},{'id':'1'}]", "null"));
    assertThat(
            IntStream.range(0, 3)
                .boxed()
                .flatMap(part -> t.events(new Message.Json(t.place(part, 0), null, rows)).stream())
                .map(event -> ((Event.Change) event).part())
                .toList())
        .hasSize(9)
        .isSorted()
        .doesNotHaveDuplicates();
  }

  @Test
  void ddlIsSkippedButATruncateIsRejected() {
    Decoding t = files("canal-json", T, "name: t");
    assertThat(
            t.read(
                "{'data':null,'isDdl':true,'type':'ALTER'}",
                message("QUERY", "null", "null"),
                null))
        .isEmpty();
    assertThat(t.decoder.takeTally(true).skipped()).isEqualTo(3);
    assertThat(t.reject("{'data':null,'isDdl':true,'type':'TRUNCATE'}").reason())
        .contains("truncate");
    assertThat(t.reject("{'id':1,'type':'fruit'}").reason()).contains("source.format");
  }

  @Test
  void enumIsAnIndexAndSetAMask() {
    assertThat(typed("text", "enum(`s`,`it``s, m`)", "2")).isEqualTo("it's, m");
    assertThat(typed("text", "ENUM(`s`)", "0")).isEmpty();
    assertThat(typed("text", "enum(`s`)", "s")).isEqualTo("s");
    assertThat(typed("text", "enum(`s`)", "2")).contains("reject", "no label");
    assertThat(typed("text", "set(`x`,`y`,`z`)", "5")).isEqualTo("x,z");
    assertThat(typed("text[]", "set(`x`,`y`,`z`)", "6").replace("\"", "")).isEqualTo("{y,z}");
    assertThat(typed("text", "set(`x`)", "2")).contains("reject", "too few labels");
  }

  @Test
  void binaryIsLatin1TextAndBitIsANumber() {
    assertThat(typed("bytea", "varbinary(4)", "\\u0000ÿ\\\\")).isEqualTo("\\x00ff5c");
    assertThat(typed("bytea", "point", "\\u0001ð?")).isEqualTo("\\x01f03f");
    assertThat(typed("bytea", "blob", "合")).contains("reject", "ISO-8859-1");
    assertThat(typed("text", "blob", "Ã©")).isEqualTo("é");
    assertThat(typed("text", "blob", "é")).contains("reject", "bytea");
    assertThat(typed("bit(5)", "bit(5)", "10")).isEqualTo("01010");
    assertThat(typed("date", "date", "0000-00-00")).isEqualTo("NULL");
  }
}
