package dev.plumline.value;

/**
 * Converts the values of one column to their stored form: UTF-8 text, not escaped, that PostgreSQL
 * reads as the same value under any session settings. Slices are {@code from} inclusive, {@code to}
 * exclusive. One thread uses a converter. After a {@link BadValueException}, part of a value may
 * have been appended.
 *
 * <p>Stored forms, key forms and sort forms are kept in savepoints, so they never change.
 */
public abstract class Converter {
  /** The JSON values other than null. The bytes are a string's content, or else the JSON text. */
  public enum JsonKind {
    STRING,
    NUMBER,
    BOOLEAN,
    OBJECT,
    ARRAY
  }

  private final String family;
  private boolean exact;

  protected Converter(String family) {
    this.family = family;
  }

  /**
   * Appends the stored form of valid UTF-8 text. False, with nothing appended, if the text means
   * NULL.
   */
  public abstract boolean fromText(byte[] text, int from, int to, Bytes out)
      throws BadValueException;

  /** As {@link #fromText}, for a value in plain JSON. Most types read a scalar as its text. */
  public boolean fromJson(JsonKind kind, byte[] text, int from, int to, Bytes out)
      throws BadValueException {
    if (kind == JsonKind.OBJECT || kind == JsonKind.ARRAY) {
      throw new BadValueException("is not a single value; pick one with a JSON Pointer in fields");
    }
    return fromText(text, from, to, out);
  }

  /** Has it refuse the values that it would round or cut, or take them again. */
  public void setExact(boolean exact) {
    this.exact = exact;
  }

  protected final boolean exact() {
    return exact;
  }

  /** The refusal of a value that only an exact converter refuses. */
  protected static BadValueException inexact() {
    return new BadValueException("would be rounded or cut");
  }

  /** Appends bytes that are equal for two stored values just when the database finds them equal. */
  public void key(byte[] stored, int from, int to, Bytes out) {
    sortKey(stored, from, to, out);
  }

  /**
   * Appends bytes that sort, unsigned, as the database sorts the values. No result is a prefix of
   * another.
   */
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    out.append(stored, from, to).append(0);
  }

  /** Appends a stored value as JSON that {@link #fromJson} reads back to the same value. */
  public void toJson(byte[] stored, int from, int to, Bytes out) {
    Ascii.appendJsonString(stored, from, to, out);
  }

  /**
   * Whether the database is sure to take every stored form. If not, the column is staged as text.
   */
  public boolean checked() {
    return true;
  }

  /**
   * Names the key and sort forms. Two types of one family give the same forms for the same value.
   */
  public String family() {
    return family;
  }
}
