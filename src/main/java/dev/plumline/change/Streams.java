package dev.plumline.change;

import dev.plumline.flink.StreamType;

/** The types of the job's streams. */
public final class Streams {
  public static final StreamType<Event> EVENTS = StreamType.of(Event.class, EventCodec::new);
  public static final StreamType<Receipt> RECEIPTS =
      StreamType.of(Receipt.class, () -> new StoredJson<>("A receipt", Receipt.class));

  private Streams() {}
}
