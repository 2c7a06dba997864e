package dev.plumline.export;

import dev.plumline.value.ColumnType;
import java.util.Map;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Types;

/**
 * What a column becomes in Parquet. Unfinished files store it.
 *
 * @param list whether its values are arrays of the kind
 * @param precision and {@code scale} are a decimal's
 */
record ParquetType(Kind kind, boolean list, int precision, int scale) {
  enum Kind {
    BOOLEAN,
    SMALLINT,
    INTEGER,
    BIGINT,
    REAL,
    DOUBLE,
    DECIMAL,
    DATE,
    TIME,
    TIMESTAMP,
    INSTANT,
    UUID,
    BINARY,
    JSON,
    /** The stored form, of a string or of any type that Parquet lacks. */
    TEXT
  }

  static final ParquetType TEXT = new ParquetType(Kind.TEXT, false, 0, 0);

  static final int INT_DIGITS = 9;
  static final int LONG_DIGITS = 18;
  static final int WIDE_BYTES = 16;

  /** Readers refuse a wider decimal, or make a float of it. */
  private static final int MOST_DIGITS = 38;

  private static final Map<String, Kind> KINDS =
      Map.ofEntries(
          Map.entry("bool", Kind.BOOLEAN),
          Map.entry("int2", Kind.SMALLINT),
          Map.entry("int4", Kind.INTEGER),
          Map.entry("int8", Kind.BIGINT),
          Map.entry("float4", Kind.REAL),
          Map.entry("float8", Kind.DOUBLE),
          Map.entry("date", Kind.DATE),
          Map.entry("time", Kind.TIME),
          Map.entry("timestamp", Kind.TIMESTAMP),
          Map.entry("timestamptz", Kind.INSTANT),
          Map.entry("uuid", Kind.UUID),
          Map.entry("bytea", Kind.BINARY),
          Map.entry("json", Kind.JSON),
          Map.entry("jsonb", Kind.JSON));

  static ParquetType of(ColumnType type) {
    ColumnType element = type.element();
    if (element == null) {
      return scalar(type, false);
    }
    // An array of boxes has a syntax of its own.
    return element.element() != null || element.name().equals("box") ? TEXT : scalar(element, true);
  }

  private static ParquetType scalar(ColumnType type, boolean list) {
    String name = type.builtIn() ? type.name() : "";
    if (name.equals("money")) {
      return new ParquetType(Kind.DECIMAL, list, 19, 2);
    }
    if (name.equals("numeric") && type.modifier() >= 0) {
      int scale = Math.max(0, type.scale());
      int precision = Math.max(scale, type.precision() + scale - type.scale());
      if (precision <= MOST_DIGITS) {
        return new ParquetType(Kind.DECIMAL, list, precision, scale);
      }
    }
    return new ParquetType(KINDS.getOrDefault(name, Kind.TEXT), list, 0, 0);
  }

  /** The field of one value, which may be null. */
  PrimitiveType field(String name) {
    PrimitiveTypeName physical = physical();
    int length = physical == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY ? WIDE_BYTES : 0;
    LogicalTypeAnnotation meaning =
        switch (kind) {
          case BOOLEAN, INTEGER, BIGINT, REAL, DOUBLE, BINARY -> null;
          case SMALLINT -> LogicalTypeAnnotation.intType(16, true);
          case DECIMAL -> LogicalTypeAnnotation.decimalType(scale, precision);
          case DATE -> LogicalTypeAnnotation.dateType();
          case TIME -> LogicalTypeAnnotation.timeType(false, TimeUnit.MICROS);
          case TIMESTAMP, INSTANT ->
              LogicalTypeAnnotation.timestampType(kind == Kind.INSTANT, TimeUnit.MICROS);
          case UUID -> LogicalTypeAnnotation.uuidType();
          case JSON -> LogicalTypeAnnotation.jsonType();
          case TEXT -> LogicalTypeAnnotation.stringType();
        };
    return Types.optional(physical).length(length).as(meaning).named(name);
  }

  private PrimitiveTypeName physical() {
    return switch (kind) {
      case BOOLEAN -> PrimitiveTypeName.BOOLEAN;
      case SMALLINT, INTEGER, DATE -> PrimitiveTypeName.INT32;
      case BIGINT, TIME, TIMESTAMP, INSTANT -> PrimitiveTypeName.INT64;
      case REAL -> PrimitiveTypeName.FLOAT;
      case DOUBLE -> PrimitiveTypeName.DOUBLE;
      case UUID -> PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
      case BINARY, JSON, TEXT -> PrimitiveTypeName.BINARY;
      case DECIMAL ->
          precision <= INT_DIGITS
              ? PrimitiveTypeName.INT32
              : precision <= LONG_DIGITS
                  ? PrimitiveTypeName.INT64
                  : PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
    };
  }
}
