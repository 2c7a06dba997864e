package dev.plumline.value.binary;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter;
import java.util.HexFormat;

/** uuid. It may come in braces, and with a hyphen after any four digits. */
public final class UuidConverter extends Converter {
  public UuidConverter() {
    super("uuid");
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    boolean braces = to - from > 2 && text[from] == '{' && text[to - 1] == '}';
    int at = braces ? from + 1 : from;
    int end = braces ? to - 1 : to;
    int digits = 0;
    for (; digits < 32 && at < end; digits++) {
      if (digits > 0 && digits % 4 == 0 && text[at] == '-' && at + 1 < end) {
        at++;
      }
      if (!HexFormat.isHexDigit(text[at])) {
        break;
      }
      if (digits >= 8 && digits <= 20 && digits % 4 == 0) {
        out.append('-');
      }
      out.append(text[at++] | 0x20);
    }
    if (digits < 32 || at < end) {
      throw new BadValueException("is not a UUID");
    }
    return true;
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    for (int at = from; at < to; at += stored[at] == '-' ? 1 : 2) {
      if (stored[at] != '-') {
        out.append(Ascii.hexPair(stored, at));
      }
    }
  }
}
