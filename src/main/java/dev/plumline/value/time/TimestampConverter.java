package dev.plumline.value.time;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.ParseOptions;

/** timestamp, and timestamptz, which is stored in UTC. */
public final class TimestampConverter extends TemporalConverter {
  /** The database counts from 2000-01-01, and rounds halves away from then. */
  private static final long ORIGIN = TimeText.epochDay(2000, 1, 1);

  private static final long LAST_DAY = TimeText.epochDay(294_276, 12, 31);

  private final boolean zoned;
  private final long step;

  public TimestampConverter(ColumnType type, ParseOptions options) {
    super(type.name(), options, false);
    zoned = type.name().equals("timestamptz");
    step = step(type);
  }

  @Override
  void store(Bytes out) throws BadValueException {
    DateTimeParser.requireReadable(given.hasDate);
    if (given.meaning != DateTimeFields.Meaning.EPOCH && (zoned || given.hasZone())) {
      given.addSeconds(-given.offsetOr(sourceZone));
      if (!zoned) {
        given.addSeconds(sourceZone.offsetOfInstant(given.epochSecond()));
      }
    }
    requireInRange(given.epochDay, LAST_DAY, "a timestamp");
    if (exact() && given.micros % step != 0) {
      throw inexact();
    }
    long micros = round(sinceOrigin(), step);
    long day = ORIGIN + Math.floorDiv(micros, TimeText.DAY);
    requireInRange(day, LAST_DAY, "a timestamp");
    TimeText.appendDay(day, out);
    TimeText.appendClock(Math.floorMod(micros, TimeText.DAY), out.append(' '));
    if (zoned) {
      TimeText.appendOffset(0, out);
    }
    TimeText.appendEra(day, out);
  }

  private long sinceOrigin() {
    return (given.epochDay - ORIGIN) * TimeText.DAY + given.micros;
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    given.readIso(stored, from, to);
    out.appendSigned(given.unlessInfinite(sinceOrigin(), Long.MAX_VALUE), 8);
  }
}
