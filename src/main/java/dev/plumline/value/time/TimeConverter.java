package dev.plumline.value.time;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.ParseOptions;

/** time, with and without a zone. As in PostgreSQL, a date before the time is dropped. */
public final class TimeConverter extends TemporalConverter {
  private final boolean zoned;
  private final long step;

  public TimeConverter(ColumnType type, ParseOptions options) {
    super(type.name(), options, true);
    zoned = type.name().equals("timetz");
    step = step(type);
  }

  @Override
  void store(Bytes out) throws BadValueException {
    DateTimeParser.requireReadable(given.hasTime);
    if (exact() && given.micros % step != 0) {
      throw inexact();
    }
    int offset = zoned ? offset() : 0;
    TimeText.appendClock(round(given.micros, step), out);
    if (zoned) {
      TimeText.appendOffset(offset, out);
    }
  }

  private int offset() throws BadValueException {
    Zone zone = given.zone != null ? given.zone : sourceZone;
    if (given.offset == DateTimeFields.NO_OFFSET && !given.hasDate && !zone.isFixed()) {
      throw new BadValueException(
          "has no offset, and its zone's depends on the date; write one, or make source.time-zone an offset such as +08:00");
    }
    int offset = given.offsetOr(zone);
    if (Math.abs(offset) > DateTimeFields.MAX_OFFSET) {
      throw new BadValueException("is 16 hours or more from UTC");
    }
    return offset;
  }

  @Override
  void storeInfinite(String infinity, Bytes out) throws BadValueException {
    throw new BadValueException("is not a time of day");
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    given.readIso(stored, from, to);
    if (zoned) {
      // The same instant at two offsets is two values.
      out.appendSigned(given.micros - given.offset * TimeText.SECOND, 5);
      out.appendSigned(-given.offset, 3);
    } else {
      out.appendSigned(given.micros, 5);
    }
  }
}
