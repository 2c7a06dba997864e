package dev.plumline.value.time;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import dev.plumline.value.ParseOptions;
import dev.plumline.value.number.Decimal;
import dev.plumline.value.time.Interval.Unit;
import java.math.BigInteger;

/** interval, stored in PostgreSQL's own style with the signs that make every style agree. */
public final class IntervalConverter extends Converter {
  private static final int LONGEST = 256;
  private static final int FIRST_VERSION_WITH_INFINITY = 170000;

  // In the modifier's upper half, a bit for each field that the column has.
  private static final int MONTH = 1 << 1;
  private static final int DAY = 1 << 3;
  private static final int HOUR = 1 << 10;
  private static final int MINUTE = 1 << 11;
  private static final int SECOND = 1 << 12;

  private final Unit smallest;
  private final boolean minutesFirst;
  private final long step;
  private final boolean hasInfinity;
  private final Decimal number = new Decimal();

  public IntervalConverter(ColumnType type, ParseOptions options) {
    super("interval");
    int fields = type.modifier() >> 16;
    int precision = Math.min(6, type.modifier() & 0xFFFF);
    smallest =
        switch (Integer.highestOneBit(fields & (MONTH | DAY | HOUR | MINUTE | SECOND))) {
          case SECOND -> Unit.SECOND;
          case MINUTE -> Unit.MINUTE;
          case HOUR -> Unit.HOUR;
          case DAY -> Unit.DAY;
          case MONTH -> Unit.MONTH;
          default -> Unit.YEAR;
        };
    minutesFirst = fields == (MINUTE | SECOND);
    step = Math.round(Math.pow(10, 6 - precision));
    hasInfinity = options.databaseVersion() >= FIRST_VERSION_WITH_INFINITY;
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    if (to - from > LONGEST) {
      throw Interval.unreadable();
    }
    String folded = Ascii.folded(text, from, to);
    if (folded.endsWith("infinity") && folded.matches("[+-]?infinity")) {
      if (!hasInfinity) {
        throw new BadValueException(
            "is infinite, which an interval can be only from PostgreSQL 17 on");
      }
      out.append(folded.replace("+", ""));
      return true;
    }
    try {
      Interval interval = new Interval(folded, smallest, minutesFirst);
      fit(interval);
      append(interval, out);
    } catch (ArithmeticException e) {
      throw new BadValueException("is out of range for interval");
    }
    return true;
  }

  /** Drops what is finer than the column's last field, and rounds its seconds. */
  private void fit(Interval interval) {
    // Old versions read each field, hours too, into 32 bits.
    for (long field :
        new long[] {interval.months, interval.days, interval.micros / Unit.HOUR.size}) {
      if (Math.abs(field) >= Integer.MAX_VALUE) {
        throw new ArithmeticException();
      }
    }
    switch (smallest) {
      case SECOND -> interval.micros = TemporalConverter.round(interval.micros, step);
      case MINUTE, HOUR -> interval.micros -= interval.micros % smallest.size;
      case DAY -> interval.micros = 0;
      default -> {
        interval.months -= interval.months % smallest.size;
        interval.days = 0;
        interval.micros = 0;
      }
    }
  }

  private static void append(Interval interval, Bytes out) {
    long[] counts = {interval.months / 12, interval.months % 12, interval.days};
    String[] units = {" year", " mon", " day"};
    String gap = "";
    for (int i = 0; i < counts.length; i++) {
      if (counts[i] != 0) {
        out.append(counts[i] < 0 ? gap.replace("+", "") : gap).appendDecimal(counts[i]);
        out.append(units[i]).append(counts[i] == 1 ? "" : "s");
        gap = counts[i] < 0 ? " +" : " ";
      }
    }
    if (interval.micros != 0 || gap.isEmpty()) {
      TimeText.appendClock(
          interval.micros, out.append(interval.micros < 0 ? gap.replace("+", "") : gap));
    }
  }

  /** The length in microseconds, with a month as 30 days. */
  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    String text = Ascii.string(stored, from, to);
    if (text.endsWith("infinity")) {
      out.append(text.startsWith("-") ? Decimal.MINUS_INFINITY : Decimal.INFINITY);
      return;
    }
    try {
      Interval interval = new Interval(text, Unit.SECOND, false);
      byte[] length =
          BigInteger.valueOf(interval.months * 30 + interval.days)
              .multiply(BigInteger.valueOf(TimeText.DAY))
              .add(BigInteger.valueOf(interval.micros))
              .toString()
              .getBytes(UTF_8);
      number.read(length, 0, length.length, '.');
      number.appendSortKey(out);
    } catch (BadValueException e) {
      throw new IllegalStateException("a stored value " + e.getMessage(), e);
    }
  }
}
