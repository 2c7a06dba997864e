package dev.plumline.format.csv;

import dev.plumline.format.csv.RowParser.ParsedRow;
import dev.plumline.format.text.ReadBuffer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Tells the titles above a header by their looks, for a table that has no names to look for. In
 * doubt a line is no title, since rows that do not fit it are rejects, and so not lost.
 */
final class CsvTitles {
  private static final int SEARCHED_LINES = 12;

  /**
   * A line under the delimiter that cuts it into the most cells.
   *
   * @param cells without the empty ones at its end
   * @param width with them
   */
  private record Line(int cells, int width) {}

  private CsvTitles() {}

  /**
   * How many lines are titles. They have at most half of the header's cells, and either an empty
   * line follows them or a spreadsheet has filled them up with delimiters.
   */
  static int count(ReadBuffer buffer, Collection<RowParser> parsers) throws IOException {
    List<Line> lines = firstLines(buffer, parsers);
    int widest = 0;
    for (int at = 1; at + 1 < lines.size(); at++) {
      Line above = lines.get(at - 1);
      Line header = lines.get(at);
      widest = Math.max(widest, above.cells());
      boolean apart = above.cells() == 0 || (above.width() == header.width() && above.width() > 2);
      if (apart
          && widest > 0
          && 2 * widest <= header.cells()
          && lines.get(at + 1).width() == header.width()) {
        return at;
      }
    }
    return 0;
  }

  /** They end before a row that has several lines. */
  private static List<Line> firstLines(ReadBuffer buffer, Collection<RowParser> parsers)
      throws IOException {
    List<Line> lines = new ArrayList<>();
    for (int offset = 0; lines.size() < SEARCHED_LINES && buffer.at(offset) >= 0; ) {
      Line line = null;
      for (RowParser parser : parsers) {
        ParsedRow row = parser.parse(offset);
        if (row.lines() > 1) {
          return lines;
        }
        Line own = new Line(CsvHeader.cells(row).size(), row.values().length);
        line = line == null || own.width() > line.width() ? own : line;
      }
      int end = buffer.lineEnd(offset);
      if (line == null || end == ReadBuffer.TOO_LONG) {
        break;
      }
      lines.add(line);
      offset = buffer.nextLine(end);
    }
    return lines;
  }
}
