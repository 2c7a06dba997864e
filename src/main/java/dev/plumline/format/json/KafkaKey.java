package dev.plumline.format.json;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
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
}
