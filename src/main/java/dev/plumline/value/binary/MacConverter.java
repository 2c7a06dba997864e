package dev.plumline.value.binary;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** macaddr and macaddr8, stored as pairs of digits between colons. */
public final class MacConverter extends Converter {
  private static final Pattern OCTETS =
      Pattern.compile("\\p{XDigit}{1,2}([:-])(\\p{XDigit}{1,2}\\1){4}\\p{XDigit}{1,2}");
  private static final Pattern PAIRS = Pattern.compile("\\p{XDigit}{2}([:.-]?\\p{XDigit}{2}){5,7}");
  private static final HexFormat COLONS = HexFormat.ofDelimiter(":");

  private final int digits;

  public MacConverter(ColumnType type) {
    super(type.name());
    digits = type.name().equals("macaddr8") ? 16 : 12;
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    String address = Ascii.folded(text, from, to);
    if (OCTETS.matcher(address).matches()) {
      address = address.replaceAll("\\b\\w\\b", "0$0");
    }
    String hex = PAIRS.matcher(address).matches() ? address.replaceAll("[:.-]", "") : "";
    if (hex.length() == 12 && digits == 16) {
      hex = hex.substring(0, 6) + "fffe" + hex.substring(6);
    }
    if (hex.length() != digits) {
      throw new BadValueException("is not a MAC address of " + digits / 2 + " bytes");
    }
    out.append(COLONS.formatHex(HexFormat.of().parseHex(hex)));
    return true;
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    for (int at = from; at < to; at += 3) {
      out.append(Ascii.hexPair(stored, at));
    }
  }
}
