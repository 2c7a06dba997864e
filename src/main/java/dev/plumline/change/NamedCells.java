package dev.plumline.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.schema.Column;
import dev.plumline.value.Bytes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@link Cells} as text by column name, which outlasts a change of the table. Null is NULL. */
public final class NamedCells {
  private NamedCells() {}

  public static Map<String, @Nullable String> of(byte[] encoded, List<Column> columns) {
    Cells cells = new Cells(columns.size()).over(encoded);
    Map<String, @Nullable String> values = new LinkedHashMap<>();
    for (int place = 0; place < columns.size(); place++) {
      if (cells.hasValue(place)) {
        int from = cells.from(place);
        values.put(
            columns.get(place).name(), new String(encoded, from, cells.to(place) - from, UTF_8));
      } else if (!cells.absent(place)) {
        values.put(columns.get(place).name(), null);
      }
    }
    return values;
  }

  /** Leaves out the values that have no column. */
  public static byte[] encode(Map<String, @Nullable String> values, List<Column> columns) {
    Bytes cells = new Bytes();
    for (int place = 0; place < columns.size(); place++) {
      String value = values.get(columns.get(place).name());
      if (value != null) {
        byte[] stored = value.getBytes(UTF_8);
        Cells.append(cells, place, stored, 0, stored.length);
      } else if (values.containsKey(columns.get(place).name())) {
        Cells.appendNull(cells, place);
      }
    }
    return cells.toArray();
  }
}
