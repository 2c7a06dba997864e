package dev.plumline.value.time;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import java.time.Month;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the dates and times that are not plain ISO: PostgreSQL's other spellings, with {@link
 * DateTimePatterns} tried after those that start with the year.
 */
final class DateTimeParser {
  private static final int LONGEST = 128;
  private static final long JULIAN_EPOCH_DAY = -2_440_588;

  private static final Pattern ZERO = Pattern.compile("0000-00-00([ t]00:00(:00(\\.0*)?)?z?)?");
  private static final Pattern YEAR_FIRST = Pattern.compile("\\d{4,}[-/. ]\\d\\d?[-/. ]\\d.*");
  private static final Pattern PACKED_TIMESTAMP =
      Pattern.compile("^(\\d{8}|\\d{4}-\\d\\d-\\d\\d)[t ]?(\\d\\d)(\\d\\d)(\\d\\d)?(?![\\d:])");
  private static final Pattern PACKED_TIME =
      Pattern.compile("^t?(\\d\\d)(\\d\\d)(\\d\\d)?(?![\\d:/]|[-.]\\d+[-.])");
  private static final Pattern CLOCK =
      Pattern.compile(
          "(?:(?<![a-z])t|(?<![\\d+:-]))(\\d\\d?):(\\d\\d?)(?::(\\d\\d?))?(\\.\\d*)?(?![\\d:])\\s*(?:([ap])m\\b)?");
  private static final Pattern OFFSET =
      Pattern.compile(
          "(?:(?<=^|\\s)([a-z]{3,})?([+-])|(\\+)) ?(\\d\\d?)(?::?(\\d\\d)(?::(\\d\\d))?)?(?=\\s|$)");
  private static final Pattern WORD =
      Pattern.compile("[a-z]{2,}(?:/[a-z][\\w+-]*)+|[a-z]{3}\\d[a-z]{3}|[a-z]+");
  private static final Pattern NUMBER = Pattern.compile("\\d+");
  private static final Pattern NOISE =
      Pattern.compile(
          "at|on|ad|(sun|mon|fri)(day)?|tue(s|sday)?|wed(s|nesday)?|thu(r|rs|rsday)?|sat(urday)?");

  private final DateTimePatterns patterns;
  private final boolean timeOfDay;

  /** With {@code timeOfDay}, a bare {@code 123456} is a time. */
  DateTimeParser(List<String> dateFormats, boolean timeOfDay) {
    this.patterns = new DateTimePatterns(dateFormats, timeOfDay);
    this.timeOfDay = timeOfDay;
  }

  void read(byte[] bytes, int from, int to, DateTimeFields given) throws BadValueException {
    int start = Ascii.start(bytes, from, to);
    int end = Ascii.end(bytes, start, to);
    requireReadable(end - start <= LONGEST);
    String written = Ascii.string(bytes, start, end);
    String text = written.toLowerCase(Locale.ROOT);
    given.clear();
    if (ZERO.matcher(text).matches()) {
      given.meaning = DateTimeFields.Meaning.ZERO;
    } else if (YEAR_FIRST.matcher(text).matches()) {
      try {
        readFreeForm(text, given);
      } catch (BadValueException e) {
        if (!readPatterns(written, given)) {
          throw e;
        }
      }
    } else if (!readPatterns(written, given)) {
      switch (text) {
        case "infinity", "+infinity" -> given.meaning = DateTimeFields.Meaning.INFINITY;
        case "-infinity" -> given.meaning = DateTimeFields.Meaning.MINUS_INFINITY;
        case "epoch" -> {
          given.meaning = DateTimeFields.Meaning.EPOCH;
          given.hasDate = true;
        }
        case "allballs" -> readFreeForm("00:00 z", given);
        default -> readFreeForm(text, given);
      }
    }
  }

  private boolean readPatterns(String text, DateTimeFields given) throws BadValueException {
    DateTimePatterns.Parsed match = patterns.find(text);
    given.clear();
    if (match == null) {
      return false;
    }
    if (match.rest().isEmpty()) {
      DateTimePatterns.set(match, given);
    } else {
      readFreeForm(match.date() + match.rest(), given);
    }
    return true;
  }

  /** Takes out the time, the offset and the words; the numbers that are left are the date. */
  private void readFreeForm(String text, DateTimeFields given) throws BadValueException {
    String rest = unpack(text);
    Matcher clock = CLOCK.matcher(rest);
    if (clock.find()) {
      readClock(clock, given);
      rest = clock.replaceFirst(" ");
    }
    Matcher offset = OFFSET.matcher(rest);
    if (offset.find() && (offset.group(1) == null || month(offset.group(1)) == 0)) {
      // After a name, as in UTC+3, PostgreSQL follows POSIX: plus is west.
      boolean posix = offset.group(1) != null;
      require(!posix || offset.group(5) == null || offset.group().contains(":"));
      int sign = "-".equals(offset.group(2)) == posix ? 1 : -1;
      require(given.setOffset(sign, number(offset, 4), number(offset, 5), number(offset, 6)));
      rest = offset.replaceFirst(" ");
    }
    if (rest.strip().matches("j\\d{1,9}")) {
      given.hasDate = true;
      given.epochDay = JULIAN_EPOCH_DAY + Long.parseLong(rest.strip().substring(1));
      return;
    }
    int month = 0;
    boolean beforeChrist = false;
    Matcher words = WORD.matcher(rest);
    while (words.find()) {
      String word = words.group();
      if (month == 0 && month(word) > 0) {
        month = month(word);
      } else if (word.equals("bc")) {
        beforeChrist = true;
      } else if (!NOISE.matcher(word).matches()) {
        readZone(word, given);
      }
    }
    rest = words.replaceAll(" ");
    if (month > 0 || !rest.isBlank()) {
      requireReadable(
          rest.matches("[\\d\\s,./-]*")
              && !text.startsWith("-")
              && !rest.matches("(?s).*\\d{9}.*"));
      readDate(
          NUMBER.matcher(rest).results().map(n -> n.group()).toList(), month, beforeChrist, given);
    }
  }

  /** Puts colons into a time that is written without them. */
  private String unpack(String text) {
    String unpacked =
        PACKED_TIMESTAMP
            .matcher(text)
            .replaceFirst(m -> m.group(4) == null ? "$1 $2:$3:00" : "$1 $2:$3:$4");
    return !timeOfDay
        ? unpacked
        : PACKED_TIME
            .matcher(unpacked)
            .replaceFirst(m -> m.group(3) == null ? "$1:$2:00" : "$1:$2:$3");
  }

  private static void readClock(Matcher clock, DateTimeFields given) throws BadValueException {
    String fraction = clock.group(4);
    long micros = fraction == null ? 0 : (long) Math.rint(Double.parseDouble("0" + fraction) * 1e6);
    boolean noHour = fraction != null && clock.group(3) == null;
    int hour = noHour ? 0 : number(clock, 1);
    if (clock.group(5) != null) {
      require(hour <= 12);
      hour = hour % 12 + (clock.group(5).equals("p") ? 12 : 0);
    }
    require(
        given.setTime(hour, number(clock, noHour ? 1 : 2), number(clock, noHour ? 2 : 3), micros));
  }

  private static void readZone(String word, DateTimeFields given) throws BadValueException {
    if (Set.of("now", "today", "tomorrow", "yesterday").contains(word)) {
      throw new BadValueException("depends on when it is read; write the date or time out");
    }
    Zone zone = Zone.named(word);
    requireReadable(zone != null && !given.hasZone());
    given.zone = zone;
  }

  private void readDate(List<String> parts, int month, boolean beforeChrist, DateTimeFields given)
      throws BadValueException {
    int[] n = parts.stream().mapToInt(Integer::parseInt).toArray();
    boolean yearFirst = n.length > 0 && parts.get(0).length() > 2;
    boolean yearLast = n.length > 0 && parts.get(n.length - 1).length() > 2;
    if (month > 0 && n.length == 2) {
      if (yearFirst || yearLast || beforeChrist) {
        require(given.setDate(n[yearFirst ? 0 : 1], month, n[yearFirst ? 1 : 0], beforeChrist));
      } else if (n[1] > 31 || n[1] == 0) {
        require(given.setDate(n[1] + (n[1] < 70 ? 2000 : 1900), month, n[0], false));
      } else {
        throw ambiguous();
      }
    } else if (month > 0) {
      throw unreadable();
    } else if (n.length == 1 && parts.get(0).length() == 8) {
      requireReadable(given.setDate(n[0] / 10_000, n[0] / 100 % 100, n[0] % 100, beforeChrist));
    } else if (n.length == 2 && parts.get(0).length() == 4 && parts.get(1).length() == 3) {
      require(given.setDate(n[0], 12, 31, beforeChrist));
      long last = given.epochDay;
      require(given.setDate(n[0], 1, 1, beforeChrist) && n[1] > 0);
      given.epochDay += n[1] - 1;
      require(given.epochDay <= last);
    } else if (n.length == 3 && yearFirst) {
      require(given.setDate(n[0], n[1], n[2], beforeChrist));
    } else if (n.length != 3 || !patterns.isEmpty()) {
      throw unreadable();
    } else if (yearLast && (n[0] > 12 || n[1] > 12 || n[0] == n[1])) {
      require(given.setDate(n[2], Math.min(n[0], n[1]), Math.max(n[0], n[1]), beforeChrist));
    } else {
      throw ambiguous();
    }
  }

  /** From 1, or 0 if the word names no month. */
  private static int month(String word) {
    for (Month month : Month.values()) {
      String name = month.name().toLowerCase(Locale.ROOT);
      if (name.equals(word)
          || (name.startsWith(word) && (word.length() == 3 || word.equals("sept")))) {
        return month.getValue();
      }
    }
    return 0;
  }

  private static int number(Matcher matcher, int group) {
    return matcher.group(group) == null ? 0 : Integer.parseInt(matcher.group(group));
  }

  static void require(boolean exists) throws BadValueException {
    if (!exists) {
      throw new BadValueException("is a date or time that does not exist");
    }
  }

  private static BadValueException ambiguous() {
    return new BadValueException("can be read two ways; set source.date-format");
  }

  static void requireReadable(boolean readable) throws BadValueException {
    if (!readable) {
      throw unreadable();
    }
  }

  private static BadValueException unreadable() {
    return new BadValueException(
        "is not a date or time in a known spelling; add its pattern to source.date-format");
  }
}
