package dev.plumline.export;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.plumline.change.Cells;
import dev.plumline.export.ExportLayout.FileColumn;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.value.Ascii;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Writes rows as JSON lines or CSV. */
final class LineFormat implements RowFormat {
  private static final byte[] NULL = "null".getBytes(US_ASCII);
  private static final byte[] UPSERT = RowFormat.op(true).getBytes(US_ASCII);
  private static final byte[] DELETE = RowFormat.op(false).getBytes(US_ASCII);

  private final boolean csv;
  private final int[] places;
  private final byte[][] leads;
  private final Converter[] converters;

  LineFormat(Plan plan, Feed feed, List<FileColumn> fields, boolean csv) {
    this.csv = csv;
    places = fields.stream().mapToInt(FileColumn::place).toArray();
    leads = new byte[places.length][];
    for (int i = 0; i < places.length; i++) {
      Bytes lead = new Bytes().append(i > 0 ? "," : csv ? "" : "{");
      if (!csv) {
        lead.append('"').append(JsonStringEncoder.getInstance().quoteAsUTF8(fields.get(i).name()));
        lead.append("\":");
      }
      leads[i] = lead.toArray();
    }
    converters = new Converter[feed.target().columns().size()];
    Arrays.setAll(converters, place -> plan.converter(feed, feed.target().columns().get(place)));
  }

  /** For a reject's record: JSON with all of the row's columns that are not absent. */
  static String record(Plan plan, Feed feed, Cells row) {
    List<FileColumn> fields = new ArrayList<>();
    for (int place = 0; place < feed.target().tableColumns().size(); place++) {
      if (!row.absent(place)) {
        fields.add(new FileColumn(feed.target().columns().get(place).name(), "", place));
      }
    }
    if (fields.isEmpty()) {
      return "{}";
    }
    Bytes line = new Bytes();
    new LineFormat(plan, feed, fields, false).append(row, new Bytes(), true, 0, line);
    return line.toString().stripTrailing();
  }

  /** The first line of each file, or nothing. */
  static byte[] header(ExportLayout layout) {
    Bytes out = new Bytes();
    if (layout.header()) {
      for (FileColumn field : layout.fields()) {
        byte[] name = field.name().getBytes(UTF_8);
        appendCsv(name, 0, name.length, out.length() == 0 ? out : out.append(','));
      }
      out.append('\n');
    }
    return out.toArray();
  }

  @Override
  public void append(Cells row, Bytes prefix, boolean live, long sequence, Bytes out) {
    for (int i = 0; i < places.length; i++) {
      out.append(leads[i]);
      switch (places[i]) {
        case FileColumn.PREFIX -> appendText(prefix.array(), prefix.length(), out);
        case FileColumn.OP -> appendText(live ? UPSERT : DELETE, UPSERT.length, out);
        case FileColumn.SEQUENCE -> out.appendDecimal(sequence);
        default -> appendValue(row, places[i], out);
      }
    }
    (csv ? out : out.append('}')).append('\n');
  }

  private void appendValue(Cells row, int place, Bytes out) {
    if (csv) {
      if (row.hasValue(place)) {
        appendCsv(row.array(), row.from(place), row.to(place), out);
      }
    } else if (row.hasValue(place)) {
      converters[place].toJson(row.array(), row.from(place), row.to(place), out);
    } else {
      out.append(NULL);
    }
  }

  private void appendText(byte[] text, int length, Bytes out) {
    if (csv) {
      appendCsv(text, 0, length, out);
    } else {
      Ascii.appendJsonString(text, 0, length, out);
    }
  }

  /** Quotes the empty string, which is NULL otherwise, and {@code \.}, which ends a COPY. */
  private static void appendCsv(byte[] text, int from, int to, Bytes out) {
    boolean quoted = from == to || (text[from] == '\\' && to > from + 1 && text[from + 1] == '.');
    for (int at = from; at < to && !quoted; at++) {
      quoted = text[at] == ',' || text[at] == '"' || text[at] == '\n' || text[at] == '\r';
    }
    if (!quoted) {
      out.append(text, from, to);
      return;
    }
    out.append('"');
    for (int at = from; at < to; at++) {
      (text[at] == '"' ? out.append('"') : out).append(text[at]);
    }
    out.append('"');
  }
}
