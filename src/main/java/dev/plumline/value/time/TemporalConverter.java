package dev.plumline.value.time;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import dev.plumline.value.ParseOptions;
import dev.plumline.value.number.Decimal;

/** What dates, times and timestamps share: their spellings, and epoch numbers in JSON. */
abstract class TemporalConverter extends Converter {
  /** The epoch day of 4714-11-24 BC, where the database's calendar starts. */
  private static final long FIRST_DAY = -2_440_588;

  private static final long START_OF_1980 = TimeText.epochDay(1980, 1, 1) * TimeText.DAY;
  private static final long END_OF_2200 = TimeText.epochDay(2201, 1, 1) * TimeText.DAY;

  final DateTimeFields given = new DateTimeFields();
  final Zone sourceZone;
  private final DateTimeParser parser;
  private final Decimal number = new Decimal();

  TemporalConverter(String family, ParseOptions options, boolean timeOfDay) {
    super(family);
    sourceZone = new Zone(options.zone());
    parser = new DateTimeParser(options.dateFormats(), timeOfDay);
  }

  /** Appends the stored form of {@link #given}, which is finite. */
  abstract void store(Bytes out) throws BadValueException;

  void storeInfinite(String infinity, Bytes out) throws BadValueException {
    out.append(infinity);
  }

  @Override
  public final boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    if (!given.readIso(text, from, to)) {
      parser.read(text, from, to, given);
    }
    switch (given.meaning) {
      case FINITE, EPOCH -> store(out);
      case INFINITY -> storeInfinite("infinity", out);
      case MINUS_INFINITY -> storeInfinite("-infinity", out);
      case ZERO -> {
        return false;
      }
    }
    return true;
  }

  @Override
  public final boolean fromJson(JsonKind kind, byte[] text, int from, int to, Bytes out)
      throws BadValueException {
    if (kind != JsonKind.NUMBER || !number.read(text, from, to, '.')) {
      return super.fromJson(kind, text, from, to, out);
    }
    // The three units' ranges do not overlap, so the number of digits tells which is meant.
    int places = number.isBelow(11) ? 6 : number.isBelow(14) ? 3 : 0;
    number.round(places);
    long micros = number.isBelow(17) ? number.toLong(places) : 0;
    if (micros < START_OF_1980 || micros >= END_OF_2200) {
      throw new BadValueException(
          "is not seconds, milliseconds or microseconds since 1970 for a year from 1980 to 2200; write it as a string");
    }
    given.clear();
    given.hasDate = true;
    given.hasTime = true;
    given.micros = micros;
    given.offset = sourceZone.offsetOfInstant(micros / TimeText.SECOND);
    given.addSeconds(given.offset);
    store(out);
    return true;
  }

  static void requireInRange(long epochDay, long lastDay, String type) throws BadValueException {
    if (epochDay < FIRST_DAY || epochDay > lastDay) {
      throw new BadValueException("is out of range for " + type);
    }
  }

  /** The microseconds in the last digit that a column of this type keeps. */
  static long step(ColumnType type) {
    return type.modifier() < 0 ? 1 : Math.round(Math.pow(10, 6 - type.modifier()));
  }

  /** Rounds to a multiple of the step, halves away from zero. */
  static long round(long micros, long step) {
    return step == 1 ? micros : (micros + Long.signum(micros) * (step / 2)) / step * step;
  }
}
