package dev.plumline.config;

import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A pattern of {@code date-format}, in the letters of Java's {@code DateTimeFormatter}. */
public record DatePattern(String text) {
  private static final String QUOTED = "'[^']*'";
  private static final Pattern SHORT_YEAR = Pattern.compile(QUOTED + "|(?<![yu])(yy|uu)(?![yu])");

  /** As in PostgreSQL, a two-digit year is this one or one of the next 99. */
  private static final int FIRST_SHORT_YEAR = 1970;

  /** Appends the pattern. Throws {@link IllegalArgumentException} if it is malformed. */
  public DateTimeFormatterBuilder appendTo(DateTimeFormatterBuilder builder) {
    int done = 0;
    for (Matcher found = SHORT_YEAR.matcher(text); found.find(); ) {
      if (found.group(1) != null) {
        ChronoField year = found.group(1).equals("yy") ? ChronoField.YEAR_OF_ERA : ChronoField.YEAR;
        builder
            .appendPattern(text.substring(done, found.start()))
            .appendValueReduced(year, 2, 2, FIRST_SHORT_YEAR);
        done = found.end();
      }
    }
    return builder.appendPattern(text.substring(done));
  }

  /** What to write instead, if the pattern cannot read a date or time as its author means it. */
  public List<String> fixes() {
    boolean month = has("[ML]");
    boolean hour = has("[HhKk]");
    boolean minuteForMonth = !month && has("m") && has(hour ? "d|m[^m]+m" : "[dDyY]");
    List<String> fixes = new ArrayList<>();
    if (has("Y") && !has("w")) {
      fixes.add("yyyy for the year (Y goes with week numbers)");
    }
    if (has("D") && !has("d") && (month || minuteForMonth)) {
      fixes.add("dd for the day (D is the day of the year)");
    }
    if (minuteForMonth) {
      fixes.add("MM for the month (m is the minute)");
    }
    if (hour && !has("m") && has("s|[HhKk][:.]?M")) {
      fixes.add("mm for the minute (M is the month)");
    }
    if (has("S") && !has("s")) {
      fixes.add("ss for the second (S is its fraction)");
    }
    if (has("[hK]") && !has("[aB]")) {
      fixes.add("HH for the hour (h needs the letter a, for AM or PM)");
    }
    boolean date = has("g") || (has("[yuY]") && has(month ? "[dDwWF]" : "[Dw]"));
    if (fixes.isEmpty() && !date && !hour && !has("[AN]")) {
      fixes.add("a year, a month and a day, or an hour, as in dd/MM/yyyy or HH:mm");
    }
    return fixes;
  }

  private boolean has(String letters) {
    return Pattern.compile(letters).matcher(text.replaceAll(QUOTED, " ")).find();
  }
}
