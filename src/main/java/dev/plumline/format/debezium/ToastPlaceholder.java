package dev.plumline.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Converter.JsonKind;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Knows what Debezium sends in place of a TOAST value that an update left unchanged. */
final class ToastPlaceholder {
  private static final String TEXT = "__debezium_unavailable_value";
  private static final byte[] BYTES = TEXT.getBytes(UTF_8);
  private static final String BASE64 = Base64.getEncoder().encodeToString(BYTES);
  private static final String HEX = HexFormat.of().formatHex(BYTES);
  private static final String HSTORE = "{\"" + TEXT + "\":\"" + TEXT + "\"}";

  private static final byte[][] STRINGS = bytes(TEXT, BASE64, HEX, HSTORE);

  /** Without white space. An array of UUIDs holds the placeholder's hash. */
  private static final byte[][] STRUCTURES =
      bytes(
          HSTORE,
          "[\"" + TEXT + "\"]",
          "[\"" + BASE64 + "\"]",
          "[\"" + HEX + "\"]",
          "[\"" + UUID.nameUUIDFromBytes(BYTES) + "\"]");

  private ToastPlaceholder() {}

  private static byte[][] bytes(String... forms) {
    return Stream.of(forms).map(form -> form.getBytes(UTF_8)).toArray(byte[][]::new);
  }

  static boolean matches(DebeziumValue value) throws BadValueException {
    byte[] text = value.text();
    int from = value.from();
    int to = value.to();
    if (to - from < BYTES.length) {
      return false;
    }
    boolean string = value.kind() == JsonKind.STRING;
    for (byte[] form : string ? STRINGS : STRUCTURES) {
      if (string
          ? Arrays.equals(form, 0, form.length, text, from, to)
          : equalsButForSpaces(form, text, from, to)) {
        return true;
      }
    }
    return value.kind() == JsonKind.ARRAY && spellsTheBytes(value);
  }

  /** An array of numbers or of times has an element for each of the placeholder's bytes. */
  private static boolean spellsTheBytes(DebeziumValue array) throws BadValueException {
    int commas = 0;
    for (int at = array.from(); at < array.to() && commas < 2 * BYTES.length; at++) {
      commas += array.text()[at] == ',' ? 1 : 0;
    }
    // A decimal of variable scale has a comma of its own. Other arrays are not worth parsing.
    if (commas != BYTES.length - 1 && commas != 2 * BYTES.length - 1) {
      return false;
    }
    JsonNode elements = array.tree();
    return elements.size() == BYTES.length
        && IntStream.range(0, BYTES.length).allMatch(i -> standsFor(elements.get(i), BYTES[i]));
  }

  private static boolean standsFor(JsonNode element, byte number) {
    if (element.isNumber()) {
      return element.doubleValue() == number;
    }
    String text = element.isObject() ? element.path("value").asText() : element.asText();
    return text.equals(Base64.getEncoder().encodeToString(new byte[] {number}))
        || text.matches(number + "(\\.0+)?");
  }

  private static boolean equalsButForSpaces(byte[] form, byte[] text, int from, int to) {
    int matched = 0;
    for (int at = from; at < to; at++) {
      if (matched < form.length && text[at] == form[matched]) {
        matched++;
      } else if (!Character.isWhitespace(text[at])) {
        return false;
      }
    }
    return matched == form.length;
  }
}
