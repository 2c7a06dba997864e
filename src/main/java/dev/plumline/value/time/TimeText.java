package dev.plumline.value.time;

import dev.plumline.value.Bytes;
import java.time.LocalDate;

/** Writes dates and times as PostgreSQL's ISO style does. */
public final class TimeText {
  public static final long SECOND = 1_000_000;
  public static final long DAY = 86_400 * SECOND;

  /** The epoch day of 0001-01-01. Earlier days are BC. */
  private static final long FIRST_DAY_AD = -719_162;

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
    LocalDate date = LocalDate.ofEpochDay(epochDay);
    int year = date.getYear() > 0 ? date.getYear() : 1 - date.getYear();
    if (year > 9999) {
      out.appendDecimal(year / 10_000);
    }
    out.appendPair(year / 100 % 100).appendPair(year % 100);
    out.append('-').appendPair(date.getMonthValue()).append('-').appendPair(date.getDayOfMonth());
  }

  /** The days from 1970-01-01 to a valid date, where year 0 is 1 BC. */
  static long epochDay(int year, int month, int day) {
    return LocalDate.of(year, month, day).toEpochDay();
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
