package dev.plumline.message;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JsonDocumentTest {
  private static final JsonMapper JSON = new JsonMapper();
  private static final List<String> PIECES =
      List.of("a", " ", "\"", "\\", "\n", "é", "合", "😀", "}", ",");

  private final Random random = new Random(4);

  @Test
  void indexAgreesWithATreeAtAnyDepthOffsetAndLayout() throws Exception {
    JsonDocument document = new JsonDocument();
    for (int i = 0; i < 2000; i++) {
      byte[] text = writer().writeValueAsBytes(value(4));
      byte[] padded = new Bytes().append("\"x").append(text).append("9\"").toArray();
      assertSame(document.read(padded, 2, 2 + text.length, random.nextInt(4)), JSON.readTree(text));
    }
  }

  @Test
  void damagedTextIsRefusedOrReadAsATreeWouldBe() throws Exception {
    JsonDocument document = new JsonDocument();
    int refused = 0;
    for (int i = 0; i < 5000; i++) {
      byte[] text = writer().writeValueAsBytes(Map.of("k", value(2)));
      text[random.nextInt(text.length)] = (byte) random.nextInt(256);
      try {
        JsonValue node = document.read(text, 1);
        assertThat(JSON.readTree(node.text())).isEqualTo(JSON.readTree(text));
      } catch (BadRecordException e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(2500, 4999);
  }

  private ObjectWriter writer() {
    ObjectWriter writer =
        random.nextBoolean() ? JSON.writer() : JSON.writerWithDefaultPrettyPrinter();
    return random.nextBoolean() ? writer : writer.with(JsonWriteFeature.ESCAPE_NON_ASCII);
  }

  private Object value(int depth) {
    return switch (random.nextInt(depth == 0 ? 5 : 8)) {
      case 0 -> JSON.nullNode();
      case 1 -> random.nextBoolean();
      case 2 -> random.nextLong() >> random.nextInt(64);
      case 3 -> random.nextGaussian() * 1e12;
      case 4 -> string();
      case 5 -> Stream.generate(() -> value(depth - 1)).limit(random.nextInt(4)).toList();
      default -> {
        Map<String, Object> object = new LinkedHashMap<>();
        random.ints(random.nextInt(5)).forEach(unused -> object.put(string(), value(depth - 1)));
        yield object;
      }
    };
  }

  private String string() {
    return random
        .ints(random.nextInt(5), 0, PIECES.size())
        .mapToObj(PIECES::get)
        .collect(joining());
  }

  private static void assertSame(JsonValue node, JsonNode tree) throws Exception {
    assertThat(
            node.is(JsonKind.STRING)
                ? JSON.getNodeFactory().textNode(node.text())
                : JSON.readTree(node.text()))
        .isEqualTo(tree);
    assertThat(node.isNull()).isEqualTo(tree.isNull());
    int count = 0;
    for (JsonValue child = node.children(); child != null; child = child.next, count++) {
      assertSame(child, tree.isArray() ? tree.get(count) : tree.get(child.name));
    }
    assertThat(count).isEqualTo(tree.size());
  }
}
