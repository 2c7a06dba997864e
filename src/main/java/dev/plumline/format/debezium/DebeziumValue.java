package dev.plumline.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Converter.JsonKind;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Pattern;

/**
 * A field or an array's element as Debezium wrote it. It is not JSON null.
 *
 * @param text a string's content, or else the JSON text
 */
record DebeziumValue(JsonKind kind, byte[] text, int from, int to) {
  private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]++={0,2}");
  private static final JsonMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  static DebeziumValue of(JsonNode node) {
    byte[] text = (node.isTextual() ? node.textValue() : node.toString()).getBytes(UTF_8);
    JsonKind kind =
        switch (node.getNodeType()) {
          case STRING -> JsonKind.STRING;
          case NUMBER -> JsonKind.NUMBER;
          case BOOLEAN -> JsonKind.BOOLEAN;
          case ARRAY -> JsonKind.ARRAY;
          default -> JsonKind.OBJECT;
        };
    return new DebeziumValue(kind, text, 0, text.length);
  }

  String string() {
    return new String(text, from, to - from, UTF_8);
  }

  /** The count of days or of a smaller unit that a number is. */
  long count() throws BadValueException {
    try {
      return Long.parseLong(string());
    } catch (NumberFormatException e) {
      throw EpochTimes.notACount();
    }
  }

  JsonNode tree() throws BadValueException {
    try {
      return JSON.readTree(text, from, to - from);
    } catch (IOException | NumberFormatException e) {
      throw new BadValueException("is not JSON that Debezium writes");
    }
  }

  /** An infinite float is a string too, and its letters happen to be base64. */
  boolean mayBeBase64() {
    return (to - from) % 4 == 0
        && BASE64.matcher(string()).matches()
        && !string().equals("Infinity");
  }

  byte[] base64() throws BadValueException {
    try {
      return Base64.getDecoder().decode(Arrays.copyOfRange(text, from, to));
    } catch (IllegalArgumentException e) {
      throw new BadValueException("is not base64, which Debezium writes for this type");
    }
  }
}
