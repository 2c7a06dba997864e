package dev.plumline.value.time;

import dev.plumline.value.Bytes;

/** Writes dates and times as PostgreSQL's ISO style does, without allocating. */
public final class TimeText {
  public static final long SECOND = 1_000_000;
  public static final long DAY = 86_400 * SECOND;

  /** The epoch day of 0001-01-01. Earlier days are BC. */
  private static final long FIRST_DAY_AD = -719_162;

  // The calendar repeats every 400 years. Years are counted from March, to put leap days last.
  private static final int CYCLE_DAYS = 146_097;
  private static final int DAYS_FROM_MARCH_OF_YEAR_0 = 719_468;

  private TimeText() {}

  public static void appendDate(long epochDay, Bytes out) {
    appendDay(epochDay, out);
    appendEra(epochDay, out);
  }

  /** Appends a day and the microseconds into it. */
  public static void appendTimestamp(long epochDay, long micros, Bytes out) {
    appendDay(epochDay, out);
    appendClock(micros, out.append(' '));
    appendEra(epochDay, out);
  }

  /** Appends microseconds as hours, minutes and seconds. They may be negative, or exceed a day. */
  public static void appendClock(long micros, Bytes out) {
    if (micros < 0) {
      out.append('-');
    }
    long seconds = Math.abs(micros / SECOND);
    if (seconds >= 100 * 3600) {
      out.appendDecimal(seconds / (100 * 3600));
    }
    int rest = (int) (seconds % (100 * 3600));
    out.appendPair(rest / 3600);
    out.append(':').appendPair(rest / 60 % 60);
    out.append(':').appendPair(rest % 60);
    int fraction = (int) Math.abs(micros % SECOND);
    if (fraction > 0) {
      out.append('.');
      for (; fraction > 0; fraction = fraction % 100_000 * 10) {
        out.append('0' + fraction / 100_000);
      }
    }
  }

  public static void appendDay(long epochDay, Bytes out) {
    long days = epochDay + DAYS_FROM_MARCH_OF_YEAR_0;
    int inCycle = Math.floorMod(days, CYCLE_DAYS);
    int years = (inCycle - inCycle / 1460 + inCycle / 36_524 - inCycle / 146_096) / 365;
    int inYear = inCycle - daysBefore(years);
    int months = (5 * inYear + 2) / 153;
    long year = Math.floorDiv(days, CYCLE_DAYS) * 400 + years + months / 10;
    long shown = year > 0 ? year : 1 - year;
    if (shown > 9999) {
      out.appendDecimal(shown / 10_000);
    }
    out.appendPair((int) (shown / 100 % 100));
    out.appendPair((int) (shown % 100));
    out.append('-').appendPair((months + 2) % 12 + 1);
    out.append('-').appendPair(inYear - (153 * months + 2) / 5 + 1);
  }

  /** The days from 1970-01-01 to a valid date, where year 0 is 1 BC. */
  static long epochDay(int year, int month, int day) {
    int fromMarch = month > 2 ? year : year - 1;
    return (long) Math.floorDiv(fromMarch, 400) * CYCLE_DAYS
        + daysBefore(Math.floorMod(fromMarch, 400))
        + (153 * ((month + 9) % 12) + 2) / 5
        + (day - 1)
        - DAYS_FROM_MARCH_OF_YEAR_0;
  }

  private static int daysBefore(int yearOfCycle) {
    return 365 * yearOfCycle + yearOfCycle / 4 - yearOfCycle / 100;
  }

  public static void appendEra(long epochDay, Bytes out) {
    if (epochDay < FIRST_DAY_AD) {
      out.append(" BC");
    }
  }

  /** Appends seconds east of Greenwich. */
  public static void appendOffset(int offset, Bytes out) {
    int seconds = Math.abs(offset);
    out.append(offset < 0 ? '-' : '+').appendPair(seconds / 3600);
    if (seconds % 3600 != 0) {
      out.append(':').appendPair(seconds / 60 % 60);
    }
    if (seconds % 60 != 0) {
      out.append(':').appendPair(seconds % 60);
    }
  }
}
