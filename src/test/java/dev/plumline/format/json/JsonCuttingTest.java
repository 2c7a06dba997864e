package dev.plumline.format.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.plumline.change.Origin;
import dev.plumline.format.Cutting;
import dev.plumline.format.text.UnreadableFileException;
import dev.plumline.message.Message;
import dev.plumline.message.Message.Json;
import dev.plumline.message.Message.Unreadable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonCuttingTest {
  private final Cutting json = new Cutting("format: json");

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n", "\r"})
  void linesKeepTheirNumbersWhateverEndsThem(String end) throws IOException {
    assertThat(json.cut("\uFEFF{\"id\":1}\n\n \t\n\uFEFF{\"id\":2}\n{\"id\":3}".replace("\n", end)))
        .containsExactly("1 {\"id\":1}", "4 {\"id\":2}", "5 {\"id\":3}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "\uFEFF", "\n\n", "[]", " [\n]\n"})
  void emptyFileHasNoRecords(String content) throws IOException {
    assertThat(json.cut(content)).isEmpty();
  }

  @Test
  void recordsOnOneLineAreToldApartByTheirPart() throws IOException {
    assertThat(json.messages("[{},{},\n{}]".getBytes(UTF_8)))
        .extracting(message -> ((Json) message).place())
        .containsExactly(
            new Message.Place("in.txt", 7, new Origin("dir/in.txt:", 1), 0, 0),
            new Message.Place("in.txt", 7, new Origin("dir/in.txt:", 1), 1, 0),
            new Message.Place("in.txt", 7, new Origin("dir/in.txt:", 2), 0, 0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s\n%s\n{}", "[%s,\n%s,\n{}]"})
  void recordPastTheLimitCostsOnlyItself(String layout) throws IOException {
    String largest = "{\"a\":\"" + "x".repeat(Message.MAX_BYTES - 8) + "\"}";
    List<Message> messages =
        json.messages(layout.formatted(largest, largest.replace("\"a", "\"ab")).getBytes(UTF_8));

    assertThat(messages).hasSize(3);
    assertThat(((Json) messages.get(0)).value().length).isEqualTo(Message.MAX_BYTES);
    assertThat(((Unreadable) messages.get(1)).bytes())
        .hasSize(64 << 10)
        .startsWith("{\"ab".getBytes(UTF_8));
    assertThat(((Unreadable) messages.get(1)).reason()).contains("16 MiB");
    assertThat(Cutting.show(messages.get(2))).isEqualTo("3 {}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{", "[", "[1,2", "[INFO] started", "[{\"a\":", "{\"a\":\"x"})
  void brokenFirstLineDoesNotTakeTheLinesAfterIt(String first) throws IOException {
    assertThat(json.cut(first + "\n{\"id\":1}\n{\"id\":2}\n"))
        .contains("2 {\"id\":1}", "3 {\"id\":2}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"a\":1,",
        "{\"a\":\"x},",
        "{\"a\":[1,2},",
        "{\"a\":",
        "{\"a\":[1,",
        "oops,",
        "{\"a\":1}},"
      })
  void brokenElementCostsOnlyItself(String broken) throws IOException {
    List<String> records =
        json.cut("[\n  {\"id\":1},\n  " + broken + "\n  {\"id\":2},\n  {\"id\":3}\n]");

    assertThat(records).startsWith("2 {\"id\":1}").endsWith("4 {\"id\":2}", "5 {\"id\":3}");
    assertThat(records.get(1)).startsWith("3 " + broken.substring(0, 4));
  }

  @Test
  void lostBraceInAnArrayOnOneLineCostsOneElement() throws IOException {
    assertThat(json.cut("[{\"id\":1,{\"id\":2}]")).containsExactly("1 {\"id\":1,", "1 {\"id\":2}");
  }

  @Test
  void objectInsideABrokenOneNeverBecomesARecord() throws IOException {
    assertThat(json.cut("{\n  \"id\": 1,\n  \"child\"\n  {\"id\": 9}\n}\n{\n  \"id\": 2\n}"))
        .extracting(record -> record.charAt(0))
        .containsExactly('1', '6');
  }

  @Test
  void deepElementIsCutWhole() throws IOException {
    String deep = "{\"a\":".repeat(5000) + "1" + "}".repeat(5000);
    assertThat(json.cut("[" + deep + ",{}]")).containsExactly("1 " + deep, "1 {}");
  }

  @Test
  void arrayThatWasCutShortIsReported() throws IOException {
    assertThat(json.cut("[{},\n{\"id\":")).containsExactly("1 {}", "2 !{\"id\":");
    assertThat(json.cut("[{},\n{}")).containsExactly("1 {}", "2 {}", "2 !");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16", "x-UTF-16LE-BOM", "UTF-16LE", "GB18030", "UTF-32"})
  void otherEncodingsAreTranscoded(String encoding) throws IOException {
    String line = "{\"name\":\"合并 😀\"}";
    byte[] content = (line + "\r\n").repeat(5000).getBytes(encoding);
    assertThat(new Cutting("encoding: " + encoding).cut(content))
        .hasSize(5000)
        .allMatch(record -> record.endsWith(" " + line));
  }

  @Test
  void undecodableBytesCostOneRecordAndAreKept() throws IOException {
    List<Message> messages =
        new Cutting("encoding: GBK")
            .messages("{\"a\":\"\u00ba\u00cf\u00ba\n{}".getBytes(ISO_8859_1));

    assertThat(((Unreadable) messages.get(0)).reason()).contains("GBK", "source.encoding");
    assertThat(((Unreadable) messages.get(0)).bytes())
        .isEqualTo("{\"a\":\"\u00ba\u00cf\u00ba".getBytes(ISO_8859_1));
    assertThat(Cutting.show(messages.get(1))).isEqualTo("2 {}");
  }

  @Test
  void halfASurrogatePairDoesNotTakeTheLineEnd() throws IOException {
    byte[] content = {0, 'x', (byte) 0xD8, 0, 0, '\n', 0, '{', 0, '}'};
    List<Message> messages = new Cutting("encoding: UTF-16").messages(content);

    assertThat(((Unreadable) messages.get(0)).bytes()).isEqualTo(Arrays.copyOf(content, 4));
    assertThat(Cutting.show(messages.get(1))).isEqualTo("2 {}");
  }

  @Test
  void fileThatIsNotTextInTheGivenEncodingIsRefusedByName() {
    assertThatThrownBy(() -> json.cut("{}".getBytes(UTF_16LE)))
        .hasMessageEndingWith("source.encoding: UTF-16LE");
    assertThatThrownBy(() -> new Cutting("encoding: latin1").cut("\uFEFF{}"))
        .hasMessageEndingWith("source.encoding: UTF-8");
    assertThatThrownBy(() -> json.cut("{}".getBytes(UTF_16)))
        .isInstanceOf(UnreadableFileException.class)
        .hasMessageContainingAll("dir/in.txt", "source.encoding: UTF-16");
    assertThatThrownBy(() -> json.cut(new byte[] {0x1F, (byte) 0x8B, 8}))
        .hasMessageContaining(".gz");
  }

  @Test
  void anySoundDocumentGivesBackItsObjects() throws IOException {
    ObjectMapper mapper = new ObjectMapper();
    Random random = new Random(1);
    for (int round = 0; round < 400; round++) {
      List<Object> objects =
          Stream.generate(() -> object(random, 3)).limit(1 + random.nextInt(5)).toList();
      StringBuilder pretty = new StringBuilder();
      StringBuilder lines = new StringBuilder();
      for (Object object : objects) {
        pretty
            .append(mapper.writerWithDefaultPrettyPrinter().writeValueAsString(object))
            .append('\n');
        lines.append(mapper.writeValueAsString(object)).append("\r\n");
      }
      String array = mapper.writerWithDefaultPrettyPrinter().writeValueAsString(objects);
      String flat = array.replace("{\n", "\n{\n").replaceAll("\n +", "\n");
      for (String content :
          List.of(
              pretty.toString(),
              lines.toString(),
              array,
              flat,
              mapper.writeValueAsString(objects))) {
        List<Object> found = new ArrayList<>();
        for (Message message : json.messages(Cutting.trickle(content.getBytes(UTF_8), random))) {
          found.add(mapper.readValue(((Json) message).value(), Object.class));
        }
        assertThat(found).as(content).isEqualTo(objects);
      }
    }
  }

  @Test
  void noByteOfADamagedDocumentIsDropped() throws IOException {
    Random random = new Random(2);
    List<String> pieces = List.of("{", "}", "[", "]", "\"", "\\", ",", ":", "\n", " ", "x", "x");
    for (int round = 0; round < 2000; round++) {
      String content =
          "[" + random.ints(30, 0, pieces.size()).mapToObj(pieces::get).collect(joining());
      StringBuilder kept = new StringBuilder();
      for (Message message : json.messages(content.getBytes(UTF_8))) {
        kept.append(
            new String(
                message instanceof Json record ? record.value() : ((Unreadable) message).bytes(),
                UTF_8));
      }
      assertThat(kept.toString().replaceAll("[\\[\\],\\s]", ""))
          .as(content)
          .isEqualTo(content.replaceAll("[\\[\\],\\s]", ""));
    }
  }

  private static Object object(Random random, int depth) {
    Map<String, Object> object = new LinkedHashMap<>();
    object.put(Cutting.awkwardText(random), Cutting.awkwardText(random));
    if (depth > 0 && random.nextBoolean()) {
      object.put("one", object(random, depth - 1));
      object.put("many", List.of(object(random, depth - 1), 1, List.of(), object(random, 0)));
    }
    return object;
  }
}
