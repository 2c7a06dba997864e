package dev.plumline.format.avro;

import java.util.Locale;
import org.apache.avro.Schema;

/** Avro's logical types. As its specification says, one that is unknown or ill-formed is none. */
public enum Logical {
  NONE,
  DECIMAL,
  BIG_DECIMAL,
  UUID,
  DATE,
  TIME_MILLIS,
  TIME_MICROS,
  TIMESTAMP_MILLIS,
  TIMESTAMP_MICROS,
  TIMESTAMP_NANOS,
  LOCAL_TIMESTAMP_MILLIS,
  LOCAL_TIMESTAMP_MICROS,
  LOCAL_TIMESTAMP_NANOS,
  DURATION;

  public static Logical of(Schema schema) {
    for (Logical logical : values()) {
      String word = logical.name().toLowerCase(Locale.ROOT).replace('_', '-');
      if (word.equals(schema.getProp("logicalType")) && logical.fits(schema)) {
        return logical;
      }
    }
    return NONE;
  }

  private boolean fits(Schema schema) {
    Schema.Type type = schema.getType();
    int size = type == Schema.Type.FIXED ? schema.getFixedSize() : -1;
    return switch (this) {
      case DECIMAL -> type == Schema.Type.BYTES || size > 0;
      case BIG_DECIMAL -> type == Schema.Type.BYTES;
      case UUID -> type == Schema.Type.STRING || size == 16;
      case DATE, TIME_MILLIS -> type == Schema.Type.INT;
      case DURATION -> size == 12;
      default -> type == Schema.Type.LONG;
    };
  }

  /** A decimal's {@code precision} or {@code scale}; 0 if it has none. */
  public static int digits(Schema decimal, String which) {
    return decimal.getObjectProp(which) instanceof Integer digits ? digits : 0;
  }
}
