package dev.plumline.format.parquet;

import static dev.plumline.format.parquet.ParquetDamage.require;

import dev.plumline.format.SeekableContent;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/**
 * The bytes of one column in one row group, read ahead so that an object store gets few requests.
 * Only a failure of the store is an {@link UncheckedIOException}.
 */
final class ChunkInput extends InputStream {
  private static final String CUT = "has a page that runs past the end of the data";

  private final SeekableContent file;
  private final long end;
  private final byte[] buffer;
  private long fetched;
  private int at;
  private int filled;

  /** Its {@code end} is that of all pages, since old writers give a column too few bytes. */
  ChunkInput(SeekableContent file, long start, long end, int readAhead) {
    require(start > 0 && start < end, "is placed outside the file by a broken footer");
    this.file = file;
    this.end = end;
    this.buffer = new byte[readAhead];
    this.fetched = start;
  }

  @Override
  public int read() {
    if (at == filled) {
      fetch();
    }
    return buffer[at++] & 0xFF;
  }

  @Override
  public int read(byte[] target, int offset, int length) {
    if (at == filled) {
      fetch();
    }
    int count = Math.min(length, filled - at);
    System.arraycopy(buffer, at, target, offset, count);
    at += count;
    return count;
  }

  byte[] take(int length) throws IOException {
    require(length >= 0 && length <= end - fetched + filled - at, CUT);
    byte[] bytes = new byte[length];
    readNBytes(bytes, 0, length);
    return bytes;
  }

  private void fetch() {
    try {
      filled = file.readAt(fetched, buffer, 0, (int) Math.min(buffer.length, end - fetched));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    at = 0;
    fetched += filled;
    require(filled > 0, CUT);
  }
}
