package dev.plumline.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Converter.JsonKind;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Knows what Debezium sends in place of a TOAST value that an update left unchanged. */
final class ToastPlaceholder {
  private static final String TEXT = "__debezium_unavailable_value";
  private static final byte[] BYTES = TEXT.getBytes(UTF_8);
  private static final String BASE64 = Base64.getEncoder().encodeToString(BYTES);
  private static final String HEX = HexFormat.of().formatHex(BYTES);
  private static final String HSTORE = "{\"" + TEXT + "\":\"" + TEXT + "\"}";

  private static final byte[][] STRINGS =
      Stream.of(TEXT, BASE64, HEX, HSTORE).map(form -> form.getBytes(UTF_8)).toArray(byte[][]::new);

  /** An array of UUIDs holds the placeholder's hash. */
  private static final String ELEMENTS =
      String.join("|", TEXT, BASE64, HEX, UUID.nameUUIDFromBytes(BYTES).toString());

  private static final Pattern STRUCTURE =
      Pattern.compile(
          "\\[\\s*\"(%s)\"\\s*]|\\{\\s*(\"%s\")\\s*:\\s*\\2\\s*}".formatted(ELEMENTS, TEXT));

  private ToastPlaceholder() {}

  static boolean matches(DebeziumValue value) throws BadValueException {
    if (value.to() - value.from() < BYTES.length) {
      return false;
    }
    if (value.kind() != JsonKind.STRING) {
      return STRUCTURE.matcher(value.string()).matches()
          || (value.kind() == JsonKind.ARRAY && spellsTheBytes(value));
    }
    for (byte[] form : STRINGS) {
      if (Arrays.equals(form, 0, form.length, value.text(), value.from(), value.to())) {
        return true;
      }
    }
    return false;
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
}
