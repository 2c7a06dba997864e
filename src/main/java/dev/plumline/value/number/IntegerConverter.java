package dev.plumline.value.number;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.ParseOptions;

/** smallint, integer and bigint. Any spelling of a whole number is taken; nothing is rounded. */
public final class IntegerConverter extends NumberConverter {

  private final long max;

  /** Text of up to this length cannot be out of range. */
  private final int safeLength;

  public IntegerConverter(ColumnType type, ParseOptions options, long max) {
    super(EXACT, type, options);
    this.max = max;
    safeLength = Long.toString(max).length() - 1;
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    return copied(text, from, to, out) || super.fromText(text, from, to, out);
  }

  @Override
  public boolean fromJson(JsonKind kind, byte[] text, int from, int to, Bytes out)
      throws BadValueException {
    return copied(text, from, to, out) || super.fromJson(kind, text, from, to, out);
  }

  private boolean copied(byte[] text, int from, int to, Bytes out) {
    if (to - from > safeLength
        || endOfWholePart(text, from, to) != to
        || (text[from] == '-' && text[from + 1] == '0')) {
      return false;
    }
    out.append(text, from, to);
    return true;
  }

  @Override
  void store(byte[] text, int from, int to, Bytes out) throws BadValueException {
    if (!number.isWhole()) {
      throw new BadValueException("is not a whole number, as " + declared + " needs");
    }
    if (!number.fits(0, max)) {
      throw new BadValueException("is out of range for " + declared);
    }
    number.round(0);
    number.appendPlain(out);
  }
}
