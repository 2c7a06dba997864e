package dev.plumline.format.parquet;

import dev.plumline.schema.SourceShape;
import dev.plumline.schema.types.TargetTypes;
import java.util.Map;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/** The column types that a file's fields become. */
final class ParquetShape {
  private static final String JSON = "jsonb";

  private static final Map<LogicalTypeAnnotation, String> PLAIN =
      Map.of(
          LogicalTypeAnnotation.stringType(), "text",
          LogicalTypeAnnotation.enumType(), "text",
          LogicalTypeAnnotation.jsonType(), JSON,
          LogicalTypeAnnotation.dateType(), "date",
          LogicalTypeAnnotation.uuidType(), "uuid",
          LogicalTypeAnnotation.intervalType(), "interval",
          LogicalTypeAnnotation.float16Type(), "real");

  private ParquetShape() {}

  static SourceShape of(ParquetField row) {
    return SourceShape.ofMessage(
        row.children().stream()
            .map(field -> new SourceShape.Field(field.name(), type(field), field.optional()))
            .toList());
  }

  private static @Nullable String type(ParquetField field) {
    return switch (field.kind()) {
      case LEAF -> type(field.columns().get(0).getPrimitiveType());
      case STRUCT, MAP -> JSON;
      case LIST -> {
        // Lists within a list may differ in length, which an array's cannot.
        ParquetField element = field.children().get(0);
        String type = element.kind() == ParquetField.Kind.LEAF ? type(element) : JSON;
        yield type == null || type.equals(JSON) ? type : type + "[]";
      }
    };
  }

  private static @Nullable String type(PrimitiveType type) {
    LogicalTypeAnnotation meaning = type.getLogicalTypeAnnotation();
    if (meaning instanceof DecimalLogicalTypeAnnotation decimal) {
      return TargetTypes.numeric(decimal.getPrecision(), decimal.getScale());
    }
    if (meaning instanceof IntLogicalTypeAnnotation whole) {
      int bits = whole.getBitWidth() + (whole.isSigned() ? 0 : 1);
      return bits <= 16
          ? "smallint"
          : bits <= 32 ? "integer" : bits <= 64 ? "bigint" : TargetTypes.numeric(20, 0);
    }
    if (meaning instanceof TimeLogicalTypeAnnotation) {
      return TargetTypes.time(-1, false);
    }
    if (meaning instanceof TimestampLogicalTypeAnnotation stamp) {
      return TargetTypes.timestamp(-1, stamp.isAdjustedToUTC());
    }
    if (LogicalTypeAnnotation.unknownType().equals(meaning)) {
      return null;
    }
    if (meaning != null && PLAIN.containsKey(meaning)) {
      return PLAIN.get(meaning);
    }
    return switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> "boolean";
      case INT32 -> "integer";
      case INT64 -> "bigint";
      case FLOAT -> "real";
      case DOUBLE -> "double precision";
      case INT96 -> TargetTypes.timestamp(-1, true);
      case BINARY, FIXED_LEN_BYTE_ARRAY -> "bytea";
    };
  }
}
