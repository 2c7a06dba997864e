package dev.plumline.console;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rows of text in aligned columns. */
public final class TextTable {
  /** A longer value sticks out, so that it does not widen every row. */
  private static final int WIDEST = 60;

  private final List<String> headings = new ArrayList<>();
  private final BitSet numeric = new BitSet();
  private final List<List<String>> rows = new ArrayList<>();
  private int @Nullable [] widths;

  public TextTable column(String heading, boolean number) {
    numeric.set(headings.size(), number);
    headings.add(oneLine(heading));
    return this;
  }

  public TextTable numbers(String... names) {
    Arrays.stream(names).forEach(name -> column(name, true));
    return this;
  }

  /** Adds a row. A count is written with its thousands set apart. */
  public void add(List<?> row) {
    rows.add(row.stream().map(TextTable::cell).toList());
  }

  private static String cell(Object value) {
    return value instanceof Long count ? Console.number(count) : oneLine(value.toString());
  }

  /** The rows added since the last call. The first call sets the widths and gives the headings. */
  public String take() {
    StringJoiner text = new StringJoiner("\n");
    int[] set = widths;
    if (set == null) {
      set = IntStream.range(0, headings.size()).map(this::widest).toArray();
      widths = set;
      text.add(line(headings, set));
      text.add(line(Arrays.stream(set).mapToObj("-"::repeat).toList(), set));
    }
    for (List<String> row : rows) {
      text.add(line(row, set));
    }
    rows.clear();
    return text.toString();
  }

  private int widest(int column) {
    return Stream.concat(Stream.of(headings), rows.stream())
        .mapToInt(row -> Math.min(WIDEST, width(row.get(column))))
        .max()
        .orElse(0);
  }

  private String line(List<String> cells, int[] set) {
    StringJoiner line = new StringJoiner("  ");
    for (int i = 0; i < cells.size(); i++) {
      String cell = cells.get(i);
      String padding = " ".repeat(Math.max(0, set[i] - width(cell)));
      line.add(numeric.get(i) ? padding + cell : i == cells.size() - 1 ? cell : cell + padding);
    }
    return line.toString();
  }

  public static String oneLine(String text) {
    return text.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t");
  }

  /** The cells that a terminal gives the text: two for East Asian characters, none for accents. */
  private static int width(String text) {
    int width = 0;
    for (int point : text.codePoints().toArray()) {
      boolean wide =
          (point >= 0x2E80 && point <= 0xA4CF)
              || (point >= 0xAC00 && point <= 0xD7A3)
              || (point >= 0xFF01 && point <= 0xFF60)
              || (point >= 0x1F300 && point <= 0x1FAFF)
              || Character.isIdeographic(point);
      if (Character.getType(point) != Character.NON_SPACING_MARK) {
        width += wide ? 2 : 1;
      }
    }
    return width;
  }
}
