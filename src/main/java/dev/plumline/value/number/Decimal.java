package dev.plumline.value.number;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;

/** A reusable decimal number of any width: {@code 0.DIGITS} times ten to the {@code exponent}. */
public final class Decimal {
  // The first byte of a sort form. Finite numbers lie between the infinities.
  public static final int MINUS_INFINITY = 0x01;
  public static final int INFINITY = 0xFD;
  static final int NAN = 0xFE;
  private static final int ZERO = 0x80;
  private static final int TINY = 0x81;
  private static final int EXPONENT_BIAS = 0xB0;
  private static final int HUGE = 0xFC;

  private static final int MAX_WHOLE_DIGITS = 131_072;
  private static final int MAX_SCALE = 16_383;
  private static final int EXPONENT_CAP = 100_000_000;

  /** In ASCII, with no zero first or last. Zero has none. */
  private final Bytes digits = new Bytes();

  private boolean negative;
  private int exponent;
  private int scale;

  /** Reads a sign, digits with at most one point, and an exponent. False if it is anything else. */
  public boolean read(byte[] text, int from, int to, char point) {
    int at = Ascii.start(text, from, to);
    int end = Ascii.end(text, at, to);
    negative = at < end && text[at] == '-';
    if (negative || (at < end && text[at] == '+')) {
      at++;
    }
    digits.clear();
    int seen = 0;
    int whole = -1;
    for (; at < end; at++) {
      byte c = text[at];
      if (Ascii.isDigit(c)) {
        seen++;
        if (c != '0' || digits.length() > 0) {
          digits.append(c);
        }
      } else if (c == point && whole < 0) {
        whole = seen;
      } else {
        break;
      }
    }
    scale = whole < 0 ? 0 : seen - whole;
    exponent = digits.length() - scale;
    keep(digits.length());
    return seen > 0 && (at == end || readExponent(text, at, end));
  }

  private boolean readExponent(byte[] text, int from, int to) {
    int at = from + 1;
    if ((text[from] | 0x20) != 'e' || at == to) {
      return false;
    }
    int sign = text[at] == '-' ? -1 : 1;
    if ((text[at] == '-' || text[at] == '+') && ++at == to) {
      return false;
    }
    int power = 0;
    for (; at < to; at++) {
      if (!Ascii.isDigit(text[at])) {
        return false;
      }
      power = Math.min(power * 10 + text[at] - '0', EXPONENT_CAP);
    }
    exponent += sign * power;
    scale = Math.max(0, scale - sign * power);
    return true;
  }

  /** Keeps so many digits, less any zeros at their end. */
  private void keep(int count) {
    int kept = count;
    while (kept > 0 && digits.array()[kept - 1] == '0') {
      kept--;
    }
    digits.truncate(kept);
  }

  boolean isZero() {
    return digits.length() == 0;
  }

  boolean isWhole() {
    return endsWithin(0);
  }

  /** Whether it has no digit past so many places after the point. */
  boolean endsWithin(int places) {
    return isZero() || digits.length() <= exponent + places;
  }

  int significantDigits() {
    return digits.length();
  }

  /** Whether the magnitude is less than ten to this power. */
  public boolean isBelow(int power) {
    return isZero() || exponent <= power;
  }

  public void requireNumericRange() throws BadValueException {
    if (!isBelow(MAX_WHOLE_DIGITS) || scale > MAX_SCALE || Math.abs(exponent) > EXPONENT_CAP / 2) {
      throw new BadValueException("has more digits than the database can hold");
    }
  }

  /** Rounds to so many places after the point, halves away from zero. */
  public void round(int places) {
    scale = Math.max(0, places);
    int count = exponent + places;
    if (count >= digits.length()) {
      return;
    }
    if (count < 0 || digits.array()[count] < '5') {
      keep(Math.max(0, count));
      return;
    }
    while (count > 0 && digits.array()[count - 1] == '9') {
      count--;
    }
    digits.truncate(count);
    if (count == 0) {
      digits.append('1');
      exponent++;
    } else {
      digits.array()[count - 1]++;
    }
  }

  /** The number times ten to a power, cut to a whole; ArithmeticException if it does not fit. */
  public long toLong(int power) {
    long negated = 0;
    for (int i = 0; !isZero() && i < exponent + power; i++) {
      negated = Math.subtractExact(Math.multiplyExact(negated, 10), digit(i));
    }
    return negative ? negated : Math.negateExact(negated);
  }

  /** Whether that is within the range of a signed integer with this largest value. */
  boolean fits(int power, long max) {
    try {
      long value = toLong(power);
      return value <= max && value >= -max - 1;
    } catch (ArithmeticException e) {
      return false;
    }
  }

  private int digit(int index) {
    return index >= 0 && index < digits.length() ? digits.array()[index] - '0' : 0;
  }

  /** Appends the number with no exponent, and as many places as it was read with or rounded to. */
  void appendPlain(Bytes out) {
    if (negative && !isZero()) {
      out.append('-');
    }
    if (isBelow(0)) {
      out.append('0');
    }
    for (int i = 0; i < exponent && !isZero(); i++) {
      out.append('0' + digit(i));
    }
    if (scale > 0) {
      out.append('.');
    }
    for (int i = 0; i < scale; i++) {
      out.append('0' + digit(exponent + i));
    }
  }

  /**
   * Appends the exponent, then a byte for each two digits whose low bit says that more follow. A
   * negative number has every bit flipped.
   */
  public void appendSortKey(Bytes out) {
    if (isZero()) {
      out.append(ZERO);
      return;
    }
    int flip = negative ? 0xFF : 0;
    int head = Math.max(TINY, Math.min(HUGE, exponent + EXPONENT_BIAS));
    out.append(head ^ flip);
    if (head == TINY || head == HUGE) {
      out.appendSigned(negative ? ~exponent : exponent, 4);
    }
    for (int i = 0; i < digits.length(); i += 2) {
      int more = i + 2 < digits.length() ? 1 : 0;
      out.append((2 * (10 * digit(i) + digit(i + 1)) + more) ^ flip);
    }
  }

  /** Where the sort form that begins here ends. */
  public static int sortKeyEnd(byte[] forms, int from) {
    int first = forms[from] & 0xFF;
    if (first == ZERO || first == MINUS_INFINITY || first >= INFINITY) {
      return from + 1;
    }
    int flip = first < ZERO ? 0xFF : 0;
    int at = from + ((first ^ flip) == TINY || (first ^ flip) == HUGE ? 5 : 1);
    while (((forms[at] ^ flip) & 1) == 1) {
      at++;
    }
    return at + 1;
  }
}
