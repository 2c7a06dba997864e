package dev.plumline.value.text;

import dev.plumline.value.Ascii;
import dev.plumline.value.Bytes;
import dev.plumline.value.ParseOptions;

/** citext, which keeps its letter case and is compared without it. */
public final class CitextConverter extends TextConverter {
  public CitextConverter(ParseOptions options) {
    super("citext", options, Integer.MAX_VALUE);
  }

  @Override
  public void key(byte[] stored, int from, int to, Bytes out) {
    // The database lowers each character by itself, which String.toLowerCase does not.
    int[] lower = Ascii.string(stored, from, to).codePoints().map(Character::toLowerCase).toArray();
    out.append(new String(lower, 0, lower.length));
  }
}
