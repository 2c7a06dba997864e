package dev.plumline.value.binary;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter;

/** boolean, stored as {@code true} or {@code false}. */
public final class BooleanConverter extends Converter {
  private static final byte[] TRUE = "true".getBytes(UTF_8);
  private static final byte[] FALSE = "false".getBytes(UTF_8);
  private static final String[] WORDS = {"true", "false", "1", "0", "yes", "no", "on", "off"};

  public BooleanConverter() {
    super("boolean");
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    int start = Ascii.start(text, from, to);
    int end = Ascii.end(text, start, to);
    // Any start of a word will do, except one that "on" and "off" share.
    if (!Ascii.abbreviates(text, start, end, "o")) {
      for (int i = 0; i < WORDS.length; i++) {
        if (Ascii.abbreviates(text, start, end, WORDS[i])) {
          out.append(i % 2 == 0 ? TRUE : FALSE);
          return true;
        }
      }
    }
    throw new BadValueException("is not a boolean; write true or false, yes or no, 1 or 0");
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    out.append(stored[from]);
  }

  @Override
  public void toJson(byte[] stored, int from, int to, Bytes out) {
    out.append(stored, from, to);
  }
}
