package dev.plumline.message;

import dev.plumline.change.Event;
import dev.plumline.change.StoredJson;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.util.function.FunctionUtils;
import org.jspecify.annotations.Nullable;

/**
 * What is needed, beside a reject's {@code record}, to decode it again.
 *
 * @param feed the one that rejected it, which others may not have done; null for all
 * @param key that of a Kafka message
 */
public record RejectContext(
    @Nullable String feed, Message.Place place, Kind kind, byte @Nullable [] key) {
  public static final StoredJson<RejectContext> FORMAT =
      new StoredJson<>("The note on a reject", RejectContext.class);

  /** What the record is. */
  public enum Kind {
    WHOLE,
    /** A row of a binary file, as JSON. */
    TYPED,
    /** The key of a Kafka message that has no value. */
    TOMBSTONE,
    /** What could not be cut out of its source, and may be only a part of it. */
    UNREADABLE
  }

  /** The note for a reject of this message. */
  public static Event.Note note(@Nullable String feed, Message.Data message) {
    Message.Place place = message.place();
    RejectContext context = new RejectContext(feed, place, Kind.WHOLE, null);
    if (message instanceof Message.Unreadable) {
      context = new RejectContext(feed, place, Kind.UNREADABLE, null);
    } else if (message instanceof Message.Typed) {
      context = new RejectContext(feed, place, Kind.TYPED, null);
    } else if (message instanceof Message.Json json) {
      Kind kind = json.value() == null ? Kind.TOMBSTONE : Kind.WHOLE;
      context = new RejectContext(feed, place, kind, json.key());
    } else if (message instanceof Message.Fields row && place.header() == null) {
      var header = new Message.Header(row.names(), ",", false, row.bitStrings());
      context = new RejectContext(feed, place.under(header), Kind.WHOLE, null);
    }
    return new Event.Note(
        ThreadLocalRandom.current().nextLong(),
        place.file(),
        place.origin().number(),
        FunctionUtils.uncheckedFunction(FORMAT::toBytes).apply(context));
  }
}
