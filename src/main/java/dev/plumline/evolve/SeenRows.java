package dev.plumline.evolve;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.value.Converter.JsonKind;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The fields, and the kinds of value in each, that a table is known to need no change for. This is
 * what every row passes, so each field remembers the one that followed it last time.
 */
final class SeenRows {
  private static final int MOST_FIELDS = 4096;
  private static final int LONGEST_NAME = 1024;

  private static final class Seen {
    final String name;
    int kinds;
    @Nullable Seen next;

    Seen(String name) {
      this.name = name;
    }
  }

  private final List<String> pointers;
  private final Map<String, Seen> fields = new HashMap<>();
  private final Seen start = new Seen("");
  private final int[] pointedKinds;

  /** The numbers of fields that whole rows have had. With another, the source may have lost one. */
  private final BitSet widths = new BitSet();

  SeenRows(List<String> pointers) {
    this.pointers = pointers;
    pointedKinds = new int[pointers.size()];
  }

  /** Whether the row has nothing new. One that is {@code whole} has all of its source's fields. */
  boolean covers(JsonValue row, boolean whole) throws BadRecordException {
    Seen before = start;
    int width = 0;
    for (JsonValue field = row.children(); field != null; field = field.next) {
      Seen seen = before.next;
      if (seen == null || !seen.name.equals(field.name)) {
        seen = fields.get(field.name);
        before.next = seen;
      }
      if (seen == null || (seen.kinds & bit(field)) == 0) {
        return false;
      }
      before = seen;
      width++;
    }
    for (int i = 0; i < pointedKinds.length; i++) {
      if ((bit(Findings.at(row, pointers.get(i))) & ~pointedKinds[i]) != 0) {
        return false;
      }
    }
    return !whole || widths.get(width);
  }

  void add(JsonValue row, boolean whole) throws BadRecordException {
    if (fields.size() >= MOST_FIELDS) {
      fields.clear();
      start.next = null;
    }
    int width = 0;
    for (JsonValue field = row.children(); field != null; field = field.next) {
      if (field.name.length() <= LONGEST_NAME && ++width <= MOST_FIELDS) {
        fields.computeIfAbsent(field.name, Seen::new).kinds |= bit(field);
      }
    }
    for (int i = 0; i < pointedKinds.length; i++) {
      pointedKinds[i] |= bit(Findings.at(row, pointers.get(i)));
    }
    if (whole) {
      widths.set(width);
    }
  }

  @SuppressWarnings("EnumOrdinal")
  private static int bit(@Nullable JsonValue value) {
    if (value == null) {
      return 0;
    }
    JsonKind kind = value.kind;
    return kind == null ? 1 : 2 << kind.ordinal();
  }
}
