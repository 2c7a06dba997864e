package dev.plumline.format.parquet;

import static dev.plumline.format.parquet.ParquetDamage.require;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.format.Encoding;

/**
 * Checks the lengths within a page by which parquet-java allocates arrays. It trusts them, so five
 * wrong bytes could take gigabytes.
 */
final class PageRuns {
  private static final String TOO_LONG = "has a page with a run of values longer than the page";

  /** The most by which a writer pads the last run or block. */
  private static final int PADDING = 1 << 16;

  private final ByteBuffer page;
  private final int values;

  PageRuns(byte[] page, int values) {
    this.page = ByteBuffer.wrap(page).order(ByteOrder.LITTLE_ENDIAN);
    this.values = values;
  }

  /** Passes over levels that follow their length, as in a page of the first version. */
  void sizedLevels(Encoding encoding, int maxLevel) {
    int width = BytesUtils.getWidthFromMaxInt(maxLevel);
    if (maxLevel > 0 && encoding == Encoding.RLE) {
      runs(width, page.getInt());
    } else {
      skip(((long) values * width + 7) / 8);
    }
  }

  void levels(int maxLevel, int length) {
    runs(BytesUtils.getWidthFromMaxInt(maxLevel), length);
  }

  void data(Encoding encoding) {
    if (!page.hasRemaining()) {
      return;
    }
    switch (encoding) {
      case PLAIN_DICTIONARY, RLE_DICTIONARY -> runs(page.get(), page.remaining());
      case RLE -> runs(1, page.getInt());
      case DELTA_BINARY_PACKED, DELTA_LENGTH_BYTE_ARRAY -> deltas();
      case DELTA_BYTE_ARRAY -> {
        deltas();
        deltas();
      }
      default -> {}
    }
  }

  private void runs(int width, int length) {
    require(width >= 0 && length >= 0 && length <= page.remaining(), TOO_LONG);
    int end = page.position() + length;
    for (long count = 0; count < values && page.position() < end; ) {
      long header = varint();
      boolean packed = (header & 1) == 1;
      long run = header >>> 1;
      require(!packed || run * Math.max(width, 1) <= end - page.position() + PADDING, TOO_LONG);
      count += packed ? 8 * run : run;
      page.position(
          (int) Math.min(end, page.position() + (packed ? run * width : (width + 7) / 8)));
    }
    page.position(end);
  }

  private void deltas() {
    long block = varint();
    long parts = varint();
    long count = varint();
    require(parts > 0 && parts <= block && block <= PADDING && count <= values, TOO_LONG);
    varint();
    for (long left = count - 1; left > 0; ) {
      varint();
      int widths = page.position();
      skip(parts);
      for (int part = 0; part < parts && left > 0; part++, left -= block / parts) {
        skip(block / parts * (page.get(widths + part) & 0xFF) / 8);
      }
    }
  }

  private void skip(long length) {
    page.position((int) Math.min(page.limit(), page.position() + length));
  }

  /** One that is too large for an int, as a length never is, comes out as the largest. */
  private long varint() {
    long number = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = page.get();
      number |= (next & 0x7FL) << Math.min(shift, 35);
      if (next >= 0) {
        return Math.min(number, 0xFFFF_FFFFL);
      }
    }
  }
}
