package dev.plumline.value.text;

import dev.plumline.value.Ascii;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.ParseOptions;
import java.util.HashMap;
import java.util.Map;

/** An enum. The database judges its labels, since one may be added while the job runs. */
public final class EnumConverter extends TextConverter {
  private static final int AFTER_KNOWN_LABELS = 0xFF;

  private final Map<String, Integer> positions = new HashMap<>();

  public EnumConverter(ColumnType type, ParseOptions options) {
    super("enum", options, NAME_BYTES);
    type.labels().forEach(label -> positions.put(label, positions.size()));
  }

  /** Whether the sort form that begins here is a label's place, and not the name of a new one. */
  public static boolean isKnown(byte[] forms, int from) {
    return forms[from] != (byte) AFTER_KNOWN_LABELS;
  }

  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    Integer position = positions.get(Ascii.string(stored, from, to));
    if (position != null) {
      out.appendSortable(position);
    } else {
      super.sortKey(stored, from, to, out.append(AFTER_KNOWN_LABELS));
    }
  }
}
