package dev.plumline.value.time;

import static dev.plumline.value.time.DateTimeParser.require;

import dev.plumline.config.DatePattern;
import dev.plumline.value.BadValueException;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Reads dates and times by the patterns of {@code date-format}. The first that fits wins. */
final class DateTimePatterns {
  /** What a pattern read from the start of a text, and the rest of that text. */
  record Parsed(
      TemporalAccessor fields, @Nullable LocalDate date, @Nullable LocalTime time, String rest) {}

  private final List<DateTimeFormatter> patterns;
  private final boolean timeOfDay;

  /** With {@code timeOfDay}, a pattern needs no date. */
  DateTimePatterns(List<String> dateFormats, boolean timeOfDay) {
    this.patterns = dateFormats.stream().map(DateTimePatterns::compile).toList();
    this.timeOfDay = timeOfDay;
  }

  private static DateTimeFormatter compile(String pattern) {
    return new DatePattern(pattern)
        .appendTo(new DateTimeFormatterBuilder().parseCaseInsensitive().parseLenient())
        .parseDefaulting(ChronoField.ERA, 1)
        .toFormatter(Locale.US)
        .withResolverStyle(ResolverStyle.STRICT);
  }

  boolean isEmpty() {
    return patterns.isEmpty();
  }

  /** The first match of the whole text, or else the first of a date that a time follows. */
  @Nullable Parsed find(String text) {
    Parsed dateOnly = null;
    for (DateTimeFormatter pattern : patterns) {
      Parsed match = match(pattern, text);
      if (match == null) {
        continue;
      }
      if (match.rest().isEmpty()) {
        return match;
      }
      if (dateOnly == null && match.time() == null && match.rest().matches("[ ,t]+\\d\\d?:.*")) {
        dateOnly = match;
      }
    }
    return dateOnly;
  }

  private @Nullable Parsed match(DateTimeFormatter pattern, String text) {
    ParsePosition position = new ParsePosition(0);
    TemporalAccessor parsed;
    try {
      parsed = pattern.parse(text, position);
    } catch (DateTimeException e) {
      return null;
    }
    LocalDate date = parsed.query(TemporalQueries.localDate());
    LocalTime time = parsed.query(TemporalQueries.localTime());
    // Lenient widths let 3/2/2001 match dd/MM/yyyy, but 3/2/01 is not the year 1.
    boolean shortYear =
        date != null
            && date.getYear() < 1000
            && !text.contains(Integer.toString(10_000 + date.getYear()).substring(1));
    boolean lostTime = time == null && parsed.isSupported(ChronoField.HOUR_OF_AMPM);
    if (shortYear || lostTime || (date == null && (time == null || !timeOfDay))) {
      return null;
    }
    return new Parsed(
        parsed, date, time, text.substring(position.getIndex()).toLowerCase(Locale.ROOT));
  }

  /** Fills cleared fields. */
  static void set(Parsed match, DateTimeFields given) throws BadValueException {
    LocalDate date = match.date();
    if (date != null) {
      require(date.getYear() < 10_000_000);
      require(given.setDate(date.getYear(), date.getMonthValue(), date.getDayOfMonth(), false));
    }
    LocalTime time = match.time();
    if (time != null) {
      given.hasTime = true;
      given.micros = (long) Math.rint(time.toNanoOfDay() / 1000.0);
    }
    ZoneId zone = match.fields().query(TemporalQueries.zone());
    given.zone = zone == null ? null : new Zone(zone);
    if (match.fields().isSupported(ChronoField.OFFSET_SECONDS)) {
      given.offset = match.fields().get(ChronoField.OFFSET_SECONDS);
    }
  }
}
