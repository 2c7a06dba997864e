package dev.plumline.format.debezium;

import dev.plumline.config.SourceSpec.Decimals;
import dev.plumline.format.TypedValues;
import dev.plumline.value.BadValueException;
import dev.plumline.value.ColumnType;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Writes Debezium's strings and bytes for decimal numbers as text. */
final class DecimalHandling {
  private DecimalHandling() {}

  /** What decimal.handling.mode=string writes for an infinite numeric. */
  static @Nullable String infinity(String text) {
    return text.equals("POSITIVE_INFINITY")
        ? "Infinity"
        : text.equals("NEGATIVE_INFINITY") ? "-Infinity" : null;
  }

  /** Reads a string that has no schema, under any setting but {@code text}. */
  static String fromBase64(@Nullable Decimals decimals, ColumnType type, DebeziumValue value)
      throws BadValueException {
    if (decimals == null) {
      throw new BadValueException(
          "is a string with no schema, which may be digits or base64; set source.debezium.decimals to base64 or text");
    }
    return text(value.base64(), assumedScale(type, value));
  }

  private static int assumedScale(ColumnType type, DebeziumValue value) throws BadValueException {
    if (type.name().startsWith("int")) {
      if (value.string().matches("\\+?\\d*")) {
        throw new BadValueException(
            "can be read as digits or as base64; have Debezium send schemas");
      }
      return 0;
    }
    if (type.name().equals("money")) {
      return 2;
    }
    if (type.modifier() < 0) {
      throw new BadValueException(
          "is base64 with no scale; give the column the source's precision and scale, or have Debezium send schemas");
    }
    return type.scale();
  }

  static String text(byte[] unscaled, int scale) throws BadValueException {
    if (!TypedValues.isDecimal(unscaled.length, scale)) {
      throw new BadValueException("is not a decimal that the database can hold");
    }
    return new BigDecimal(new BigInteger(unscaled), scale).toPlainString();
  }
}
