package dev.plumline.value.number;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.ParseOptions;
import java.math.BigDecimal;
import java.math.MathContext;

/** real and double precision. The digits are kept as they came, and the database rounds them. */
public final class FloatConverter extends NumberConverter {
  private static final int LONGEST_KEPT = 32;
  private static final int DIGITS_OF_REAL = 6;

  private final boolean single;

  /** Ten to this power, and its inverse, are well within the type's range. */
  private final int safePower;

  public FloatConverter(ColumnType type, ParseOptions options) {
    super("float", type, options);
    single = type.name().equals("float4");
    safePower = single ? 37 : 307;
  }

  @Override
  void store(byte[] text, int from, int to, Bytes out) throws BadValueException {
    if (exact()
        && single
        && number.significantDigits() > DIGITS_OF_REAL
        && !isReal(text, from, to)) {
      throw inexact();
    }
    boolean safe = number.isZero() || (number.isBelow(safePower) && !number.isBelow(-safePower));
    if (safe && to - from <= LONGEST_KEPT && isJson(text, from, to)) {
      out.append(text, from, to);
      return;
    }
    double value = parse(Ascii.folded(text, from, to).replace(',', '.'));
    if (Double.isInfinite(value) || (value == 0 && !number.isZero())) {
      throw new BadValueException("is out of range for " + declared);
    }
    out.append(single ? Float.toString((float) value) : Double.toString(value));
  }

  /** Whether the nearest real has these digits, as far as they go. */
  private boolean isReal(byte[] text, int from, int to) {
    double given = Double.parseDouble(Ascii.folded(text, from, to).replace(',', '.'));
    float nearest = (float) given;
    return Float.isFinite(nearest)
        && new BigDecimal(nearest).round(new MathContext(number.significantDigits())).doubleValue()
            == given;
  }

  /** Whether text that is known to be a number is also one in JSON. */
  private static boolean isJson(byte[] text, int from, int to) {
    int at = endOfWholePart(text, from, to);
    if (at < 0 || !Ascii.isDigit(text[to - 1])) {
      return false;
    }
    return at == to || (text[at] == '.' ? Ascii.isDigit(text[at + 1]) : text[at] != ',');
  }

  private double parse(String text) {
    return single ? Float.parseFloat(text) : Double.parseDouble(text);
  }

  @Override
  void storeSpecial(String special, Bytes out) {
    out.append(special);
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    // Adding zero turns -0 into 0.
    long bits = Double.doubleToLongBits(parse(Ascii.string(stored, from, to)) + 0.0);
    out.appendSigned(bits < 0 ? bits ^ Long.MAX_VALUE : bits, 8);
  }
}
