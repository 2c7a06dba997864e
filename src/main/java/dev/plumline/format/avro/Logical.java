package dev.plumline.format.avro;

import java.util.Locale;
import org.apache.avro.Schema;
import org.apache.avro.Schema.Type;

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
    Type type = schema.getType();
    int size = type == Type.FIXED ? schema.getFixedSize() : -1;
    return switch (this) {
      case DECIMAL -> type == Type.BYTES || size > 0;
      case BIG_DECIMAL -> type == Type.BYTES;
      case UUID -> type == Type.STRING || size == 16;
      case DATE, TIME_MILLIS -> type == Type.INT;
      case DURATION -> size == 12;
      default -> type == Type.LONG;
    };
  }

  /** A decimal's {@code precision} or {@code scale}; 0 if it has none. */
  public static int digits(Schema decimal, String which) {
    return decimal.getObjectProp(which) instanceof Integer digits ? digits : 0;
  }
}
