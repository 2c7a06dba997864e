package dev.plumline.format.parquet;

import dev.plumline.change.Origin;
import dev.plumline.format.InputFile;
import dev.plumline.format.MessageReader;
import dev.plumline.format.SeekableContent;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.text.UnreadableFileException;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonBuilder;
import dev.plumline.message.Message;
import dev.plumline.schema.SourceShape;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/**
 * The rows in a share of a Parquet file's row groups. Each has its number in the whole file, so
 * source order does not depend on who reads it.
 */
public final class ParquetRows implements MessageReader {
  public static final SourceFormat FORMAT =
      new SourceFormat(
          "parquet", Set.of(Trait.SPLIT), ParquetRows::open, source -> new ParquetValues());

  private final SeekableContent content;
  private final InputFile file;
  private final ParquetFooter footer;
  private final JsonBuilder json = new JsonBuilder(1);
  private final SourceShape shape;
  private final RowAssembly assembly;
  private final String topic;
  private final String source;
  private final int endGroup;
  private int nextGroup;
  private long row;
  private long rowsInGroup;
  private long rowInGroup;

  private ParquetRows(SeekableContent content, InputFile file) throws IOException {
    this.content = content;
    this.file = file;
    footer = ParquetFooter.read(content);
    ParquetField root = ParquetField.rowOf(footer.schema());
    shape = ParquetShape.of(root);
    assembly = new RowAssembly(root, json);
    topic = InputFile.topic(file.name());
    source = file.name() + ":";
    nextGroup = content.share().from(footer.rowGroups().size());
    endGroup = content.share().to(footer.rowGroups().size());
    row = footer.rowsBefore(nextGroup);
  }

  private static MessageReader open(InputStream content, InputFile file) throws IOException {
    try {
      return new ParquetRows((SeekableContent) content, file);
    } catch (ParquetDamage e) {
      throw new UnreadableFileException(file.name(), "it " + e.getMessage());
    }
  }

  @Override
  public @Nullable Message next() throws IOException {
    try {
      while (rowInGroup == rowsInGroup) {
        if (nextGroup == endGroup) {
          return null;
        }
        enter(footer.rowGroups().get(nextGroup++));
      }
      Message message = read();
      row++;
      return message;
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (RuntimeException | StackOverflowError e) {
      throw new UnreadableFileException(
          file.name(),
          "row group %d %s. Rows %d to %d are not read"
              .formatted(
                  nextGroup, ParquetDamage.reasonOf(e), row + 1, footer.rowsBefore(endGroup)));
    }
  }

  private void enter(RowGroup group) {
    rowInGroup = 0;
    rowsInGroup = group.getNum_rows();
    List<ColumnCursor> cursors = assembly.cursors;
    ColumnPages.Budget budget = new ColumnPages.Budget();
    for (int i = 0; rowsInGroup > 0 && i < cursors.size(); i++) {
      ColumnCursor cursor = cursors.get(i);
      ColumnMetaData chunk = group.getColumns().get(i).getMeta_data();
      cursor.open(
          () ->
              new ColumnPages(
                  content, footer.start(), cursor.column, chunk, cursors.size(), budget),
          footer.writer());
    }
  }

  private Message read() {
    Message.Place place =
        new Message.Place(topic, file.number(), new Origin(source, row + 1), 0, 0);
    rowInGroup++;
    Message message;
    try {
      json.begin();
      assembly.writeRow();
      message = new Message.Typed(place, json.finish(), shape, null);
    } catch (BadRecordException e) {
      assembly.cursors.forEach(cursor -> cursor.skipRow(rowInGroup));
      message = new Message.Unreadable(place, e.reason(), json.soFar());
    }
    if (rowInGroup == rowsInGroup) {
      assembly.cursors.forEach(cursor -> cursor.requireEnd(rowsInGroup));
    }
    return message;
  }

  @Override
  public void close() throws IOException {
    content.close();
  }
}
