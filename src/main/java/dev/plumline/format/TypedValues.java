package dev.plumline.format;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonBuilder;
import dev.plumline.value.Ascii;
import dev.plumline.value.Bytes;
import dev.plumline.value.time.TimeText;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.UUID;

/**
 * Writes the logical types of binary formats as plain JSON that a column's converter reads: a
 * decimal as a number, and the others as strings. A count of time comes with how many of it make a
 * second, and is rounded to microseconds.
 */
public final class TypedValues {
  public static final long MILLIS = 1_000;
  public static final long MICROS = 1_000_000;
  public static final long NANOS = 1_000_000_000;

  // The bytes and the scale of the widest numeric.
  private static final int LONGEST_DECIMAL = 61_300;
  private static final int MOST_SCALE = 16_383;

  private final JsonBuilder out;
  private final Bytes text = new Bytes();

  public TypedValues(JsonBuilder out) {
    this.out = out;
  }

  /** Whether PostgreSQL can hold a decimal of so many bytes. */
  public static boolean isDecimal(int length, int scale) {
    return length > 0 && length <= LONGEST_DECIMAL && Math.abs((long) scale) <= MOST_SCALE;
  }

  public void decimal(long unscaled, int scale) throws BadRecordException {
    if (isDecimal(Long.BYTES, scale)) {
      out.number(BigDecimal.valueOf(unscaled, scale).toPlainString());
    } else {
      badDecimal();
    }
  }

  /** The bytes are a signed integer, highest first. */
  public void decimal(byte[] bytes, int from, int to, int scale) throws BadRecordException {
    if (isDecimal(to - from, scale)) {
      out.number(new BigDecimal(new BigInteger(bytes, from, to - from), scale).toPlainString());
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
  }

  /** A time of day. */
  public void time(long count, long perSecond) throws BadRecordException {
    if (count < 0 || count > 86_400 * perSecond) {
      out.badValue("is not a time of day");
      return;
    }
    TimeText.appendClock(micros(count, perSecond), text.clear());
    emit();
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
  }

  /** In bytea's hex format. */
  public void bytes(byte[] bytes, int from, int to) throws BadRecordException {
    text.clear().append('\\').append('x');
    for (int at = from; at < to; at++) {
      Ascii.appendHex(bytes[at], text);
    }
    emit();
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
