package dev.plumline.format.debezium;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.plumline.format.avro.AvroTypes;
import dev.plumline.format.avro.Logical;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.avro.Schema;

/**
 * Finds Kafka Connect's schema in the Avro schema that a converter made of it. What Avro cannot say
 * is in the properties {@code connect.name}, {@code connect.type} and {@code connect.parameters}.
 */
final class AvroFields {
  private AvroFields() {}

  /** The fields of a change event's rows. None for another kind of message. */
  static Map<String, DebeziumField> ofRows(Schema event) {
    Map<String, DebeziumField> fields = new LinkedHashMap<>();
    for (Schema.Field image : fieldsOf(event)) {
      if (Set.of("before", "after").contains(image.name())) {
        fieldsOf(image.schema()).forEach(field -> fields.put(field.name(), of(field.schema())));
      }
    }
    return fields;
  }

  private static Iterable<Schema.Field> fieldsOf(Schema schema) {
    Schema record = AvroTypes.withoutNull(schema);
    return record.getType() == Schema.Type.RECORD ? record.getFields() : Set.of();
  }

  private static DebeziumField of(Schema declared) {
    Schema schema = AvroTypes.withoutNull(declared);
    ObjectNode parameters = JsonNodeFactory.instance.objectNode();
    if (schema.getObjectProp("connect.parameters") instanceof Map<?, ?> given) {
      given.forEach((key, value) -> parameters.put(String.valueOf(key), String.valueOf(value)));
    }
    String type = Objects.requireNonNullElse(schema.getProp("connect.type"), type(schema));
    String name = schema.getProp("connect.name");
    if (name == null) {
      // Other producers of these events use Avro's own logical types, which are read as text.
      Logical logical = Logical.of(schema);
      name = name(logical);
      type = logical == Logical.NONE ? type : "string";
      if (logical == Logical.DECIMAL) {
        parameters.put("connect.decimal.precision", Logical.digits(schema, "precision"));
        parameters.put("scale", Logical.digits(schema, "scale"));
      }
    }
    DebeziumField items =
        schema.getType() == Schema.Type.ARRAY ? of(schema.getElementType()) : null;
    return new DebeziumField(type, name, declared.isNullable(), parameters, items);
  }

  private static String type(Schema schema) {
    return switch (schema.getType()) {
      case INT -> "int32";
      case LONG -> "int64";
      case RECORD -> "struct";
      case ENUM -> "string";
      case FIXED -> "bytes";
      default -> schema.getType().getName();
    };
  }

  private static String name(Logical logical) {
    return switch (logical) {
      case NONE -> "";
      case DECIMAL, BIG_DECIMAL -> "org.apache.kafka.connect.data.Decimal";
      case UUID -> "io.debezium.data.Uuid";
      case DATE -> "io.debezium.time.IsoDate";
      case TIME_MILLIS, TIME_MICROS -> "io.debezium.time.IsoTime";
      case TIMESTAMP_MILLIS, TIMESTAMP_MICROS, TIMESTAMP_NANOS -> "io.debezium.time.ZonedTimestamp";
      case LOCAL_TIMESTAMP_MILLIS, LOCAL_TIMESTAMP_MICROS, LOCAL_TIMESTAMP_NANOS ->
          "io.debezium.time.IsoTimestamp";
      case DURATION -> "io.debezium.time.Interval";
    };
  }
}
