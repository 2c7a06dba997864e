package dev.plumline.format.cdc;

import dev.plumline.value.BadValueException;
import dev.plumline.value.ColumnType;
import java.math.BigInteger;
import java.util.HexFormat;

/** Spells a bit string that came as an unsigned number, and so without its leading zeros. */
public final class BitStrings {
  private BitStrings() {}

  /** The text for a column of this type, given how many bits the source has, or 0 if unknown. */
  public static String text(BigInteger bits, int width, ColumnType type) throws BadValueException {
    if (type.isNumber() || type.name().equals("bool")) {
      if (bits.bitLength() > Long.SIZE) {
        throw new BadValueException("has more than 64 bits, too many for a number");
      }
      return bits.toString();
    }
    int length = Math.max(bits.bitLength(), Math.max(1, width));
    if (type.name().equals("bytea")) {
      // A bit set above the value keeps its zero bytes, and takes a byte that is left out.
      byte[] bytes = bits.setBit((length + 7) / 8 * 8).toByteArray();
      return "\\x" + HexFormat.of().formatHex(bytes, 1, bytes.length);
    }
    StringBuilder digits = new StringBuilder(length);
    for (int place = length - 1; place >= 0; place--) {
      digits.append(bits.testBit(place) ? '1' : '0');
    }
    return digits.toString();
  }
}
