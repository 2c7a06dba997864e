package dev.plumline.value.time;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ParseOptions;

/** date. As in PostgreSQL, a time and a zone after the date are dropped. */
public final class DateConverter extends TemporalConverter {
  private static final long LAST_DAY = TimeText.epochDay(5_874_897, 12, 31);

  public DateConverter(ParseOptions options) {
    super("date", options, false);
  }

  @Override
  void store(Bytes out) throws BadValueException {
    DateTimeParser.requireReadable(given.hasDate);
    requireInRange(given.epochDay, LAST_DAY, "date");
    if (exact() && given.micros != 0) {
      throw inexact();
    }
    TimeText.appendDate(given.epochDay, out);
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    given.readIso(stored, from, to);
    out.appendSigned(given.unlessInfinite(given.epochDay, Integer.MAX_VALUE), 4);
  }
}
