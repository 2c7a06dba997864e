package dev.plumline.format.json;

import java.util.BitSet;

/**
 * Finds where one JSON value ends, a byte at a time. A sound value ends where its brackets balance.
 * One that proves broken ends before its <em>sibling</em>: the first later line that opens an
 * object in the column where the value itself began. So a lost bracket or quote costs one record.
 */
final class JsonExtent {
  /** Deeper than any record may be. Beyond this, brackets are only counted. */
  private static final int TRACKED_DEPTH = 256;

  private final boolean inArray;
  private final long firstColumn;
  private final BitSet arrays = new BitSet();
  private long depth;
  private long length;
  private long column;
  private long sibling = -1;
  private int previous;
  private boolean container;
  private boolean inString;
  private boolean escaped;
  private boolean lineIsBlank;
  private boolean broken;
  private boolean cutShort;

  /** Members are not indented, so a column cannot tell a sibling from a nested object. */
  private boolean flat;

  JsonExtent(boolean inArray, long firstColumn) {
    this.inArray = inArray;
    this.firstColumn = firstColumn;
  }

  /** The value's length, once it has ended. */
  long length() {
    return length;
  }

  /** Whether the file ended inside the value. */
  boolean cutShort() {
    return cutShort;
  }

  /** The bytes so far are gone, and the value cannot end among them. */
  void forgetSibling() {
    sibling = -1;
  }

  /**
   * Takes the next byte, or -1 at the end of the file, and says whether the length is now known.
   */
  boolean endsWith(int b) {
    if (b < 0) {
      cutShort = depth > 0 && sibling < 0;
      length = sibling < 0 ? length : sibling;
      return true;
    }
    if (depth == 0 && length > 0 && endsBareValue(b)) {
      return true;
    }
    if (b == '\n' || b == '\r') {
      broken |= inString;
      inString = false;
      escaped = false;
      lineIsBlank = true;
      column = -1;
    } else if (inString) {
      inString = escaped || b != '"';
      escaped = !escaped && b == '\\';
    } else if (b != ' ' && b != '\t') {
      structure(b);
      previous = b;
      lineIsBlank = false;
    }
    if (broken && sibling >= 0) {
      length = sibling;
      return true;
    }
    column++;
    length++;
    return container && depth == 0;
  }

  private boolean endsBareValue(int b) {
    return b == '\n' || b == '\r' || (inArray && !inString && (b == ',' || b == ']'));
  }

  private void structure(int b) {
    switch (b) {
      case '"' -> {
        inString = true;
        flat |= lineIsBlank && column <= firstColumn;
      }
      case '{', '[' -> {
        container |= length == 0;
        if (b == '{' && depth > 0) {
          nestedObject();
        }
        broken |= ++depth > TRACKED_DEPTH;
        if (depth <= TRACKED_DEPTH) {
          arrays.set((int) depth, b == '[');
        }
      }
      case '}', ']' -> {
        broken |= depth == 0 || insideArray() != (b == ']');
        depth = Math.max(0, depth - 1);
      }
      default -> {}
    }
  }

  private void nestedObject() {
    boolean misplaced = previous != ':' && previous != '[' && !(previous == ',' && insideArray());
    boolean outdented = column < firstColumn && !insideArray();
    boolean aligned = lineIsBlank && !flat && (column == firstColumn || outdented);
    boolean nextElement = misplaced && inArray && depth == 1 && previous == ',';
    broken |= misplaced;
    if (sibling < 0 && (aligned || nextElement)) {
      sibling = length;
    }
  }

  private boolean insideArray() {
    return depth > TRACKED_DEPTH || arrays.get((int) depth);
  }
}
