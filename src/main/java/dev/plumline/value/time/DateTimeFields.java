package dev.plumline.value.time;

import dev.plumline.value.Ascii;
import java.time.Month;
import java.time.Year;
import org.jspecify.annotations.Nullable;

/** A reusable date and time as the source wrote it. Any of date, time and zone may be missing. */
final class DateTimeFields {
  static final int NO_OFFSET = Integer.MIN_VALUE;
  static final int MAX_OFFSET = 16 * 3600 - 1;

  /** What the text stands for. */
  enum Meaning {
    FINITE,
    /** The start of 1970, in UTC where the column has a zone. */
    EPOCH,
    INFINITY,
    MINUS_INFINITY,
    /** MySQL's all-zero date. */
    ZERO
  }

  Meaning meaning = Meaning.FINITE;
  boolean hasDate;
  boolean hasTime;
  long epochDay;

  /** Into the day; a whole day for 24:00. */
  long micros;

  /** Seconds east of Greenwich. */
  int offset;

  /** A zone given by name, in place of an offset. */
  @Nullable Zone zone;

  private int at;

  void clear() {
    meaning = Meaning.FINITE;
    hasDate = false;
    hasTime = false;
    epochDay = 0;
    micros = 0;
    offset = NO_OFFSET;
    zone = null;
  }

  /** False if the calendar has no such day. */
  boolean setDate(int year, int month, int day, boolean beforeChrist) {
    int proleptic = beforeChrist ? 1 - year : year;
    hasDate =
        year > 0
            && month >= 1
            && month <= 12
            && day >= 1
            && (day <= 28 || day <= Month.of(month).length(Year.isLeap(proleptic)));
    epochDay = hasDate ? TimeText.epochDay(proleptic, month, day) : 0;
    return hasDate;
  }

  /** False if a day has no such time. A leap second and 24:00 are taken. */
  boolean setTime(int hour, int minute, int second, long fraction) {
    micros = ((hour * 60L + minute) * 60 + second) * TimeText.SECOND + fraction;
    hasTime =
        (hour | minute | second) >= 0 && minute < 60 && second <= 60 && micros <= TimeText.DAY;
    return hasTime;
  }

  boolean setOffset(int sign, int hours, int minutes, int seconds) {
    offset = sign * ((hours * 60 + minutes) * 60 + seconds);
    return (hours | minutes | seconds) >= 0
        && minutes < 60
        && seconds < 60
        && Math.abs(offset) <= MAX_OFFSET;
  }

  /** A count for sorting, or the end of its range for an infinity. */
  long unlessInfinite(long count, long max) {
    return meaning == Meaning.INFINITY ? max : meaning == Meaning.MINUS_INFINITY ? -max - 1 : count;
  }

  boolean hasZone() {
    return offset != NO_OFFSET || zone != null;
  }

  /** The offset that the text gives, or else that of a zone at this date and time. */
  int offsetOr(Zone fallback) {
    if (offset != NO_OFFSET) {
      return offset;
    }
    return (zone != null ? zone : fallback).offsetOfWallClock(epochSecond());
  }

  /** Of the wall clock, read as UTC. */
  long epochSecond() {
    return epochDay * 86_400 + micros / TimeText.SECOND;
  }

  /** Moves the wall clock. */
  void addSeconds(long seconds) {
    long moved = micros + seconds * TimeText.SECOND;
    epochDay += Math.floorDiv(moved, TimeText.DAY);
    micros = Math.floorMod(moved, TimeText.DAY);
  }

  /**
   * Reads the ISO spellings, among them every stored form, without allocating. False for any other
   * text, and for a date or time that does not exist.
   */
  boolean readIso(byte[] text, int from, int to) {
    clear();
    at = from;
    if (to - from < 8) {
      return false;
    }
    if (text[from + 2] == ':') {
      return readClock(text, to) && at == to;
    }
    if (text[to - 1] == 'y') {
      boolean minus = text[from] == '-';
      meaning = minus ? Meaning.MINUS_INFINITY : Meaning.INFINITY;
      return Ascii.abbreviates(text, minus ? from + 1 : from, to, "infinity");
    }
    boolean beforeChrist = text[to - 1] == 'C' && text[to - 2] == 'B' && text[to - 3] == ' ';
    int end = beforeChrist ? to - 3 : to;
    int year = 0;
    while (at < end && at < from + 7 && Ascii.isDigit(text[at])) {
      year = year * 10 + text[at++] - '0';
    }
    if (at < from + 4
        || !setDate(year, pairAfter('-', text, end), pairAfter('-', text, end), beforeChrist)) {
      return false;
    }
    return at == end
        || ((skip(' ', text, end) || skip('T', text, end)) && readClock(text, end) && at == end);
  }

  private boolean readClock(byte[] text, int end) {
    int hour = pair(text, end);
    int minute = pairAfter(':', text, end);
    int second = pairAfter(':', text, end);
    int fraction = 0;
    if (skip('.', text, end)) {
      for (int worth = 100_000; at < end && Ascii.isDigit(text[at]); worth /= 10) {
        if (worth == 0 && text[at] != '0') {
          return false;
        }
        fraction += worth * (text[at++] - '0');
      }
    }
    return setTime(hour, minute, second, fraction) && (at == end || readOffset(text, end));
  }

  private boolean readOffset(byte[] text, int end) {
    if (skip('Z', text, end)) {
      return setOffset(1, 0, 0, 0);
    }
    int sign = text[at] == '-' ? -1 : 1;
    return (skip('+', text, end) || skip('-', text, end))
        && setOffset(
            sign,
            pair(text, end),
            at < end ? pairAfter(':', text, end) : 0,
            at < end ? pairAfter(':', text, end) : 0);
  }

  private boolean skip(char expected, byte[] text, int end) {
    boolean found = at < end && text[at] == expected;
    if (found) {
      at++;
    }
    return found;
  }

  private int pairAfter(char separator, byte[] text, int end) {
    return skip(separator, text, end) ? pair(text, end) : -1;
  }

  /** The next two digits, or -1. */
  private int pair(byte[] text, int end) {
    if (at + 2 > end || !Ascii.isDigit(text[at]) || !Ascii.isDigit(text[at + 1])) {
      return -1;
    }
    at += 2;
    return (text[at - 2] - '0') * 10 + text[at - 1] - '0';
  }
}
