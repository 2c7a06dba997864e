package dev.plumline.change;

/** The types of the job's streams. */
public final class Streams {
  public static final Wire<Event> EVENTS = Wire.of(Event.class, EventCodec::new);
  public static final Wire<Receipt> RECEIPTS =
      Wire.of(Receipt.class, () -> new StoredJson<>("A receipt", Receipt.class));

  private Streams() {}
}
