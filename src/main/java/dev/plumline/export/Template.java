package dev.plumline.export;

import dev.plumline.config.SetupException;
import dev.plumline.schema.Feed;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@code export.prefix}: text, {@code {column}} and {@code {column:time pattern}}, where the
 * column may be {@code $source-time}.
 */
record Template(Feed feed, String text) {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{([^{}:]+)(?::([^{}]+))?}");
  private static final Pattern FORBIDDEN = Pattern.compile("[\\\\%\\p{Cntrl}]");
  private static final Set<String> TIME_TYPES = Set.of("date", "timestamp", "timestamptz");
  private static final int LONGEST_PATTERN = 1000;

  /** Whether two values stand in one directory name, where different pairs can read the same. */
  static boolean joinsValues(String text) {
    return Pattern.compile("\\\\[^/]*\\\\").matcher(skeleton(text)).find();
  }

  /** The template with a backslash, which it cannot hold otherwise, for each value. */
  private static String skeleton(String text) {
    return PLACEHOLDER.matcher(text).replaceAll("\\\\");
  }

  Prefix parse(ZoneId zone, ExportStore store) {
    String template = text.replaceFirst("/$", "");
    checkText(template, store);
    List<Prefix.Part> parts = new ArrayList<>();
    SourceTime sourceTime = new SourceTime();
    Matcher placeholder = PLACEHOLDER.matcher(template);
    int at = 0;
    for (; placeholder.find(); at = placeholder.end()) {
      parts.add(Prefix.text(template.substring(at, placeholder.start())));
      parts.add(value(placeholder.group(1), placeholder.group(2), zone, sourceTime));
    }
    parts.add(Prefix.text(template.substring(at)));
    return new Prefix(parts, store.longestPrefix(), sourceTime);
  }

  private void checkText(String template, ExportStore store) {
    String literal = PLACEHOLDER.matcher(template).replaceAll("x");
    if (literal.contains("{") || literal.contains("}")) {
      throw refusal("has a brace out of place; write {column} or {column:yyyy-MM-dd}");
    }
    if (FORBIDDEN.matcher(literal).find()) {
      throw refusal("has a backslash, a % or a control character; take it out");
    }
    for (String name : literal.isEmpty() ? new String[0] : literal.split("/", -1)) {
      if (name.isEmpty()) {
        throw refusal("has a directory with no name; take out the leading or doubled /");
      }
      if (name.startsWith(".") || name.startsWith("_")) {
        throw refusal("has a directory that starts with . or _, which readers skip; rename it");
      }
    }
    if (Prefix.excess(new Bytes().append(literal), store.longestPrefix()) != null) {
      throw refusal("is too long for the store; shorten it, or export.path");
    }
  }

  private Prefix.Part value(
      String name, @Nullable String pattern, ZoneId zone, SourceTime sourceTime) {
    if (name.startsWith("$") && feed.target().place(name) < 0) {
      if (!name.equals(SourceTime.NAME)) {
        throw refusal("names %s, but takes only columns and %s".formatted(name, SourceTime.NAME));
      }
      return sourceTime.shownBy(
          pattern == null
              ? TimePart.whole(SourceTime.PLACE, zone)
              : formatted(name, SourceTime.PLACE, pattern, zone));
    }
    if (ExportLayout.mayLack(feed, name)) {
      return Prefix.MISSING;
    }
    int place = ExportLayout.place(feed, name, "export.prefix");
    ColumnType type = feed.target().columns().get(place).type();
    boolean time = type.builtIn() && TIME_TYPES.contains(type.name());
    boolean zoned = time && type.name().equals("timestamptz");
    if (pattern == null) {
      return zoned ? TimePart.whole(place, zone) : Prefix.value(place);
    }
    if (!time) {
      throw refusal(
          "gives a time pattern to %s, which is %s; only a date or a timestamp takes one"
              .formatted(name, type.declared()));
    }
    return formatted(name, place, pattern, zoned ? zone : null);
  }

  private Prefix.Part formatted(String name, int place, String pattern, @Nullable ZoneId zone) {
    if (pattern.length() > LONGEST_PATTERN) {
      throw refusal("has a time pattern of over " + LONGEST_PATTERN + " characters; shorten it");
    }
    String letters = pattern.replaceAll("'[^']*'", "");
    if ((letters.contains("Y") && !letters.contains("w"))
        || (letters.contains("D") && letters.contains("M"))) {
      throw refusal("uses Y, the year of the week, or D, the day of the year; write yyyy-MM-dd");
    }
    try {
      return TimePart.formatted(place, pattern, zone);
    } catch (IllegalArgumentException | DateTimeException | ClassCastException e) {
      // The last is Java's answer to a padded number that another follows, as in ppHmm.
      throw refusal(
          "has a time pattern that does not fit %s (%s); write one like yyyy-MM-dd"
              .formatted(name, e.getMessage()));
    }
  }

  private SetupException refusal(String fault) {
    return new SetupException("export.prefix \"%s\" of %s %s".formatted(text, feed.id(), fault));
  }
}
