package dev.plumline.value.number;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import dev.plumline.value.ParseOptions;
import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the number types share: their spellings, and the sort form of exact numbers. */
public abstract class NumberConverter extends Converter {
  public static final String EXACT = "number";

  private static final int LONGEST_RARE_FORM = 1000;
  private static final Pattern RADIX = Pattern.compile("([+-]?)0([xob])((?:_?[0-9a-f])++)");
  private static final Pattern UNDERSCORE = Pattern.compile("(?<=\\d)_(?=\\d)");
  private static final Pattern COMMA = Pattern.compile("[+-]?\\d*,\\d+(e[+-]?\\d+)?");
  private static final Pattern ONE_POINT = Pattern.compile("[+-]?\\d*\\.\\d*");
  private static final Pattern GROUPED =
      Pattern.compile("[+-]?[1-9]\\d{0,2}([.,' \u00a0\u202f]\\d{3})+([.,]\\d*)?");

  final Decimal number = new Decimal();
  final boolean decimalComma;
  final String declared;

  NumberConverter(String family, ColumnType type, ParseOptions options) {
    super(family);
    declared = type.declared();
    decimalComma = options.decimalComma();
  }

  /** Appends the stored form of {@link #number}, which was read from the slice. */
  abstract void store(byte[] text, int from, int to, Bytes out) throws BadValueException;

  /** Appends {@code NaN}, {@code Infinity} or {@code -Infinity}, if the type has it. */
  void storeSpecial(String special, Bytes out) throws BadValueException {
    throw new BadValueException("is not a finite number");
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    if (number.read(text, from, to, decimalComma ? ',' : '.')) {
      store(text, from, to, out);
    } else if (to - from > LONGEST_RARE_FORM) {
      throw new BadValueException("is not a number");
    } else {
      fromRareForm(Ascii.folded(text, from, to), out);
    }
    return true;
  }

  @Override
  public boolean fromJson(JsonKind kind, byte[] text, int from, int to, Bytes out)
      throws BadValueException {
    if (kind == JsonKind.NUMBER && number.read(text, from, to, '.')) {
      store(text, from, to, out);
      return true;
    }
    return super.fromJson(kind, text, from, to, out);
  }

  void fromRareForm(String text, Bytes out) throws BadValueException {
    switch (text) {
      case "nan" -> storeSpecial("NaN", out);
      case "inf", "+inf", "infinity", "+infinity" -> storeSpecial("Infinity", out);
      case "-inf", "-infinity" -> storeSpecial("-Infinity", out);
      default -> {
        byte[] plain = plain(text).getBytes(UTF_8);
        if (!number.read(plain, 0, plain.length, '.')) {
          throw new BadValueException("is not a number");
        }
        store(plain, 0, plain.length, out);
      }
    }
  }

  private String plain(String text) throws BadValueException {
    if (COMMA.matcher(text).matches()) {
      if (decimalComma) {
        return text.replace(',', '.');
      }
      throw new BadValueException(
          "has a comma; if that is the decimal mark, set source.csv.decimal-comma");
    }
    if (GROUPED.matcher(text).matches() && (decimalComma || !ONE_POINT.matcher(text).matches())) {
      throw new BadValueException(
          "seems to have thousands separators; write it without them, with the decimal mark that source.csv.decimal-comma says");
    }
    Matcher radix = RADIX.matcher(text);
    if (!radix.matches()) {
      return UNDERSCORE.matcher(text).replaceAll("");
    }
    int base = radix.group(2).equals("x") ? 16 : radix.group(2).equals("o") ? 8 : 2;
    try {
      return new BigInteger(radix.group(1) + radix.group(3).replace("_", ""), base).toString();
    } catch (NumberFormatException e) {
      throw new BadValueException("is not a number");
    }
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    if (number.read(stored, from, to, '.')) {
      number.appendSortKey(out);
    } else {
      out.append(
          switch (stored[from]) {
            case '-' -> Decimal.MINUS_INFINITY;
            case 'I' -> Decimal.INFINITY;
            default -> Decimal.NAN;
          });
    }
  }

  @Override
  public void toJson(byte[] stored, int from, int to, Bytes out) {
    if (Ascii.isDigit(stored[to - 1])) {
      out.append(stored, from, to);
    } else {
      super.toJson(stored, from, to, out);
    }
  }

  /** Where the digits end in a slice that starts as JSON numbers do; -1 if it does not. */
  static int endOfWholePart(byte[] text, int from, int to) {
    int first = from < to && text[from] == '-' ? from + 1 : from;
    int at = first;
    while (at < to && Ascii.isDigit(text[at])) {
      at++;
    }
    return at == first || (text[first] == '0' && at > first + 1) ? -1 : at;
  }
}
