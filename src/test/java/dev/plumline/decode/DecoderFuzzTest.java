package dev.plumline.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.plumline.change.Event;
import dev.plumline.format.Cutting;
import dev.plumline.format.MessageReader;
import dev.plumline.format.text.UnreadableFileException;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.testing.Fuzzer;
import dev.plumline.value.Samples;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whatever the bytes, they become changes or rejects with a reason that a check gave. */
class DecoderFuzzTest extends DecodingTest {
  private static final Map<String, String> TEMPLATES = Samples.templates();
  private static final List<String> TYPES = List.copyOf(TEMPLATES.keySet());
  private static final String DDL =
      "CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TABLE t (id int PRIMARY KEY, p point, made date, "
          + IntStream.range(0, TYPES.size())
              .mapToObj(i -> "c" + i + " " + TYPES.get(i))
              .collect(joining(", "))
          + "); CREATE TABLE history (LIKE t, seen timestamptz)";

  /** What the CDC formats write in place of a value's text. */
  private static final List<String> ENCODED =
      """
      1717000000123456
      -19782
      2.5
      true
      "AQID"
      "00ff"
      "5"
      "mj5cEH1CS4+mwS8OjXtqWQ=="
      "+12345-01-01T00:00:00Z"
      "2024-02-29:12:00:00"
      "__debezium_unavailable_value"
      [1,"AQ==",null]
      [[1],[2]]
      {"scale":2,"value":"AQ=="}
      {"x":1,"y":2,"wkb":"AA==","srid":4326}
      {"year":2024,"month":2,"day":29,"hour":1,"minute":2,"second":3,"nanos":4,"offsetSeconds":5}
      {"hour":1,"minute":2,"second":3,"nanos":4,"zoneId":"Z"}
      {"years":1,"months":2,"days":3,"hours":4,"minutes":5,"seconds":6,"nanos":7}"""
          .lines()
          .toList();

  private static final String FIELD =
      "<'type':'bytes'<|,'name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'<2|-9|16383>'}"
          + "|,'name':'io.debezium.data.Bits','parameters':{'length':'<1|10|-1|999999>'}>|'type':'string'"
          + "|'type':'int64','name':'io.debezium.time.<Date|Timestamp|NanoTimestamp|Time|MicroDuration|IsoTimestamp|StructuredTime>'"
          + "|'type':'array','items':{'type':'bytes'}|'type':'struct','name':'io.debezium.data.VariableScaleDecimal'>";
  private static final String SOURCE =
      "'source':{'connector':'<postgresql|mysql|oracle|sqlserver>','ts_ms':<1717000000000|##################>,'table':'t',"
          + "<'lsn':###|'file':'b.00#','pos':#,'row':0|'commit_lsn':'%:%:%','change_lsn':'%:%:%'>}";
  private static final String CHANGE =
      "{'before':<null|@OLD>,'after':@ROW," + SOURCE + ",'op':'<c|u|u|d|r>'}";
  private static final Map<String, String> MESSAGES =
      Map.of(
          "json",
          "@ROW",
          "debezium-json",
          "<%1$s|{'schema':{'fields':[{'field':'after','fields':[{'field':'@COLUMN',%2$s}]}]},'payload':%1$s}>"
              .formatted(CHANGE, FIELD),
          "canal-json",
          "{'data':<[@ROW]|[@ROW,@OLD]|null>,'old':<null|[@OLD]|[null,@ROW]>,'type':'<INSERT|UPDATE|DELETE>','table':'t','es':<7000|##################>,"
              + "'mysqlType':{'@COLUMN':'<enum(`a`,`b`)|set(`a`,`b``c`)|bit(##)|blob|tinyint(1)>'}}",
          "maxwell-json",
          "{'type':'<insert|update|delete>','table':'t','ts':<7|##################>,'position':'b.01:##','xoffset':#,'data':@ROW,'old':@OLD}",
          "ogg-json",
          "{'op_type':'<I|U|D>','table':'S.T','op_ts':'<2024-02-29 12:00:00.5|+999999999-12-31T00:00:00Z|9999-12-31T23:59:59Z>','pos':'00##','before':@OLD,'after':@ROW}");

  private final Fuzzer fuzzer = new Fuzzer();
  private final Map<String, String> faults = new TreeMap<>();
  private int changes;
  private int rejects;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          json          | time-zone: UTC                            | order-by: [/at/0, id]
          json          | date-format: dd/MM/yyyy                   | delete-when: {c1: 1}
          debezium-json | debezium: {decimals: base64}              | order-by: log-position
          debezium-json | debezium: {decimals: text, binary: hex}   | nulls: skip
          canal-json    | time-zone: Europe/Oslo                    | nulls: overwrite
          maxwell-json  | time-zone: Europe/Oslo                    | order-by: log-position
          ogg-json      | time-zone: Europe/Oslo                    | order-by: log-position
          """)
  void everyMessageAndKeyIsForeseen(String format, String setting, String rule) {
    Decoding decoding =
        kafka(
            format + ", " + setting,
            DDL,
            "name: t, from: '.*', fields: {made: $source-time}, " + rule,
            "name: history, from: '.*', mode: copy, fields: {seen: $source-time}");
    for (int round = 0; round < Fuzzer.rounds(3000); round++) {
      String good = message(format);
      String text =
          round % 300 == 0
              ? fuzzer.stretch(good, 200_000)
              : round % 3 == 0 ? fuzzer.spoil(good) : good;
      String key =
          fuzzer.spoil(fuzzer.oneOf(List.of("1", "{\"id\":1}", "{\"schema\":{},\"payload\":1}")));
      byte[] value = round % 20 == 1 ? null : fuzzer.bytes(text);
      judge(
          decoding.events(new Message.Json(decoding.place(0, 0), fuzzer.bytes(key), value)), text);
    }
    assertAllWasForeseen();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          json                                       | UTF-8
          json                                       | UTF-16
          csv                                        | UTF-8
          csv                                        | GBK
          csv, csv: {delimiter: ',,', skip-rows: 1}  | UTF-8
          csv, csv: {header: false, pick: [0, 1, 2]} | UTF-8
          """)
  void everyFileIsCutIntoRecordsOrRefusedByName(String format, Charset charset) throws IOException {
    Decoding decoding = files(format, T, "name: t");
    List<String> files =
        format.equals("json")
            ? List.of(
                "{\"id\":1,\"a\":\"合\\\"\"}\r\n\n{\"id\":2}",
                "[{\"id\":1,\"a\":[{}]},\n {\"id\":2}]",
                "{\n \"id\": 1,\n \"a\": {\n }\n}\n{\n \"id\": 2\n}")
            : List.of(
                "id,a,n\n1,\"合\r\n\"\"\",2\r\n2,,\n",
                "sep=;\nid;a\n1;x",
                "title\n\"id\", \"a\"\n1, \"x\"\n",
                "x\nid,,a\n1,,\"x\"\n");
    MessageReaders readers = new MessageReaders(decoding.plan, charset);
    for (int round = 0; round < Fuzzer.rounds(500); round++) {
      String good = fuzzer.oneOf(files);
      String text = round % 250 == 0 ? fuzzer.stretch(good, 50_000) : fuzzer.spoil(good);
      byte[] bytes =
          charset.equals(UTF_8) || round % 5 == 0 ? fuzzer.bytes(text) : text.getBytes(charset);
      try (MessageReader reader = readers.open(Cutting.trickle(bytes, fuzzer.random), "t", 0)) {
        for (Message message = reader.next(); message != null; message = reader.next()) {
          judge(decoding.events(message), text);
        }
      } catch (UnreadableFileException e) {
        rejects++;
      } catch (RuntimeException | StackOverflowError e) {
        faults.putIfAbsent(Fuzzer.cause(e), Fuzzer.shown(text));
      }
    }
    assertAllWasForeseen();
  }

  @Test
  void smallRecordThatStandsForAHugeOneIsRejected() {
    String ddl = "CREATE TABLE t (id int PRIMARY KEY, n numeric, l numeric[])";
    List<String> rows = Collections.nCopies(100_000, "{'id':1,'n':'1e131071'}");
    assertThat(
            files("canal-json", ddl, "name: t")
                .reject("{'type':'INSERT','data':" + rows + "}")
                .reason())
        .contains("128 MiB");
    List<String> decimals = Collections.nCopies(200_000, "{'scale':16383,'value':'AQ=='}");
    assertThat(
            files("debezium-json", ddl, "name: t")
                .reject("{'op':'c','after':{'id':1,'l':" + decimals + "}}")
                .reason())
        .contains("64 MiB");
  }

  private String message(String format) {
    int column = fuzzer.random.nextInt(TYPES.size() + 1);
    String name = column == TYPES.size() ? "p" : "c" + column;
    return new String(Decoding.json(Samples.expand(MESSAGES.get(format), fuzzer.random)), UTF_8)
        .replace("@COLUMN", name)
        .replace("@OLD", row(name, column))
        .replace("@ROW", row(name, column));
  }

  private String row(String name, int column) {
    boolean encoded = column == TYPES.size() || fuzzer.random.nextBoolean();
    String value =
        encoded
            ? fuzzer.oneOf(ENCODED)
            : Samples.expand(TEMPLATES.get(TYPES.get(column)), fuzzer.random);
    if (fuzzer.random.nextBoolean()) {
      value =
          fuzzer.random.nextInt(500) == 0 ? fuzzer.stretch(value, 200_000) : fuzzer.spoil(value);
    }
    return "{\"id\":%s,\"at\":[1],\"%s\":%s}"
        .formatted(fuzzer.random.nextInt(3), name, encoded ? value : new TextNode(value));
  }

  private void judge(List<Event> events, String input) {
    for (Event event : events) {
      if (event instanceof Event.Reject reject) {
        rejects++;
        if (reject.reason().startsWith(Rejects.UNFORESEEN)) {
          faults.putIfAbsent(
              reject.reason().replaceFirst(" \".*\" in ", " in "), Fuzzer.shown(input));
        }
      } else {
        changes++;
      }
    }
  }

  private void assertAllWasForeseen() {
    assertThat(faults).isEmpty();
    assertThat(changes).isGreaterThan(20);
    assertThat(rejects).isGreaterThan(50);
  }
}
