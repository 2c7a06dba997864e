package dev.plumline.format.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.plumline.message.BadRecordException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The schemas seen so far. One repeats in every message of its table and is most of the bytes, so
 * it is parsed once and afterwards recognised by comparing bytes.
 */
final class DebeziumSchemas {
  private static final int MOST_SCHEMAS = 8192;
  private static final int MOST_BYTES = 16 << 20;
  private static final JsonMapper JSON = new JsonMapper();

  /** A schema as written, the fields of its rows by name, and how its messages last ended. */
  static final class Schema {
    final byte[] text;
    final RowSchema rows;
    @Nullable DebeziumTail tail;

    private Schema(byte[] text, Map<String, DebeziumField> fields) {
      this.text = text;
      rows = new RowSchema(fields);
    }
  }

  /** In the order of their text. No JSON object begins another, so a prefix finds at most one. */
  private final List<Schema> sorted = new ArrayList<>();

  private final boolean flat;
  private long bytes;

  /** A {@code flat} schema is that of a row, and any other that of a change event. */
  DebeziumSchemas(boolean flat) {
    this.flat = flat;
  }

  /** The known schema that the message has at this place, if any. */
  @Nullable Schema startingAt(byte[] message, int from) {
    int place = search(message, from);
    return place >= 0 ? sorted.get(place) : null;
  }

  /** The schema in a slice that is known to be a JSON object. */
  Schema of(byte[] message, int from, int to) throws BadRecordException {
    Schema schema = startingAt(message, from);
    if (schema == null) {
      schema = parse(Arrays.copyOfRange(message, from, to));
      // Forgetting one at random, a stream with too many schemas still finds most of them.
      while (!sorted.isEmpty()
          && (sorted.size() == MOST_SCHEMAS || bytes + to - from > MOST_BYTES)) {
        bytes -= sorted.remove(ThreadLocalRandom.current().nextInt(sorted.size())).text.length;
      }
      sorted.add(-search(message, from) - 1, schema);
      bytes += to - from;
    }
    return schema;
  }

  /**
   * As {@link Collections#binarySearch}, with each schema held against a slice of its own length.
   */
  private int search(byte[] message, int from) {
    int low = 0;
    int high = sorted.size() - 1;
    while (low <= high) {
      int middle = (low + high) >>> 1;
      byte[] text = sorted.get(middle).text;
      int to = Math.min(from + text.length, message.length);
      int order = Arrays.compare(text, 0, text.length, message, from, to);
      if (order == 0) {
        return middle;
      } else if (order < 0) {
        low = middle + 1;
      } else {
        high = middle - 1;
      }
    }
    return -low - 1;
  }

  private Schema parse(byte[] text) throws BadRecordException {
    if (text.length > MOST_BYTES / 4) {
      throw new BadRecordException("the record's schema is larger than the limit of 4 MiB");
    }
    Map<String, DebeziumField> fields = new LinkedHashMap<>();
    try {
      for (JsonNode field : JSON.readTree(text).path("fields")) {
        String name = field.path("field").asText();
        if (flat && !FlatRow.isAdded(name)) {
          fields.put(name, DebeziumField.of(field));
        } else if (!flat && Set.of("before", "after").contains(name)) {
          field
              .path("fields")
              .forEach(
                  column -> fields.put(column.path("field").asText(), DebeziumField.of(column)));
        }
      }
    } catch (IOException e) {
      throw new BadRecordException(
          "the record's schema has a name or number too long to be Debezium's");
    }
    return new Schema(text, fields);
  }
}
