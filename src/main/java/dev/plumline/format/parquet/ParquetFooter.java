package dev.plumline.format.parquet;

import static dev.plumline.format.parquet.ParquetDamage.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.plumline.format.SeekableContent;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.parquet.VersionParser;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * The end of a file, which says what it holds and where.
 *
 * @param start its place in the file, where the pages end
 * @param writer by which parquet-java works around the faults of old writers
 */
record ParquetFooter(
    long start,
    MessageType schema,
    List<RowGroup> rowGroups,
    VersionParser.@Nullable ParsedVersion writer) {
  private static final int MAX_BYTES = 32 << 20;
  private static final int MAX_DEPTH = 200;
  private static final int MAX_COLUMNS = 10_000;
  private static final int MAGIC = 4;
  private static final int TAIL = 8;
  private static final String ENCRYPTED = "is encrypted, which Plumline does not read";

  /** Throws {@link ParquetDamage}, or {@link IOException} if the store fails. */
  static ParquetFooter read(SeekableContent file) throws IOException {
    long size = file.size();
    require(size >= MAGIC + TAIL, "is too short for Parquet: it has " + size + " bytes");
    byte[] tail = new byte[TAIL];
    file.readAt(size - TAIL, tail, 0, TAIL);
    String magic = new String(tail, TAIL - MAGIC, MAGIC, ISO_8859_1);
    require(!magic.equals("PARE"), ENCRYPTED);
    require(
        magic.equals("PAR1"),
        "does not end with a Parquet footer (the magic bytes PAR1), so it is cut short, still being written, or not Parquet; check source.format");
    long length = ByteBuffer.wrap(tail).order(ByteOrder.LITTLE_ENDIAN).getInt() & 0xFFFF_FFFFL;
    require(
        length > 0 && length <= size - MAGIC - TAIL,
        "has a broken footer: its length is given as %d bytes, in a file of %d"
            .formatted(length, size));
    require(length <= MAX_BYTES, "has a footer larger than the limit of 32 MiB");
    byte[] bytes = new byte[(int) length];
    long start = size - TAIL - length;
    file.readAt(start, bytes, 0, bytes.length);
    try {
      return of(start, Util.readFileMetaData(new ByteArrayInputStream(bytes), bytes.length));
    } catch (ParquetDamage e) {
      throw e;
    } catch (IOException | RuntimeException | StackOverflowError e) {
      throw new ParquetDamage("has a broken footer, which " + ParquetDamage.reasonOf(e));
    }
  }

  private static ParquetFooter of(long start, FileMetaData stored) throws IOException {
    require(!stored.isSetEncryption_algorithm(), ENCRYPTED);
    int columns = countColumns(stored.getSchema());
    for (RowGroup group : stored.getRow_groups()) {
      require(
          group.getNum_rows() >= 0 && group.getColumnsSize() == columns,
          "has a broken footer: a row group does not fit its schema");
      for (ColumnChunk chunk : group.getColumns()) {
        require(chunk.isSetMeta_data(), "has a broken footer: a column has no place in the file");
        require(
            !chunk.isSetFile_path() || chunk.getFile_path().isEmpty(),
            "only describes other files; leave it out of source.path");
      }
    }
    FileMetaData bare = new FileMetaData(stored.getVersion(), stored.getSchema(), 0, List.of());
    MessageType schema =
        new ParquetMetadataConverter().fromParquetMetadata(bare).getFileMetaData().getSchema();
    return new ParquetFooter(start, schema, stored.getRow_groups(), writer(stored));
  }

  /** Walks the flat list that a schema is stored as, before anything recurses over it. */
  private static int countColumns(List<SchemaElement> schema) {
    Deque<Integer> childrenLeft = new ArrayDeque<>(List.of(schema.get(0).getNum_children()));
    int columns = 0;
    for (SchemaElement element : schema.subList(1, schema.size())) {
      while (childrenLeft.element() == 0) {
        childrenLeft.pop();
      }
      childrenLeft.push(childrenLeft.pop() - 1);
      require(
          childrenLeft.size() <= MAX_DEPTH, "has a schema nested more than " + MAX_DEPTH + " deep");
      if (element.isSetType()) {
        columns++;
      } else {
        require(element.getNum_children() > 0, "has a broken footer: a group has no fields");
        childrenLeft.push(element.getNum_children());
      }
    }
    require(columns > 0, "has no columns");
    require(columns <= MAX_COLUMNS, "has more than the limit of 10,000 columns");
    return columns;
  }

  private static VersionParser.@Nullable ParsedVersion writer(FileMetaData stored) {
    // The pattern backtracks, so it is not given a long text.
    if (!stored.isSetCreated_by() || stored.getCreated_by().length() > 200) {
      return null;
    }
    try {
      return VersionParser.parse(stored.getCreated_by());
    } catch (VersionParser.VersionParseException e) {
      return null;
    }
  }

  /** How many rows stand before a row group. */
  long rowsBefore(int rowGroup) {
    return rowGroups.subList(0, rowGroup).stream().mapToLong(RowGroup::getNum_rows).sum();
  }
}
