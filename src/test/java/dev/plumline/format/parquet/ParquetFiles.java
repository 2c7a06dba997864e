package dev.plumline.format.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.FileShare;
import dev.plumline.format.InputFile;
import dev.plumline.format.MessageReader;
import dev.plumline.format.SeekableContent;
import dev.plumline.message.Message;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.GroupWriter;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/** Writes files of any schema with parquet-java, and reads files as the source does. */
public final class ParquetFiles {
  private ParquetFiles() {}

  /** One row group, not compressed and with no checksums. */
  static void write(
      Path file, ParquetProperties.WriterVersion version, String fields, List<Consumer<Group>> rows)
      throws IOException {
    MessageType schema = MessageTypeParser.parseMessageType("message m {" + fields + "}");
    ParquetProperties properties = ParquetProperties.builder().withWriterVersion(version).build();
    try (ParquetFileWriter out =
            new ParquetFileWriter(
                new LocalOutputFile(file),
                schema,
                ParquetFileWriter.Mode.OVERWRITE,
                1 << 20,
                0,
                64,
                64,
                false);
        ColumnChunkPageWriteStore pages =
            new ColumnChunkPageWriteStore(
                new Uncompressed(), schema, properties.getAllocator(), 64, false);
        ColumnWriteStore columns = properties.newColumnWriteStore(schema, pages)) {
      RecordConsumer records = new ColumnIOFactory().getColumnIO(schema).getRecordWriter(columns);
      for (Consumer<Group> row : rows) {
        Group group = new SimpleGroup(schema);
        row.accept(group);
        new GroupWriter(records, schema).write(group);
      }
      records.flush();
      out.start();
      out.startBlock(rows.size());
      columns.flush();
      pages.flushToFileWriter(out);
      out.endBlock();
      out.end(Map.of());
    }
  }

  /** Each message lasts for its call. */
  public static void read(byte[] file, FileShare share, Consumer<Message.Data> out)
      throws IOException {
    InputFile input = new InputFile("in.parquet", 0, UTF_8, null, List.of());
    try (MessageReader reader = ParquetRows.FORMAT.cutter().open(new Held(file, share), input)) {
      for (Message message = reader.next(); message != null; message = reader.next()) {
        out.accept((Message.Data) message);
      }
    }
  }

  /** Each row as JSON with single quotes, after its reason if it is a reject. */
  static List<String> rows(byte[] file) throws IOException {
    List<String> rows = new ArrayList<>();
    read(
        file,
        FileShare.WHOLE,
        message ->
            rows.add(
                (message instanceof Message.Unreadable bad ? bad.reason() + ": " : "")
                    + new String(message.text(), UTF_8).replace('"', '\'')));
    return rows;
  }

  private static final class Held extends SeekableContent {
    private final byte[] bytes;
    private final FileShare share;

    Held(byte[] bytes, FileShare share) {
      this.bytes = bytes;
      this.share = share;
    }

    @Override
    public FileShare share() {
      return share;
    }

    @Override
    public long size() {
      return bytes.length;
    }

    @Override
    public int readAt(long position, byte[] target, int offset, int length) {
      System.arraycopy(bytes, (int) position, target, offset, length);
      return length;
    }

    @Override
    public int read() {
      throw new UnsupportedOperationException("Parquet is read by position");
    }

    @Override
    public int read(byte[] target, int offset, int length) {
      return read();
    }
  }

  private static final class Uncompressed implements BytesInputCompressor {
    @Override
    public BytesInput compress(BytesInput page) {
      return page;
    }

    @Override
    public CompressionCodecName getCodecName() {
      return CompressionCodecName.UNCOMPRESSED;
    }

    @Override
    public void release() {}
  }
}
