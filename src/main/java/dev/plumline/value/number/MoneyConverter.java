package dev.plumline.value.number;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.ParseOptions;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** money, in hundredths, written as the C locale has it or as a plain number. */
public final class MoneyConverter extends NumberConverter {
  private static final Pattern AMOUNT =
      Pattern.compile("\\$?\\s*([-+(]?)\\s*\\$?\\s*([\\d.,]+)\\s*\\$?\\s*([-)]?)\\s*\\$?");
  private static final Pattern THOUSANDS = Pattern.compile("\\d{1,3}(,\\d{3})+(\\.\\d*)?");

  /** Not {@code 1,234}, since an amount has no third place. */
  private static final Pattern MAYBE_DECIMAL_COMMA =
      Pattern.compile("[+-]?(?![1-9]\\d{0,2},\\d{3}$)\\d+,\\d+");

  public MoneyConverter(ColumnType type, ParseOptions options) {
    super(EXACT, type, options);
  }

  @Override
  void store(byte[] text, int from, int to, Bytes out) throws BadValueException {
    number.round(2);
    if (!number.fits(2, Long.MAX_VALUE)) {
      throw new BadValueException("is out of range for money");
    }
    number.appendPlain(out);
  }

  @Override
  void fromRareForm(String text, Bytes out) throws BadValueException {
    Matcher amount = AMOUNT.matcher(text);
    if (!amount.matches() || MAYBE_DECIMAL_COMMA.matcher(text).matches()) {
      super.fromRareForm(text, out);
      return;
    }
    boolean negative =
        amount.group(1).equals("-") || amount.group(1).equals("(") || amount.group(3).equals("-");
    String digits = amount.group(2);
    if (!decimalComma && THOUSANDS.matcher(digits).matches()) {
      digits = digits.replace(",", "");
    }
    super.fromRareForm(negative ? "-" + digits : digits, out);
  }
}
