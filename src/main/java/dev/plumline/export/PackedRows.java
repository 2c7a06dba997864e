package dev.plumline.export;

import dev.plumline.export.ExportLayout.FileColumn;
import dev.plumline.value.Bytes;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/**
 * The rows of an unfinished Parquet file, which checkpoints store, and a reader of them. A row is
 * its fields in order: each a varint, 0 for null or else its length plus one, and its stored form.
 */
final class PackedRows implements Closeable {
  private static final int BUFFER_BYTES = 1 << 16;

  private final InputStream in;
  private final long end;
  private byte[] buffer = new byte[BUFFER_BYTES];
  private long base;
  private int filled;
  private int from;
  private int at;

  /** Reads the rows between two offsets of a file. */
  PackedRows(PartFile part, long start, long end) throws IOException {
    this.in = part.read();
    this.end = end;
    in.skipNBytes(start);
    base = start;
  }

  /** Writes rows of these fields. */
  static RowFormat format(List<FileColumn> fields) {
    int[] places = fields.stream().mapToInt(FileColumn::place).toArray();
    Bytes made = new Bytes();
    return (row, prefix, live, sequence, out) -> {
      for (int place : places) {
        switch (place) {
          case FileColumn.PREFIX -> append(prefix, out);
          case FileColumn.OP -> append(made.clear().append(RowFormat.op(live)), out);
          case FileColumn.SEQUENCE -> append(made.clear().appendDecimal(sequence), out);
          default -> {
            if (row.hasValue(place)) {
              append(row.array(), row.from(place), row.to(place), out);
            } else {
              out.append(0);
            }
          }
        }
      }
    };
  }

  private static void append(Bytes text, Bytes out) {
    append(text.array(), 0, text.length(), out);
  }

  private static void append(byte[] stored, int from, int to, Bytes out) {
    out.appendVarint(to - from + 1L).append(stored, from, to);
  }

  long offset() {
    return base + at;
  }

  boolean hasMore() {
    return offset() < end;
  }

  /** Turns to the next field, and says whether it has a value. */
  boolean nextField() throws IOException {
    int size = 0;
    for (int shift = 0; ; shift += 7) {
      need(1);
      byte next = buffer[at++];
      size |= (next & 0x7F) << shift;
      if (next >= 0) {
        break;
      }
    }
    int length = Math.max(0, size - 1);
    need(length);
    from = at;
    at += length;
    return size > 0;
  }

  byte[] array() {
    return buffer;
  }

  int from() {
    return from;
  }

  int to() {
    return at;
  }

  private void need(int length) throws IOException {
    if (length <= filled - at) {
      return;
    }
    byte[] next = length > buffer.length ? new byte[length] : buffer;
    System.arraycopy(buffer, at, next, 0, filled - at);
    buffer = next;
    base += at;
    filled -= at;
    at = 0;
    filled += in.readNBytes(buffer, filled, buffer.length - filled);
    if (filled < length) {
      throw new EOFException("An unfinished export file ends within a row");
    }
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
