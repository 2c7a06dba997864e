package dev.plumline.value.time;

/**
 * Reads stored dates and times as counts since 1970, or since midnight. The infinities are the
 * largest count and its negative. One thread uses an instance.
 */
public final class StoredTimes {
  /** The last day whose microseconds all fit a long, in the year 294247. */
  private static final long LAST_COUNTED_DAY = Long.MAX_VALUE / TimeText.DAY - 1;

  private final DateTimeFields fields = new DateTimeFields();

  public int days(byte[] date, int from, int to) {
    fields.readIso(date, from, to);
    return (int)
        Math.max(-Integer.MAX_VALUE, fields.unlessInfinite(fields.epochDay, Integer.MAX_VALUE));
  }

  /** Of a time of day, or of a timestamp that {@link #hasMicros}. */
  public long micros(byte[] time, int from, int to) {
    fields.readIso(time, from, to);
    long count = fields.epochDay * TimeText.DAY + fields.micros;
    return Math.max(-Long.MAX_VALUE, fields.unlessInfinite(count, Long.MAX_VALUE));
  }

  public boolean hasMicros(byte[] timestamp, int from, int to) {
    return timestamp[from + 4] == '-'
        || days(timestamp, from, to) <= LAST_COUNTED_DAY
        || !fields.hasDate;
  }
}
