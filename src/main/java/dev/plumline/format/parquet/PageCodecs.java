package dev.plumline.format.parquet;

import static dev.plumline.format.parquet.ParquetDamage.require;

import com.github.luben.zstd.Zstd;
import io.airlift.compress.lz4.Lz4Decompressor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.format.CompressionCodec;
import org.brotli.dec.BrotliInputStream;
import org.xerial.snappy.Snappy;

/** Unpacks pages, each into no more room than its header asks for. */
final class PageCodecs {
  private PageCodecs() {}

  static byte[] unpack(CompressionCodec codec, byte[] packed, int size) throws IOException {
    boolean plain = codec == CompressionCodec.UNCOMPRESSED || packed.length == 0;
    byte[] page = plain ? packed : new byte[size];
    InputStream stream = new ByteArrayInputStream(packed);
    long found =
        switch (plain ? CompressionCodec.UNCOMPRESSED : codec) {
          case UNCOMPRESSED -> packed.length;
          case SNAPPY -> snappy(packed, page);
          case ZSTD -> Zstd.decompressByteArray(page, 0, size, packed, 0, packed.length);
          case GZIP -> whole(new GZIPInputStream(stream, 8192), page);
          case BROTLI -> whole(new BrotliInputStream(stream), page);
          case LZ4_RAW -> lz4(packed, page);
          case LZ4 -> oldLz4(packed, page);
          case LZO ->
              throw new ParquetDamage(
                  "is compressed with LZO, which Plumline does not read; write it with zstd or snappy");
        };
    require(found == size, "has a page that does not unpack to the size in its header");
    return page;
  }

  /** The library writes as many bytes as the block says, whatever room there is. */
  private static int snappy(byte[] packed, byte[] page) throws IOException {
    return Snappy.uncompressedLength(packed) == page.length
        ? Snappy.uncompress(packed, 0, packed.length, page, 0)
        : -1;
  }

  private static int lz4(byte[] packed, byte[] page) {
    return new Lz4Decompressor().decompress(packed, 0, packed.length, page, 0, page.length);
  }

  /** Reading past the page's end also makes gzip compare its checksum. */
  private static int whole(InputStream unpacked, byte[] page) throws IOException {
    try (unpacked) {
      int found = unpacked.readNBytes(page, 0, page.length);
      return unpacked.read() < 0 ? found : -1;
    }
  }

  /** Hadoop puts two sizes before each block. Other writers gave the name to one bare block. */
  private static int oldLz4(byte[] packed, byte[] page) {
    ByteBuffer frames = ByteBuffer.wrap(packed);
    int filled = 0;
    while (frames.hasRemaining()) {
      int size = frames.remaining() < 8 ? -1 : frames.getInt();
      int length = size < 0 ? -1 : frames.getInt();
      if (size > page.length - filled || length < 0 || length > frames.remaining()) {
        return lz4(packed, page);
      }
      filled +=
          new Lz4Decompressor().decompress(packed, frames.position(), length, page, filled, size);
      frames.position(frames.position() + length);
    }
    return filled;
  }
}
