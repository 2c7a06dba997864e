package dev.plumline.value.number;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.ParseOptions;

/** numeric, rounded to the column's scale as the database would. */
public final class NumericConverter extends NumberConverter {
  private static final int FIRST_VERSION_WITH_INFINITY = 140000;

  private final boolean limited;
  private final int precision;
  private final int scale;
  private final boolean hasInfinity;

  public NumericConverter(ColumnType type, ParseOptions options) {
    super(EXACT, type, options);
    limited = type.modifier() >= 0;
    precision = type.precision();
    scale = type.scale();
    hasInfinity = !limited && options.databaseVersion() >= FIRST_VERSION_WITH_INFINITY;
  }

  @Override
  void store(byte[] text, int from, int to, Bytes out) throws BadValueException {
    if (limited) {
      if (exact() && !number.endsWithin(scale)) {
        throw inexact();
      }
      number.round(scale);
      if (!number.isBelow(precision - scale)) {
        throw new BadValueException("is out of range for " + declared);
      }
    } else {
      number.requireNumericRange();
    }
    number.appendPlain(out);
  }

  @Override
  void storeSpecial(String special, Bytes out) throws BadValueException {
    if (!hasInfinity && !special.equals("NaN")) {
      throw new BadValueException(
          "is infinite, which only a numeric with no precision holds, from PostgreSQL 14 on");
    }
    out.append(special);
  }
}
