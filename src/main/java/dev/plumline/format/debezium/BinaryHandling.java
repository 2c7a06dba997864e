package dev.plumline.format.debezium;

import dev.plumline.config.SourceSpec.Binary;
import dev.plumline.value.BadValueException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the strings that Debezium writes for bytes, where no schema says how. */
final class BinaryHandling {
  /** Debezium's hex is in lower case, so base64 seldom looks like it. */
  private static final Pattern HEX = Pattern.compile("[0-9a-f]++");

  private BinaryHandling() {}

  /** Takes the setting {@code source.debezium.binary}, and the field's schema if it has one. */
  static byte[] decode(@Nullable Binary mode, @Nullable DebeziumField field, DebeziumValue value)
      throws BadValueException {
    if (field != null && !field.name().isEmpty()) {
      throw new BadValueException("is " + field.name() + " in its schema, not bytes");
    }
    String text = value.string();
    if (mode == null && field != null) {
      throw unclear("is a string in its schema, not bytes");
    }
    if (mode == null && text.length() % 2 == 0 && HEX.matcher(text).matches()) {
      throw unclear("can be read as hex or as base64");
    }
    Binary assumed = mode == null ? Binary.BASE64 : mode;
    try {
      return switch (assumed) {
        case BASE64 -> Base64.getDecoder().decode(text);
        case BASE64_URL_SAFE -> Base64.getUrlDecoder().decode(text);
        case HEX -> HexFormat.of().parseHex(text);
      };
    } catch (IllegalArgumentException e) {
      throw unclear("is not " + assumed.name().toLowerCase(Locale.ROOT).replace('_', '-'));
    }
  }

  private static BadValueException unclear(String problem) {
    return new BadValueException(
        problem
            + "; set source.debezium.binary to base64, base64-url-safe or hex, as the connector's binary.handling.mode is");
  }
}
