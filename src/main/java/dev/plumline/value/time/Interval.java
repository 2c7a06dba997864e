package dev.plumline.value.time;

import dev.plumline.value.BadValueException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** An interval being read: months, days and microseconds, which the database keeps apart. */
final class Interval {
  /** A unit, with the words for it. Its size is in months, days or microseconds. */
  enum Unit {
    MILLENNIUM(12_000, "mil|mils|millenni.*"),
    CENTURY(1200, "c|cent|century|centuries"),
    DECADE(120, "decs?|decades?"),
    YEAR(12, "y|yrs?|years?"),
    MONTH(1, "mons?|months?"),
    WEEK(7, "w|weeks?"),
    DAY(1, "d|days?"),
    HOUR(3_600_000_000L, "h|hrs?|hours?"),
    MINUTE(60_000_000, "m|mins?|minutes?"),
    SECOND(1_000_000, "s|secs?|seconds?"),
    MILLISECOND(1000, "ms|msecs?|mseconds?|millisecon.*"),
    MICROSECOND(1, "us|usecs?|useconds?|microsecon.*");

    final long size;
    private final Pattern words;

    Unit(long size, String words) {
      this.size = size;
      this.words = Pattern.compile(words);
    }
  }

  private static final String NUMBER = "[+-]?(?:\\d+\\.?\\d*|\\.\\d+)";
  private static final Pattern ISO =
      Pattern.compile(
          "p(?=.)(?:(#)y)?(?:(#)m)?(?:(#)w)?(?:(#)d)?(?:t(?:(#)h)?(?:(#)m)?(?:(#)s)?)?"
              .replace("#", NUMBER));
  private static final Pattern ISO_ALTERNATIVE =
      Pattern.compile(
          "p(\\d{4})-?(\\d\\d)-?()(\\d\\d)(?:t(\\d\\d):?(\\d\\d):?(\\d\\d(?:\\.\\d+)?))?");
  private static final List<Unit> ISO_UNITS =
      List.of(Unit.YEAR, Unit.MONTH, Unit.WEEK, Unit.DAY, Unit.HOUR, Unit.MINUTE, Unit.SECOND);
  private static final Pattern PART =
      Pattern.compile(
          "[\\s,@]*(?:(?<sign>[+-]?)(?:(?<first>\\d+):(?<second>\\d\\d?)(?::(?<third>\\d\\d?))?(?<fraction>\\.\\d+)?"
              + "|(?<years>\\d+)-(?<months>\\d\\d?))|(?<count>"
              + NUMBER
              + ")\\s*(?<unit>[a-z]*))(?=[\\s,]|$|(?<=[a-z]))");

  long months;
  long days;
  long micros;
  private final Set<Unit> given = EnumSet.noneOf(Unit.class);

  /**
   * Reads lower-case text in PostgreSQL's, SQL's or ISO 8601's style.
   *
   * @param last the unit of a final number that has none
   * @param minutesFirst whether {@code 1:30} is minutes and seconds
   * @throws ArithmeticException if a part is too large
   */
  Interval(String text, Unit last, boolean minutesFirst) throws BadValueException {
    Matcher iso = ISO.matcher(text);
    if (iso.matches() || iso.usePattern(ISO_ALTERNATIVE).matches()) {
      for (int i = 0; i < ISO_UNITS.size(); i++) {
        if (iso.group(i + 1) != null && !iso.group(i + 1).isEmpty()) {
          add(iso.group(i + 1), ISO_UNITS.get(i));
        }
      }
    } else if (text.endsWith(" ago")) {
      readParts(text.substring(0, text.length() - 4).strip(), last, minutesFirst);
      months = -months;
      days = -days;
      micros = Math.negateExact(micros);
    } else {
      readParts(text, last, minutesFirst);
    }
    require(!given.isEmpty());
  }

  private void readParts(String text, Unit last, boolean minutesFirst) throws BadValueException {
    Matcher part = PART.matcher(text);
    for (int at = 0; at < text.length(); at = part.end()) {
      require(part.region(at, text.length()).lookingAt());
      if (part.group("first") != null) {
        readClock(part, minutesFirst);
      } else if (part.group("years") != null) {
        require(Integer.parseInt(part.group("months")) < 12);
        add(part.group("sign") + part.group("years"), Unit.YEAR);
        add(part.group("sign") + part.group("months"), Unit.MONTH);
      } else if (!part.group("unit").isEmpty()) {
        add(part.group("count"), unit(part.group("unit")));
      } else {
        // A bare number before a time of day counts days.
        String rest = text.substring(part.end());
        require(rest.isEmpty() || rest.matches("\\s+[+-]?\\d+(:.*|\\s*h.*)") || last == Unit.HOUR);
        add(part.group("count"), rest.isEmpty() ? last : Unit.DAY);
      }
    }
  }

  private void readClock(Matcher part, boolean minutesFirst) throws BadValueException {
    String sign = part.group("sign");
    String fraction = Objects.toString(part.group("fraction"), "");
    boolean noHours = part.group("third") == null && (minutesFirst || !fraction.isEmpty());
    String minutes = part.group(noHours ? "first" : "second");
    String seconds = Objects.toString(part.group(noHours ? "second" : "third"), "0");
    require(
        minutes.length() <= 2 && Integer.parseInt(minutes) < 60 && Integer.parseInt(seconds) <= 60);
    add(sign + (noHours ? "0" : part.group("first")), Unit.HOUR);
    add(sign + minutes, Unit.MINUTE);
    add(sign + seconds + fraction, Unit.SECOND);
  }

  private static Unit unit(String word) throws BadValueException {
    return Stream.of(Unit.values())
        .filter(unit -> unit.words.matcher(word).matches())
        .findFirst()
        .orElseThrow(Interval::unreadable);
  }

  /** A fraction of a year is rounded to months. Other fractions pass down to smaller units. */
  private void add(String count, Unit unit) throws BadValueException {
    require(given.add(unit));
    BigDecimal rest = new BigDecimal(count).multiply(BigDecimal.valueOf(unit.size));
    if (unit.compareTo(Unit.MONTH) < 0) {
      rest = rest.setScale(0, RoundingMode.HALF_EVEN);
    }
    if (unit.compareTo(Unit.MONTH) <= 0) {
      months += rest.toBigInteger().intValueExact();
      rest = rest.remainder(BigDecimal.ONE).multiply(BigDecimal.valueOf(30));
    }
    if (unit.compareTo(Unit.DAY) <= 0) {
      days += rest.toBigInteger().intValueExact();
      rest = rest.remainder(BigDecimal.ONE).multiply(BigDecimal.valueOf(TimeText.DAY));
    }
    micros = Math.addExact(micros, rest.setScale(0, RoundingMode.HALF_DOWN).longValueExact());
  }

  private static void require(boolean holds) throws BadValueException {
    if (!holds) {
      throw unreadable();
    }
  }

  static BadValueException unreadable() {
    return new BadValueException("is not an interval, such as 3 days 04:05:06 or P3DT4H5M6S");
  }
}
