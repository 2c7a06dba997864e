package dev.plumline.decode;

import dev.plumline.change.Origin;
import dev.plumline.change.StoredJson;
import dev.plumline.message.Message;
import org.jspecify.annotations.Nullable;

/** A truncate that waits for its table to be made, as a checkpoint keeps it. */
public record SavedTruncate(
    String table,
    String topic,
    long file,
    Origin origin,
    int part,
    long millis,
    byte @Nullable [] key,
    byte @Nullable [] value) {
  static final StoredJson<SavedTruncate> FORMAT =
      new StoredJson<>("A waiting truncate of the savepoint", SavedTruncate.class);

  static SavedTruncate of(String table, Message.Json message) {
    Message.Place at = message.place();
    return new SavedTruncate(
        table,
        at.topic(),
        at.file(),
        at.origin(),
        at.part(),
        at.millis(),
        message.key(),
        message.value());
  }

  Message.Json message() {
    return new Message.Json(new Message.Place(topic, file, origin, part, millis), key, value);
  }
}
