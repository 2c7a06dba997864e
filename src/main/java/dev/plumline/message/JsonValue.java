package dev.plumline.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonPointer;
import dev.plumline.value.Ascii;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One value of a record, as a slice of the record's bytes. It is valid until its {@link
 * JsonDocument} reads the next record.
 */
public final class JsonValue {
  private final JsonDocument document;

  /** The field's name; empty for a root or an array's element. */
  public String name = "";

  /** The name's hash, kept here so that a search need not visit each name. */
  private int nameHash;

  /** Null for a null. */
  public @Nullable JsonKind kind;

  /** The bounds in {@link #bytes} of a string's content, or else of the JSON text. */
  public int from;

  public int to;

  /** A string's content where it is no slice of the record, as when it has escapes. */
  public byte @Nullable [] content;

  /**
   * The type, by its name in the catalog, of a binary format's value that the text was printed
   * from. Null if the text must be checked as any other.
   */
  public @Nullable String printedFrom;

  /** Whether a string holds half of a surrogate pair, which UTF-8 cannot write. */
  public boolean broken;

  /** Whether {@link #first} is known. */
  public boolean indexed;

  public @Nullable JsonValue first;
  public @Nullable JsonValue next;

  /**
   * A row's first field that the producer added to it. The others follow by {@link #next}. They are
   * not among its {@link #children}, so only what asks for one by name gets it.
   */
  public @Nullable JsonValue added;

  public JsonValue(JsonDocument document) {
    this.document = document;
  }

  public void rename(String newName) {
    name = newName;
    nameHash = newName.hashCode();
  }

  public byte[] bytes() {
    return content != null ? content : document.bytes();
  }

  public boolean isNull() {
    return kind == null;
  }

  public boolean is(JsonKind wanted) {
    return kind == wanted;
  }

  public boolean isTrue() {
    return kind == JsonKind.BOOLEAN && bytes()[from] == 't';
  }

  public String text() {
    return new String(bytes(), from, to - from, UTF_8);
  }

  /** A copy of its JSON text. */
  public byte[] json() {
    if (kind != JsonKind.STRING) {
      return Arrays.copyOfRange(bytes(), from, to);
    }
    Bytes quoted = new Bytes();
    Ascii.appendJsonString(bytes(), from, to, quoted);
    return quoted.toArray();
  }

  public boolean hasText(byte[] text) {
    return kind != null && Arrays.equals(bytes(), from, to, text, 0, text.length);
  }

  /** The value of a number or string that is 1 to 18 digits and nothing else; otherwise -1. */
  public long digits() {
    if (kind == null || to == from || to - from > 18) {
      return -1;
    }
    byte[] bytes = bytes();
    long value = 0;
    for (int at = from; at < to; at++) {
      if (bytes[at] < '0' || bytes[at] > '9') {
        return -1;
      }
      value = value * 10 + (bytes[at] - '0');
    }
    return value;
  }

  /** The first field of an object or element of an array. The others follow by {@link #next}. */
  public @Nullable JsonValue children() throws BadRecordException {
    if (!indexed) {
      document.index(this);
    }
    return first;
  }

  /** An array's element, from 0, if it has one there. */
  public @Nullable JsonValue element(int index) throws BadRecordException {
    JsonValue element = index < 0 ? null : children();
    for (int left = index; element != null && left > 0; left--) {
      element = element.next;
    }
    return element;
  }

  /** An object's field of exactly this name, even if it is null. */
  public @Nullable JsonValue field(String wanted) throws BadRecordException {
    JsonValue found = null;
    int hash = wanted.hashCode();
    for (JsonValue child = is(JsonKind.OBJECT) ? children() : null;
        child != null;
        child = child.next) {
      if (child.nameHash == hash && child.name.equals(wanted)) {
        if (found != null) {
          throw Rejects.repeated(wanted);
        }
        found = child;
      }
    }
    return found;
  }

  /** An object's field, unless it is absent or null. */
  public @Nullable JsonValue given(String wanted) throws BadRecordException {
    JsonValue found = field(wanted);
    return found == null || found.isNull() ? null : found;
  }

  /** The text of an object's field, unless it is absent or null. */
  public @Nullable String textOf(String wanted) throws BadRecordException {
    JsonValue found = given(wanted);
    return found == null ? null : found.text();
  }

  /** The {@link #digits} of an object's field; -1 if it is absent. */
  public long digitsOf(String wanted) throws BadRecordException {
    JsonValue found = field(wanted);
    return found == null ? -1 : found.digits();
  }

  /** An object's field that must be an object itself, unless it is absent or null. */
  public @Nullable JsonValue object(String wanted) throws BadRecordException {
    JsonValue found = given(wanted);
    return found == null ? null : found.asObject(wanted);
  }

  /** This value, which must be an object. {@code what} names it for the user. */
  public JsonValue asObject(String what) throws BadRecordException {
    if (!is(JsonKind.OBJECT)) {
      throw new BadRecordException(
          what + " is " + (isNull() ? "null" : Rejects.quoted(text())) + ", not a JSON object");
    }
    return this;
  }

  /** The element or field that a pointer's first step names. */
  public @Nullable JsonValue step(JsonPointer at) throws BadRecordException {
    return is(JsonKind.ARRAY) ? element(at.getMatchingIndex()) : field(at.getMatchingProperty());
  }
}
