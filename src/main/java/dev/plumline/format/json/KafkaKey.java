package dev.plumline.format.json;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.value.Converter.JsonKind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the key of a Kafka record, which names the row of a delete that carries none. */
public final class KafkaKey {
  private KafkaKey() {}

  /**
   * An object of key fields or a single value, out of any Kafka Connect wrapper; null if there is
   * no key. A key that is not JSON is taken as bare text.
   */
  public static @Nullable JsonValue read(JsonDocument document, byte @Nullable [] key)
      throws BadRecordException {
    if (key == null) {
      return null;
    }
    JsonValue root;
    try {
      root = document.read(key, 2);
    } catch (BadRecordException e) {
      int start = JsonDocument.start(key);
      if (start < key.length && key[start] == '{') {
        throw new BadRecordException("in the Kafka key, " + e.reason());
      }
      return document.readText(key);
    }
    JsonValue payload = root.field("payload");
    JsonValue result = payload != null && root.field("schema") != null ? payload : root;
    return result.isNull() ? null : result;
  }

  /** The names of a key's fields. None if there is no key, or it is a single value. */
  public static List<String> fields(byte @Nullable [] key) throws BadRecordException {
    return key == null ? List.of() : names(read(new JsonDocument(), key));
  }

  /** The same for a key that has been read. */
  public static List<String> names(@Nullable JsonValue root) throws BadRecordException {
    List<String> names = new ArrayList<>();
    if (root != null && root.is(JsonKind.OBJECT)) {
      for (JsonValue field = root.children(); field != null; field = field.next) {
        names.add(field.name);
      }
    }
    return names;
  }

  /** The names in a field of a message that lists its key's columns. None if it is no array. */
  public static List<String> listed(@Nullable JsonValue message, String field)
      throws BadRecordException {
    JsonValue array = message == null ? null : message.given(field);
    List<String> names = new ArrayList<>();
    if (array != null && array.is(JsonKind.ARRAY)) {
      for (JsonValue name = array.children(); name != null; name = name.next) {
        names.add(name.text());
      }
    }
    return names;
  }
}
