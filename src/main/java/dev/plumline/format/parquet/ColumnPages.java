package dev.plumline.format.parquet;

import static dev.plumline.format.parquet.ParquetDamage.require;

import dev.plumline.format.SeekableContent;
import java.io.IOException;
import java.util.zip.CRC32;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.apache.parquet.io.ParquetDecodingException;
import org.apache.parquet.io.api.Binary;
import org.jspecify.annotations.Nullable;

/** The pages of one column in one row group. It holds its dictionary and one page at a time. */
final class ColumnPages implements PageReader {
  /** The heap that the pages of all of a row group's columns take at once. */
  static final class Budget {
    private static final long LIMIT = Math.min(512 << 20, Runtime.getRuntime().maxMemory() / 4);

    private long held;

    private void take(long bytes) {
      held += bytes;
      if (held > LIMIT) {
        throw new ParquetDamage(
            "has a page that would bring the row group's pages to %d MiB at once, past the limit of %d MiB (a quarter of the heap, and at most 512 MiB); the file is damaged, or needs smaller pages"
                .formatted(held >> 20, LIMIT >> 20));
      }
    }
  }

  private static final int READ_AHEAD_OF_ALL = 16 << 20;

  /** What parquet-java's objects for a dictionary's entry take. */
  private static final int ENTRY_BYTES = 64;

  private final ColumnDescriptor column;
  private final ColumnMetaData chunk;
  private final ChunkInput in;
  private final Budget budget;
  private @Nullable PageHeader peeked;
  private long heldByPage;

  ColumnPages(
      SeekableContent file,
      long end,
      ColumnDescriptor column,
      ColumnMetaData chunk,
      int columns,
      Budget budget) {
    this.column = column;
    this.chunk = chunk;
    this.budget = budget;
    long dictionary = chunk.getDictionary_page_offset();
    long data = chunk.getData_page_offset();
    long readAhead = Math.min(chunk.getTotal_compressed_size(), READ_AHEAD_OF_ALL / columns);
    long start = dictionary > 0 && dictionary < data ? dictionary : data;
    in = new ChunkInput(file, start, end, (int) Math.max(64, readAhead));
  }

  @Override
  public long getTotalValueCount() {
    return chunk.getNum_values();
  }

  @Override
  public @Nullable DictionaryPage readDictionaryPage() {
    try {
      PageHeader header = nextHeader();
      if (header.getType() != PageType.DICTIONARY_PAGE) {
        peeked = header;
        return null;
      }
      int entries = header.getDictionary_page_header().getNum_values();
      int size = header.getUncompressed_page_size();
      require(entries >= 0 && entries <= size, "has a dictionary with more entries than bytes");
      boolean ofBytes = column.getPrimitiveType().getPrimitiveTypeName().javaType == Binary.class;
      budget.take(size + (ofBytes ? size + (long) entries * ENTRY_BYTES : 8L * entries));
      byte[] page = PageCodecs.unpack(chunk.getCodec(), body(header, 0)[1], size);
      return new DictionaryPage(
          BytesInput.from(page), entries, known(header.getDictionary_page_header().getEncoding()));
    } catch (IOException e) {
      throw new ParquetDecodingException(e);
    }
  }

  @Override
  public DataPage readPage() {
    try {
      PageHeader header = peeked != null ? peeked : nextHeader();
      peeked = null;
      return switch (header.getType()) {
        case DATA_PAGE -> firstVersion(header, header.getData_page_header());
        case DATA_PAGE_V2 -> secondVersion(header, header.getData_page_header_v2());
        default -> throw new ParquetDamage("has a page of an unexpected kind");
      };
    } catch (IOException e) {
      throw new ParquetDecodingException(e);
    }
  }

  private PageHeader nextHeader() throws IOException {
    PageHeader header = Util.readPageHeader(in);
    require(header.getUncompressed_page_size() >= 0, "has a page of a negative size");
    return header;
  }

  private DataPage firstVersion(PageHeader header, DataPageHeader about) throws IOException {
    hold(header, about.getNum_values(), about.getEncoding());
    int size = header.getUncompressed_page_size();
    byte[] page = PageCodecs.unpack(chunk.getCodec(), body(header, 0)[1], size);
    PageRuns runs = new PageRuns(page, about.getNum_values());
    runs.sizedLevels(about.getRepetition_level_encoding(), column.getMaxRepetitionLevel());
    runs.sizedLevels(about.getDefinition_level_encoding(), column.getMaxDefinitionLevel());
    runs.data(about.getEncoding());
    return new DataPageV1(
        BytesInput.from(page),
        about.getNum_values(),
        size,
        null,
        known(about.getRepetition_level_encoding()),
        known(about.getDefinition_level_encoding()),
        known(about.getEncoding()));
  }

  /** Its levels stand before its data, and are never compressed. */
  private DataPage secondVersion(PageHeader header, DataPageHeaderV2 about) throws IOException {
    hold(header, about.getNum_values(), about.getEncoding());
    int repetitions = about.getRepetition_levels_byte_length();
    int definitions = about.getDefinition_levels_byte_length();
    byte[][] body = body(header, Math.addExact(repetitions, definitions));
    byte[] levels = body[0];
    byte[] data =
        PageCodecs.unpack(
            about.isIs_compressed() ? chunk.getCodec() : CompressionCodec.UNCOMPRESSED,
            body[1],
            header.getUncompressed_page_size() - levels.length);
    PageRuns runs = new PageRuns(levels, about.getNum_values());
    runs.levels(column.getMaxRepetitionLevel(), repetitions);
    runs.levels(column.getMaxDefinitionLevel(), definitions);
    new PageRuns(data, about.getNum_values()).data(about.getEncoding());
    return DataPageV2.uncompressed(
        about.getNum_rows(),
        about.getNum_nulls(),
        about.getNum_values(),
        BytesInput.from(levels, 0, repetitions),
        BytesInput.from(levels, repetitions, definitions),
        known(about.getEncoding()),
        BytesInput.from(data),
        null);
  }

  /** Counts a data page in the place of the one before. Deltas are all decoded at once. */
  private void hold(PageHeader header, int values, org.apache.parquet.format.Encoding encoding) {
    require(values >= 0, "has a page with a negative count");
    long decoded = encoding.name().startsWith("DELTA") ? 16L * values : 0;
    long needed = header.getUncompressed_page_size() + decoded;
    budget.take(needed - heldByPage);
    heldByPage = needed;
  }

  /** A page's stored bytes, in two parts of which the first has this length. */
  private byte[][] body(PageHeader header, int first) throws IOException {
    int length = header.getCompressed_page_size();
    require(length <= Budget.LIMIT && first <= length, "has a page of an impossible size");
    byte[][] parts = {in.take(first), in.take(length - first)};
    if (header.isSetCrc()) {
      CRC32 crc = new CRC32();
      crc.update(parts[0]);
      crc.update(parts[1]);
      require((int) crc.getValue() == header.getCrc(), "has a page whose checksum is wrong");
    }
    return parts;
  }

  private static Encoding known(org.apache.parquet.format.Encoding stored) {
    return Encoding.valueOf(stored.name());
  }
}
