package dev.plumline.value.binary;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter;
import java.util.HexFormat;

/** bytea, read in the hex or the escape format and stored in hex. */
public final class ByteaConverter extends Converter {
  public ByteaConverter() {
    super("bytea");
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    out.append('\\').append('x');
    if (to - from >= 2 && text[from] == '\\' && text[from + 1] == 'x') {
      fromHex(text, from + 2, to, out);
    } else {
      fromEscapes(text, from, to, out);
    }
    return true;
  }

  private static void fromHex(byte[] text, int from, int to, Bytes out) throws BadValueException {
    for (int at = Ascii.start(text, from, to); at < to; at = Ascii.start(text, at + 2, to)) {
      if (at + 1 == to || !HexFormat.isHexDigit(text[at]) || !HexFormat.isHexDigit(text[at + 1])) {
        throw new BadValueException("is not pairs of hex digits after \\x");
      }
      out.append(text[at] | 0x20).append(text[at + 1] | 0x20);
    }
  }

  private static void fromEscapes(byte[] text, int from, int to, Bytes out)
      throws BadValueException {
    int at = from;
    while (at < to) {
      if (text[at] != '\\') {
        Ascii.appendHex(text[at++], out);
      } else if (at + 1 < to && text[at + 1] == '\\') {
        Ascii.appendHex('\\', out);
        at += 2;
      } else {
        int octal =
            at + 3 < to
                ? octal(text[at + 1], 4) << 6 | octal(text[at + 2], 8) << 3 | octal(text[at + 3], 8)
                : -1;
        if (octal < 0) {
          throw new BadValueException(
              "has a backslash that starts no bytea escape; double it, or write hex after \\x");
        }
        Ascii.appendHex(octal, out);
        at += 4;
      }
    }
  }

  private static int octal(byte digit, int below) {
    return Character.digit(digit, below);
  }

  /** The bytes themselves. A zero is followed by 1, so that two zeros can end the value. */
  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    for (int at = from + 2; at < to; at += 2) {
      int value = Ascii.hexPair(stored, at);
      out.append(value);
      if (value == 0) {
        out.append(1);
      }
    }
    out.append(0).append(0);
  }
}
