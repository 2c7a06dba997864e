package dev.plumline.format.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import dev.plumline.value.BadValueException;
import org.jspecify.annotations.Nullable;

/**
 * One field of a Kafka Connect schema.
 *
 * @param type how it is written, such as {@code int64}, {@code bytes} or {@code array}
 * @param name what it means, such as {@code io.debezium.time.MicroTimestamp}, or empty
 * @param items the schema of an array's elements
 */
record DebeziumField(
    String type,
    String name,
    boolean optional,
    JsonNode parameters,
    @Nullable DebeziumField items) {

  /** What the parameters of {@code column.propagate.source.type} begin with. */
  static final String SOURCE_COLUMN = "__debezium.source.column.";

  /** From an entry in the {@code fields} of a struct's schema. */
  static DebeziumField of(JsonNode schema) {
    return new DebeziumField(
        schema.path("type").asText(""),
        schema.path("name").asText(""),
        schema.path("optional").asBoolean(),
        schema.path("parameters"),
        schema.path("items").isObject() ? of(schema.path("items")) : null);
  }

  /** The name of the source column's type, if the connector propagates it; else empty. */
  String sourceType() {
    return parameters.path(SOURCE_COLUMN + "type").asText("");
  }

  /** A parameter that is a number, or 0 if there is none. */
  int parameter(String key) throws BadValueException {
    String value = parameters.has(key) ? parameters.get(key).asText() : "0";
    try {
      return Integer.parseInt(value);
    } catch (NumberFormatException e) {
      throw new BadValueException(
          "has a schema whose " + key + " is \"" + value + "\", not a number");
    }
  }
}
