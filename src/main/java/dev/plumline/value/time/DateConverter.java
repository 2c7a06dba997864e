package dev.plumline.value.time;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ParseOptions;

/** date. As in PostgreSQL, a time and a zone after the date are dropped. */
public final class DateConverter extends TemporalConverter {
  private static final long LAST_DAY = TimeText.epochDay(5_874_897, 12, 31);

  public DateConverter(ParseOptions spelling) {
    super("date", spelling, false);
  }

  @Override
  void store(Bytes out) throws BadValueException {
    if (!moment.hasDate) {
      throw DateTimeParser.unreadable();
    }
    if (moment.epochDay < FIRST_DAY || moment.epochDay > LAST_DAY) {
      throw new BadValueException("is out of range for date");
    }
    TimeText.appendDate(moment.epochDay, out);
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    moment.readIso(stored, from, to);
    appendSigned(
        switch (moment.kind) {
          case INFINITY -> Integer.MAX_VALUE;
          case MINUS_INFINITY -> Integer.MIN_VALUE;
          default -> moment.epochDay;
        },
        4,
        out);
  }
}
