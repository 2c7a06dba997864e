package dev.plumline.export;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.schema.MessageType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns a closed file's {@link PackedRows} into Parquet. A Parquet file cannot be saved half
 * written and then continued, so it is made in one go, on the local disk.
 */
final class ParquetEncoder {
  private static final Logger LOG = LoggerFactory.getLogger(ParquetEncoder.class);

  /** Of packed rows. A row group is on the heap until it is whole. */
  private static final long ROW_GROUP_BYTES =
      Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 64);

  /** So many row groups are on one process's heap at most. */
  private static final Semaphore AT_ONCE =
      new Semaphore(Math.min(8, Runtime.getRuntime().availableProcessors()));

  private static final int LONGEST_STATISTIC = 64;

  private final PartFile rows;
  private final ParquetLayout layout;
  private final ParquetColumn[] columns;
  private final MessageType schema;
  private final ParquetProperties properties =
      ParquetProperties.builder()
          .withSizeStatisticsEnabled(false)
          .withStatisticsTruncateLength(LONGEST_STATISTIC)
          .build();

  /** Surveys the rows. */
  ParquetEncoder(PartFile rows, ParquetLayout layout) throws IOException {
    this.rows = rows;
    this.layout = layout;
    columns =
        layout.fields().stream()
            .map(field -> new ParquetColumn(field.name(), field.type()))
            .toArray(ParquetColumn[]::new);
    try (PackedRows in = new PackedRows(rows, 0, rows.size())) {
      while (in.hasMore()) {
        for (ParquetColumn column : columns) {
          if (in.nextField()) {
            column.survey(in.array(), in.from(), in.to());
          }
        }
      }
    }
    schema = new MessageType("row", Arrays.stream(columns).map(ParquetColumn::field).toList());
    for (int i = 0; i < columns.length; i++) {
      if (columns[i].demoted()) {
        LOG.warn(
            "Column {} of {} is text in a file under {}, since its Parquet type cannot hold one of the values",
            layout.fields().get(i).name(),
            rows.kind().table(),
            rows.kind().root() + rows.prefix());
      }
    }
  }

  /** Gives the Parquet file, or several if one would be too large. Each lasts for that call. */
  void encode(ThrowingConsumer<PartFile, IOException> finished) throws IOException {
    encode(0, rows.size(), finished);
  }

  private void encode(long start, long end, ThrowingConsumer<PartFile, IOException> finished)
      throws IOException {
    PartFile file = rows.sibling();
    long middle;
    try {
      write(start, end, file);
      middle = file.size() > layout.maxSize() ? middle(start, end) : end;
      if (middle == end) {
        finished.accept(file);
      }
    } finally {
      file.drop();
    }
    if (middle < end) {
      encode(start, middle, finished);
      encode(middle, end, finished);
    }
  }

  /** Where a row starts near the middle; the end if there is only one. */
  private long middle(long start, long end) throws IOException {
    try (PackedRows in = new PackedRows(rows, start, end)) {
      long last = end;
      while (in.offset() < (start + end + 1) / 2) {
        for (int i = 0; i < columns.length; i++) {
          in.nextField();
        }
        last = in.hasMore() ? in.offset() : last;
      }
      return last;
    }
  }

  private void write(long start, long end, PartFile file) throws IOException {
    try {
      AT_ONCE.acquire();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Stopped while writing a Parquet file");
    }
    try (PackedRows in = new PackedRows(rows, start, end);
        ParquetFileWriter out =
            new ParquetFileWriter(
                new PartOutput(file),
                schema,
                ParquetFileWriter.Mode.CREATE,
                ROW_GROUP_BYTES,
                0,
                LONGEST_STATISTIC,
                LONGEST_STATISTIC,
                true)) {
      out.start();
      while (in.hasMore()) {
        writeRowGroup(in, out);
      }
      out.end(Map.of());
    } finally {
      AT_ONCE.release();
    }
  }

  private void writeRowGroup(PackedRows in, ParquetFileWriter out) throws IOException {
    try (ColumnChunkPageWriteStore pages =
            new ColumnChunkPageWriteStore(
                new PageCompressor(layout.compression()),
                schema,
                properties.getAllocator(),
                LONGEST_STATISTIC,
                true);
        ColumnWriteStore values = properties.newColumnWriteStore(schema, pages)) {
      List<ColumnDescriptor> leaves = schema.getColumns();
      for (int i = 0; i < columns.length; i++) {
        columns[i].into(values.getColumnWriter(leaves.get(i)));
      }
      long count = 0;
      for (long full = in.offset() + ROW_GROUP_BYTES; in.hasMore() && in.offset() < full; count++) {
        for (ParquetColumn column : columns) {
          if (in.nextField()) {
            column.write(in.array(), in.from(), in.to());
          } else {
            column.writeNull();
          }
        }
        values.endRecord();
      }
      out.startBlock(count);
      values.flush();
      pages.flushToFileWriter(out);
      out.endBlock();
    }
  }
}
