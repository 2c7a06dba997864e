package dev.plumline.source.jdbc;

import dev.plumline.change.Origin;
import dev.plumline.message.Message;
import dev.plumline.message.Message.Place;
import dev.plumline.schema.SourceShape;
import dev.plumline.upstream.SourceDatabase;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.connector.jdbc.core.datastream.source.reader.extractor.ResultExtractor;
import org.jspecify.annotations.Nullable;

/** Makes a message of each row, for one reader, which runs one part of a query at a time. */
final class QueryRows implements ResultExtractor<Message> {
  private static final long serialVersionUID = 1L;

  /** The rows in a first fetch, before anything is known of their size. */
  private static final int FIRST_FETCH = 16;

  private static final int MOST_ROWS_IN_FETCH = 4096;
  private static final int CHARACTERS_IN_FETCH = 4 << 20;

  private final SourceDatabase.Engine engine;
  private final QueryConnection connection;
  private final boolean positional;
  private final boolean sizesFetches;
  private transient ColumnText[] columns = new ColumnText[0];
  private transient List<String> names = List.of();
  private transient List<Integer> bitStrings = List.of();
  private transient @Nullable SourceShape shape;
  private String source = "";
  private long file;
  private long row;
  private long widestRow;

  QueryRows(boolean positional, SourceDatabase database, QueryConnection connection) {
    this.engine = database.engine();
    this.connection = connection;
    this.positional = positional;
    this.sizesFetches = !database.streamsByRow();
  }

  static List<String> labels(ResultSetMetaData result) throws SQLException {
    List<String> labels = new ArrayList<>();
    for (int column = 1; column <= result.getColumnCount(); column++) {
      labels.add(result.getColumnLabel(column));
    }
    return List.copyOf(labels);
  }

  /** The rows that follow are those of the part with this id, as {@link QueryParts} gave it. */
  void begin(String part) {
    int space = part.indexOf(' ');
    file = Long.parseLong(part.substring(0, space));
    source = part.substring(space + 1) + ":";
    row = 0;
    widestRow = 0;
  }

  @Override
  public Message extract(ResultSet result) throws SQLException {
    QueryReader.Row read = read(result);
    Message.Fields fields = read.fields();
    if (read.width() > Message.MAX_BYTES) {
      return Message.Unreadable.oversized(fields.place(), fields.text());
    }
    return read.flaw() == null
        ? fields
        : new Message.Unreadable(fields.place(), read.flaw(), fields.text());
  }

  /** The current row, with as many of its values as can be read. */
  QueryReader.Row read(ResultSet result) throws SQLException {
    if (row++ == 0) {
      describe(result.getMetaData());
    }
    @Nullable String[] values = new String[columns.length];
    long width = columns.length;
    String flaw = null;
    for (int i = 0; i < values.length; i++) {
      try {
        String value = columns[i].getter().get(result, i + 1);
        values[i] = value;
        width += value == null ? 0 : value.length();
      } catch (SQLException | DateTimeException e) {
        // The row has been fetched, so the value is at fault: MySQL keeps dates such as 2024-02-00.
        flaw =
            "column %s cannot be read (%s); cast it to text in source.query to see it"
                .formatted(result.getMetaData().getColumnLabel(i + 1), e.getMessage());
      }
    }
    if (width > widestRow && sizesFetches) {
      widestRow = width;
      result.setFetchSize(
          (int) Math.max(1, Math.min(MOST_ROWS_IN_FETCH, CHARACTERS_IN_FETCH / width)));
    }
    Place place = new Place(Message.QUERY_TOPIC, file, new Origin(source, row), 0, 0);
    return new QueryReader.Row(
        new Message.Fields(place, names, values, null, null, bitStrings, shape), width, flaw);
  }

  private void describe(ResultSetMetaData result) throws SQLException {
    names = positional ? List.of() : labels(result);
    columns = new ColumnText[result.getColumnCount()];
    for (int i = 0; i < columns.length; i++) {
      columns[i] = ColumnText.of(engine, connection.clock(), result, i + 1);
    }
    bitStrings =
        IntStream.range(0, columns.length).filter(i -> columns[i].isBitString()).boxed().toList();
    shape = positional ? null : shape(engine, result);
  }

  static SourceShape shape(SourceDatabase.Engine engine, ResultSetMetaData result)
      throws SQLException {
    List<SourceShape.Field> fields = new ArrayList<>();
    for (int column = 1; column <= result.getColumnCount(); column++) {
      String type =
          ColumnText.of(engine, ServerClock.UTC, result, column).targetType(result, column);
      fields.add(new SourceShape.Field(result.getColumnLabel(column), type, false));
    }
    return SourceShape.ofMessage(fields);
  }

  static int firstFetch(SourceDatabase database) {
    return database.streamsByRow() ? Integer.MIN_VALUE : FIRST_FETCH;
  }
}
