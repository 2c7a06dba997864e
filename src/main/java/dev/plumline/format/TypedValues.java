package dev.plumline.format;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonBuilder;
import dev.plumline.message.JsonValue;
import dev.plumline.value.Ascii;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.time.TimeText;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.LocalDate;
import java.util.UUID;

/**
 * Writes the logical types of binary formats as plain JSON that a column's converter reads: a
 * decimal as a number, and the others as strings. A count of time comes with how many of it make a
 * second, and is rounded to microseconds.
 *
 * <p>Ordinary values are marked with their type, so that {@link #copy} can spare a column of that
 * type the parsing.
 */
public final class TypedValues {
  public static final long MILLIS = 1_000;
  public static final long MICROS = 1_000_000;
  public static final long NANOS = 1_000_000_000;

  // The bytes and the scale of the widest numeric.
  private static final int LONGEST_DECIMAL = 61_300;
  private static final int MOST_SCALE = 16_383;

  // What is ordinary: a decimal of 38 digits, the years 1 to 9999, and a float far from its limits.
  private static final int LONGEST_ORDINARY_DECIMAL = 16;
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final double LARGEST_ORDINARY = 1e30;

  private static final int DATE_LENGTH = 10;
  private static final int MICROS_DIGITS = 6;

  private final JsonBuilder out;
  private final Bytes text = new Bytes();

  public TypedValues(JsonBuilder out) {
    this.out = out;
  }

  /** Whether PostgreSQL can hold a decimal of so many bytes. */
  public static boolean isDecimal(int length, int scale) {
    return length > 0 && length <= LONGEST_DECIMAL && Math.abs((long) scale) <= MOST_SCALE;
  }

  /**
   * Appends the stored form of a marked value, if the column has its type and holds all of it. That
   * is the form which the column's converter would give.
   */
  public static boolean copy(JsonValue value, TargetColumn column, Bytes stored) {
    String type = value.printedFrom;
    if (type == null || !column.is(type) || !fits(value, column.type())) {
      return false;
    }
    int start = stored.length();
    boolean zoned = type.equals("timestamptz");
    stored.append(value.bytes(), value.from, zoned ? value.to - 1 : value.to);
    if (zoned) {
      TimeText.appendOffset(0, stored);
    }
    if (zoned || type.equals("timestamp")) {
      stored.array()[start + DATE_LENGTH] = ' ';
    }
    return true;
  }

  private static boolean fits(JsonValue value, ColumnType type) {
    if (type.modifier() < 0) {
      return true;
    } else if (!type.name().equals("numeric")) {
      return type.modifier() == MICROS_DIGITS;
    }
    int point = value.to - 1 - type.scale();
    return type.scale() > 0
        && point > value.from
        && value.bytes()[point] == '.'
        && value.to - value.from - 1 <= type.precision();
  }

  public void real(float value) throws BadRecordException {
    out.real(value);
    mark("float4", isOrdinary(value));
  }

  public void real(double value) throws BadRecordException {
    out.real(value);
    mark("float8", isOrdinary(value));
  }

  private static boolean isOrdinary(double value) {
    return Math.abs(value) < LARGEST_ORDINARY && Math.abs(value) > 1 / LARGEST_ORDINARY;
  }

  private static boolean isOrdinaryDay(long epochDay) {
    return epochDay >= FIRST_DAY && epochDay <= LAST_DAY;
  }

  private void mark(String type, boolean ordinary) {
    if (ordinary) {
      out.printedFrom(type);
    }
  }

  public void decimal(long unscaled, int scale) throws BadRecordException {
    if (isDecimal(Long.BYTES, scale)) {
      out.number(BigDecimal.valueOf(unscaled, scale).toPlainString());
      out.printedFrom("numeric");
    } else {
      badDecimal();
    }
  }

  /** The bytes are a signed integer, highest first. */
  public void decimal(byte[] bytes, int from, int to, int scale) throws BadRecordException {
    if (isDecimal(to - from, scale)) {
      out.number(new BigDecimal(new BigInteger(bytes, from, to - from), scale).toPlainString());
      mark("numeric", to - from <= LONGEST_ORDINARY_DECIMAL);
    } else {
      badDecimal();
    }
  }

  private void badDecimal() throws BadRecordException {
    out.badValue("is not a decimal that the database can hold");
  }

  public void date(int epochDay) throws BadRecordException {
    TimeText.appendDate(epochDay, text.clear());
    emit();
    mark("date", isOrdinaryDay(epochDay));
  }

  /** A time of day. */
  public void time(long count, long perSecond) throws BadRecordException {
    if (count < 0 || count > 86_400 * perSecond) {
      out.badValue("is not a time of day");
      return;
    }
    TimeText.appendClock(micros(count, perSecond), text.clear());
    emit();
    out.printedFrom("time");
  }

  /** An {@code instant} is written in UTC, and a wall clock without a zone. */
  public void timestamp(long count, long perSecond, boolean instant) throws BadRecordException {
    long perDay = 86_400 * perSecond;
    long micros = micros(Math.floorMod(count, perDay), perSecond);
    long day = Math.floorDiv(count, perDay) + micros / TimeText.DAY;
    TimeText.appendDay(day, text.clear());
    TimeText.appendClock(micros % TimeText.DAY, text.append('T'));
    if (instant) {
      text.append('Z');
    }
    TimeText.appendEra(day, text);
    emit();
    mark(instant ? "timestamptz" : "timestamp", isOrdinaryDay(day));
  }

  /** Twelve bytes: months, days and milliseconds, each unsigned and lowest first. */
  public void interval(byte[] bytes, int from) throws BadRecordException {
    ByteBuffer parts = ByteBuffer.wrap(bytes, from, 12).order(ByteOrder.LITTLE_ENDIAN);
    text.clear().appendDecimal(Integer.toUnsignedLong(parts.getInt())).append(" mons ");
    text.appendDecimal(Integer.toUnsignedLong(parts.getInt())).append(" days ");
    TimeText.appendClock(Integer.toUnsignedLong(parts.getInt()) * 1000, text);
    emit();
  }

  /** Sixteen bytes. */
  public void uuid(byte[] bytes, int from) throws BadRecordException {
    ByteBuffer halves = ByteBuffer.wrap(bytes, from, 16);
    out.string(new UUID(halves.getLong(), halves.getLong()).toString());
    out.printedFrom("uuid");
  }

  /** In bytea's hex format. */
  public void bytes(byte[] bytes, int from, int to) throws BadRecordException {
    Ascii.appendBytea(bytes, from, to, text.clear());
    emit();
    out.printedFrom("bytea");
    text.shrink();
  }

  /** Of at most a day. */
  private static long micros(long count, long perSecond) {
    return perSecond == NANOS ? (long) Math.rint(count / 1000.0) : count * (MICROS / perSecond);
  }

  private void emit() throws BadRecordException {
    out.string(text.array(), 0, text.length());
  }
}
