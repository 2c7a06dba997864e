package dev.plumline.fold;

import dev.plumline.format.TargetColumn;
import dev.plumline.value.Ascii;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.number.Decimal;
import dev.plumline.value.number.NumberConverter;
import dev.plumline.value.text.EnumConverter;
import java.util.List;
import java.util.Set;

/**
 * How the sort forms of one {@code order-by} value are built, as far as it takes to find and
 * rewrite an enum's among them. An enum's form is its label's place, which a new label can shift.
 *
 * @param family its converter's
 * @param labels those of an enum, or of an array's enum; else empty
 */
record SortForm(String family, List<String> labels) {
  /** The form of a field that is no column. */
  static final SortForm UNTYPED = new SortForm("untyped", List.of());

  private static final Set<String> DELIMITED =
      Set.of("text", "citext", "enum", "untyped", NumberConverter.EXACT);

  static SortForm of(TargetColumn column) {
    ColumnType type = column.type();
    return new SortForm(
        column.converter().family(),
        type.element() == null ? type.labels() : type.element().labels());
  }

  /** Whether {@link #copy} can tell where such a form ends. */
  boolean delimited() {
    return width() > 0 || DELIMITED.contains(family);
  }

  /**
   * Appends the form that begins here, as it would be made today, and gives its end.
   *
   * @param earlier the labels under which it was made
   */
  int copy(byte[] forms, int from, List<String> earlier, Bytes out) {
    int to = end(forms, from);
    int place = labels.isEmpty() ? -1 : place(forms, from, to, earlier);
    if (place < 0) {
      out.append(forms, from, to);
    } else {
      out.appendSortable(place);
    }
    return to;
  }

  private int place(byte[] forms, int from, int to, List<String> earlier) {
    if (!EnumConverter.isKnown(forms, from)) {
      return labels.indexOf(Ascii.string(forms, from + 1, to - 1));
    }
    int was = 0;
    for (int at = from + 1; at < to; at++) {
      was = was << 8 | (forms[at] & 0xFF);
    }
    // A label that was renamed follows the nearest one before it that was not.
    for (int known = Math.min(was, earlier.size() - 1); known >= 0; known--) {
      int place = labels.indexOf(earlier.get(known));
      if (place >= 0) {
        return place + was - known;
      }
    }
    return was;
  }

  /** The length that all forms of the family have, or 0. */
  private int width() {
    return switch (family) {
      case "boolean" -> 1;
      case "date" -> 4;
      case "time" -> 5;
      case "timetz", "timestamp", "timestamptz", "float" -> 8;
      case "uuid" -> 16;
      default -> 0;
    };
  }

  private int end(byte[] forms, int from) {
    if (width() > 0) {
      return from + width();
    }
    if (!EnumConverter.isKnown(forms, from) || family.endsWith("text")) {
      int at = from;
      while (forms[at] != 0) {
        at++;
      }
      return at + 1;
    }
    return family.equals("enum") ? from + 1 + forms[from] : Decimal.sortKeyEnd(forms, from);
  }
}
