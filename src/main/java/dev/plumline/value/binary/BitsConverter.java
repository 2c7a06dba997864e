package dev.plumline.value.binary;

import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;

/** bit and bit varying, stored as ones and zeros. */
public final class BitsConverter extends Converter {
  private final String declared;
  private final int length;
  private final boolean varying;

  public BitsConverter(ColumnType type) {
    super("bits");
    declared = type.declared();
    length = type.modifier();
    varying = type.name().equals("varbit");
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    int prefix = from < to && text[from] >= 'A' ? text[from] | 0x20 : 0;
    int width = prefix == 'x' ? 4 : 1;
    int first = prefix == 'x' || prefix == 'b' ? from + 1 : from;
    int count = (to - first) * width;
    if (length >= 0 && (varying ? count > length : count != length)) {
      throw new BadValueException("has " + count + " bits, which does not fit " + declared);
    }
    for (int at = first; at < to; at++) {
      int digit = Character.digit(text[at], 1 << width);
      if (digit < 0) {
        throw new BadValueException("is not a bit string, such as 1010 or x0A");
      }
      for (int shift = width - 1; shift >= 0; shift--) {
        out.append('0' + ((digit >> shift) & 1));
      }
    }
    return true;
  }

  @Override
  public boolean fromJson(JsonKind kind, byte[] text, int from, int to, Bytes out)
      throws BadValueException {
    if (kind == JsonKind.BOOLEAN) {
      return fromText(new byte[] {(byte) (text[from] == 't' ? '1' : '0')}, 0, 1, out);
    }
    return super.fromJson(kind, text, from, to, out);
  }
}
