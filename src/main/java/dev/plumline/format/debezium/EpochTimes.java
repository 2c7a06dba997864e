package dev.plumline.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.time.TimeText;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes Debezium's numbers for dates, times and durations as text. */
final class EpochTimes {
  // The epoch days of 0001-01-01 and 9999-12-31. A day outside them shows a unit wrongly assumed.
  private static final long FIRST_PLAUSIBLE_DAY = -719_162;
  private static final long LAST_PLAUSIBLE_DAY = 2_932_896;

  /** Not MySQL's all-zero date. */
  private static final Pattern YEAR_ZERO = Pattern.compile("0000-(?!00)..");

  /** What a number counts. */
  enum EpochUnit {
    DAYS(1, true),
    EPOCH_MILLIS(86_400_000L, true),
    EPOCH_MICROS(86_400_000_000L, true),
    EPOCH_NANOS(86_400_000_000_000L, true),
    MILLIS(86_400_000L, false),
    MICROS(86_400_000_000L, false),
    NANOS(86_400_000_000_000L, false);

    final long perDay;
    private final boolean sinceEpoch;

    EpochUnit(long perDay, boolean sinceEpoch) {
      this.perDay = perDay;
      this.sinceEpoch = sinceEpoch;
    }

    /** Whether a count since the epoch falls in the years 1 to 9999. */
    boolean isPlausible(long count) {
      long day = Math.floorDiv(count, perDay);
      return day >= FIRST_PLAUSIBLE_DAY && day <= LAST_PLAUSIBLE_DAY;
    }

    private long toMicros(long count) {
      return perDay > TimeText.DAY
          ? count / 2000 * 2 + (long) Math.rint((count % 2000) / 1000.0)
          : Math.multiplyExact(count, TimeText.DAY / perDay);
    }
  }

  private EpochTimes() {}

  /** The unit of a schema's logical name, if it is a date, a time or a duration. */
  static @Nullable EpochUnit named(String name) {
    return switch (name) {
      case "io.debezium.time.Date", "org.apache.kafka.connect.data.Date" -> EpochUnit.DAYS;
      case "io.debezium.time.Timestamp", "org.apache.kafka.connect.data.Timestamp" ->
          EpochUnit.EPOCH_MILLIS;
      case "io.debezium.time.MicroTimestamp" -> EpochUnit.EPOCH_MICROS;
      case "io.debezium.time.NanoTimestamp" -> EpochUnit.EPOCH_NANOS;
      case "io.debezium.time.Time", "org.apache.kafka.connect.data.Time" -> EpochUnit.MILLIS;
      case "io.debezium.time.MicroTime", "io.debezium.time.MicroDuration" -> EpochUnit.MICROS;
      case "io.debezium.time.NanoTime", "io.debezium.time.NanoDuration" -> EpochUnit.NANOS;
      default -> null;
    };
  }

  /** Appends a count of a unit that the schema gave, or that was only {@code assumed}. */
  static Bytes append(EpochUnit unit, boolean assumed, long count, Bytes out)
      throws BadValueException {
    String infinity = unit.sinceEpoch ? infinity(unit, count) : null;
    if (infinity != null) {
      return out.append(infinity);
    }
    if (assumed && unit.sinceEpoch && !unit.isPlausible(count)) {
      throw new BadValueException(
          "gives no year from 1 to 9999 in the unit of this column's type; give the column the source's type and precision, or have Debezium send schemas");
    }
    try {
      if (!unit.sinceEpoch) {
        TimeText.appendClock(unit.toMicros(count), out);
      } else if (unit == EpochUnit.DAYS) {
        TimeText.appendDate(count, out);
      } else {
        long micros = unit.toMicros(Math.floorMod(count, unit.perDay));
        TimeText.appendTimestamp(Math.floorDiv(count, unit.perDay), micros, out);
      }
      return out;
    } catch (ArithmeticException | DateTimeException e) {
      throw notACount();
    }
  }

  /**
   * Which number stands for an infinity depends on the unit, on Debezium's version, and on whether
   * the row is a snapshot's. A date's are far outside the database's range.
   */
  private static @Nullable String infinity(EpochUnit unit, long count) {
    boolean days = unit == EpochUnit.DAYS;
    if (days
        ? count == 2146033979 || count == -2147472692 || count == -622191234
        : count == 9223372036825200000L || count == Long.MAX_VALUE) {
      return "infinity";
    }
    boolean minus =
        days ? count == -2147472691 : count == -9223372036832400000L || count == Long.MIN_VALUE;
    return minus ? "-infinity" : null;
  }

  static BadValueException notACount() {
    return new BadValueException("is not a whole number that Debezium writes for a date or time");
  }

  /** Whether a timestamp is before the year 1 or after 9999, where ISO is not PostgreSQL's way. */
  static boolean hasFarYear(DebeziumValue value) {
    byte[] text = value.text();
    int from = value.from();
    return value.to() - from >= 20
        && (text[from] == '+'
            || text[from] == '-'
            || (text[from] == '0'
                && YEAR_ZERO.matcher(new String(text, from, 7, UTF_8)).matches()));
  }

  /** The wall clock in UTC of an ISO timestamp, in which the year 0 is 1 BC. */
  static String fromIso(String text) throws BadValueException {
    try {
      Bytes out = new Bytes();
      OffsetDateTime time = OffsetDateTime.parse(text).withOffsetSameInstant(ZoneOffset.UTC);
      TimeText.appendTimestamp(
          time.toLocalDate().toEpochDay(), time.toLocalTime().toNanoOfDay() / 1000, out);
      return out.toString();
    } catch (DateTimeException e) {
      throw new BadValueException("is not an ISO timestamp");
    }
  }
}
