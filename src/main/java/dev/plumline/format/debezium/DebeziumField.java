package dev.plumline.format.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import dev.plumline.value.BadValueException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One field of a Kafka Connect schema.
 *
 * @param type how it is written, such as {@code int64}, {@code bytes} or {@code array}
 * @param name what it means, such as {@code io.debezium.time.MicroTimestamp}, or empty
 * @param items the schema of an array's elements
 */
record DebeziumField(
    String type, String name, Map<String, String> parameters, @Nullable DebeziumField items) {

  /** From an entry in the {@code fields} of a struct's schema. */
  static DebeziumField of(JsonNode schema) {
    Map<String, String> parameters = new HashMap<>();
    schema
        .path("parameters")
        .properties()
        .forEach(p -> parameters.put(p.getKey(), p.getValue().asText()));
    return new DebeziumField(
        schema.path("type").asText(""),
        schema.path("name").asText(""),
        Map.copyOf(parameters),
        schema.path("items").isObject() ? of(schema.path("items")) : null);
  }

  int parameter(String key, int otherwise) throws BadValueException {
    String value = parameters.get(key);
    try {
      return value == null ? otherwise : Integer.parseInt(value);
    } catch (NumberFormatException e) {
      throw new BadValueException(
          "has a schema whose " + key + " is \"" + value + "\", not a number");
    }
  }
}
