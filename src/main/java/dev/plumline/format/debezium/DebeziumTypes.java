package dev.plumline.format.debezium;

import static dev.plumline.format.debezium.DebeziumField.SOURCE_COLUMN;

import dev.plumline.schema.SourceShape;
import dev.plumline.schema.types.DeclaredType;
import dev.plumline.schema.types.TargetTypes;
import dev.plumline.schema.types.TypeTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The types that a Kafka Connect schema's fields become: by the source's own type where the
 * connector propagates it, else by the field's logical name, else by how it is written.
 */
final class DebeziumTypes {

  private static final int ANY = DeclaredType.NONE;

  private DebeziumTypes() {}

  /**
   * The shape of rows that have these fields, in the map's order. Null if there are none.
   *
   * @param connector the message's {@code source.connector}, or empty
   */
  static @Nullable SourceShape shape(Map<String, DebeziumField> fields, String connector) {
    TypeTable source = TypeTable.of(connector);
    List<SourceShape.Field> typed = new ArrayList<>();
    fields.forEach(
        (name, field) ->
            typed.add(new SourceShape.Field(name, typeOf(field, source), field.optional())));
    return typed.isEmpty() ? null : SourceShape.ofMessage(typed);
  }

  private static @Nullable String typeOf(DebeziumField field, TypeTable source) {
    // An enum may have the name of any other type.
    String type = field.name().equals("io.debezium.data.Enum") ? "text" : propagated(field, source);
    type = type != null ? type : logical(field, source);
    return type != null ? type : written(field, source);
  }

  private static @Nullable String propagated(DebeziumField field, TypeTable source) {
    String name = field.sourceType();
    int length = number(field, SOURCE_COLUMN + "length");
    int scale = number(field, field.parameters().has("scale") ? "scale" : SOURCE_COLUMN + "scale");
    // PostgreSQL's driver gives six digits to a time that was declared with no precision.
    if (source == TypeTable.POSTGRESQL && name.contains("TIME") && scale == 6) {
      scale = ANY;
    }
    // MySQL's come from its DDL, and the others' from JDBC.
    return source.typeOf(
        source == TypeTable.MYSQL
            ? new DeclaredType(DeclaredType.parse(name).name(), length, scale)
            : DeclaredType.ofJdbc(name, length, scale));
  }

  private static @Nullable String logical(DebeziumField field, TypeTable source) {
    String name = field.name();
    if (!name.startsWith("io.debezium.") && !name.startsWith("org.apache.kafka.connect.data.")) {
      return null;
    }
    return switch (name.substring(name.lastIndexOf('.') + 1).replace("Structured", "")) {
      case "Decimal" ->
          TargetTypes.numeric(number(field, "connect.decimal.precision"), number(field, "scale"));
      case "VariableScaleDecimal" -> "numeric";
      case "Bits" -> TargetTypes.bit(number(field, "length"));
      case "Json" -> "jsonb";
      case "Uuid" -> "uuid";
      case "Year" -> "smallint";
      case "Date", "IsoDate" -> "date";
      case "Time", "MicroTime", "NanoTime", "IsoTime" ->
          source == TypeTable.MYSQL ? "interval" : TargetTypes.time(ANY, false);
      case "ZonedTime" -> TargetTypes.time(ANY, true);
      case "Timestamp", "MicroTimestamp", "NanoTimestamp", "IsoTimestamp" ->
          TargetTypes.timestamp(ANY, false);
      case "ZonedTimestamp" -> TargetTypes.timestamp(ANY, true);
      case "Duration", "MicroDuration", "NanoDuration", "Interval" -> "interval";
      case "Point" -> source == TypeTable.MYSQL ? "bytea" : "point";
      case "Geometry", "Geography" -> "bytea";
      case "DoubleVector", "FloatVector" -> "real[]";
      default -> null;
    };
  }

  private static @Nullable String written(DebeziumField field, TypeTable source) {
    return switch (field.type()) {
      case "int8", "int16" -> "smallint";
      case "int32" -> "integer";
      case "int64" -> "bigint";
      case "float", "float32" -> "real";
      case "double", "float64" -> "double precision";
      case "boolean" -> "boolean";
      case "string" -> "text";
      case "bytes" -> "bytea";
      case "struct", "map" -> "jsonb";
      case "array" -> {
        DebeziumField items = field.items();
        String element = items == null || items.items() != null ? null : typeOf(items, source);
        yield element == null ? "jsonb" : element + "[]";
      }
      default -> null;
    };
  }

  private static int number(DebeziumField field, String parameter) {
    return field.parameters().path(parameter).asInt(DeclaredType.NONE);
  }
}
