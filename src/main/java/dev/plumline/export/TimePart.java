package dev.plumline.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Cells;
import dev.plumline.value.Bytes;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.TemporalAccessor;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A date or timestamp in a prefix. A slash in its pattern makes a directory. */
final class TimePart implements Prefix.Part {
  /** The stored forms of finite dates and timestamps. Those with a zone are in UTC. */
  private static final Pattern STORED =
      Pattern.compile(
          "(\\d+)-(\\d+)-(\\d+)(?: (\\d+):(\\d+):(\\d+)(?:\\.(\\d+))?(?:\\+[0:]+)?)?( BC)?");

  private static final DateTimeFormatter WHOLE =
      new DateTimeFormatterBuilder()
          .appendPattern("uuuu-MM-dd ")
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .appendOffset("+HH:mm:ss", "+00")
          .toFormatter(Locale.ROOT);

  private static final int MOST_REMEMBERED = 1 << 14;

  private final int place;
  private final Prefix.Part plain;
  private final DateTimeFormatter format;
  private final boolean showsFraction;
  private final @Nullable ZoneId zone;
  private final Map<Slice, byte[]> remembered = new HashMap<>();
  private final Slice probe = new Slice();
  private final Bytes key = new Bytes();

  private TimePart(
      int place, DateTimeFormatter format, boolean showsFraction, @Nullable ZoneId zone) {
    this.place = place;
    this.plain = Prefix.value(place);
    this.format = format;
    this.showsFraction = showsFraction;
    this.zone = zone;
  }

  /** A timestamptz without a pattern, with its offset so that a repeated hour stays apart. */
  static TimePart whole(int place, ZoneId zone) {
    return new TimePart(place, WHOLE, true, zone);
  }

  /** A time in a pattern, which is tried at once. The zone is null for a type that has none. */
  static TimePart formatted(int place, String pattern, @Nullable ZoneId zone) {
    DateTimeFormatter format = DateTimeFormatter.ofPattern(pattern, Locale.ENGLISH);
    TimePart part = new TimePart(place, format, pattern.matches(".*[SnNA].*"), zone);
    if (part.render("2000-01-01").length == 0) {
      throw new IllegalArgumentException("it gives no text");
    }
    return part;
  }

  @Override
  public void append(Cells row, Bytes out) {
    if (!row.hasValue(place) || row.array()[row.to(place) - 1] == 'y') {
      plain.append(row, out); // NULL, infinity and -infinity
      return;
    }
    key.truncate(0);
    boolean inFraction = false;
    for (int at = row.from(place); at < row.to(place); at++) {
      byte next = row.array()[at];
      inFraction = next == '.' || (inFraction && next >= '0' && next <= '9');
      if (showsFraction || !inFraction) {
        key.append(next);
      }
    }
    byte[] text = remembered.get(probe.over(key.array(), 0, key.length()));
    if (text == null) {
      if (remembered.size() == MOST_REMEMBERED) {
        remembered.clear();
      }
      try {
        text = render(key.toString());
      } catch (DateTimeException e) {
        plain.append(row, out); // Wider than the pattern's padding
        return;
      }
      remembered.put(probe.copy(), text);
    }
    out.append(text);
  }

  private byte[] render(String stored) {
    String text = format.format(read(stored));
    Bytes out = new Bytes();
    for (String name : text.isEmpty() ? new String[0] : text.split("/", -1)) {
      byte[] bytes = name.getBytes(UTF_8);
      Prefix.encode(bytes, 0, bytes.length, out.length() == 0 ? out : out.append('/'));
    }
    return out.toArray();
  }

  private TemporalAccessor read(String stored) {
    Matcher time = STORED.matcher(stored);
    if (!time.matches()) {
      throw new IllegalStateException(stored + " is not the stored form of a time");
    }
    LocalDateTime local =
        LocalDateTime.of(
            time.group(8) == null ? number(time, 1) : 1 - number(time, 1),
            number(time, 2),
            number(time, 3),
            number(time, 4),
            number(time, 5),
            number(time, 6),
            time.group(7) == null ? 0 : Integer.parseInt(time.group(7) + "00000000", 0, 9, 10));
    return zone == null ? local : local.toInstant(ZoneOffset.UTC).atZone(zone);
  }

  private static int number(Matcher time, int group) {
    return time.group(group) == null ? 0 : Integer.parseInt(time.group(group));
  }
}
