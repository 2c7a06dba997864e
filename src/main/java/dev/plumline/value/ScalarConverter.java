package dev.plumline.value;

/** What most types share: a JSON scalar is read as its text, and values compare by their bytes. */
public abstract class ScalarConverter implements Converter {
  private final String family;

  public ScalarConverter(String family) {
    this.family = family;
  }

  @Override
  public boolean fromJson(JsonKind kind, byte[] text, int from, int to, Bytes out)
      throws BadValueException {
    if (kind == JsonKind.OBJECT || kind == JsonKind.ARRAY) {
      throw new BadValueException("is not a single value; pick one with a JSON Pointer in fields");
    }
    return fromText(text, from, to, out);
  }

  @Override
  public void key(byte[] stored, int from, int to, Bytes out) {
    sortKey(stored, from, to, out);
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    out.append(stored, from, to).append(0);
  }

  @Override
  public void toJson(byte[] stored, int from, int to, Bytes out) {
    Ascii.appendJsonString(stored, from, to, out);
  }

  @Override
  public boolean checked() {
    return true;
  }

  @Override
  public final String family() {
    return family;
  }

  /** Appends the low bytes of a signed number so that they sort as the numbers do. */
  public static void appendSigned(long number, int size, Bytes out) {
    long shifted = number ^ (1L << (8 * size - 1));
    for (int shift = 8 * (size - 1); shift >= 0; shift -= 8) {
      out.append((int) (shifted >>> shift));
    }
  }
}
