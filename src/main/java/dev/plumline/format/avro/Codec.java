package dev.plumline.format.avro;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.zip.CRC32;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.XZInputStream;
import org.xerial.snappy.Snappy;

/** How the blocks of a container file are compressed. */
enum Codec {
  NULL,
  DEFLATE,
  SNAPPY,
  ZSTANDARD,
  BZIP2,
  XZ;

  /** Enough for the highest level of xz. */
  private static final int XZ_MEMORY_KIB = 70 << 10;

  /** Its word in a file's header. */
  String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** A block's content, or null if that has more than so many bytes. */
  byte @Nullable [] unpack(byte[] block, int most) throws IOException {
    InputStream packed = new ByteArrayInputStream(block);
    return switch (this) {
      case NULL -> block;
      case DEFLATE -> inflate(packed, most);
      case SNAPPY -> snappy(block, most);
      case ZSTANDARD -> all(new ZstdInputStreamNoFinalizer(packed), most);
      case BZIP2 -> all(new BZip2CompressorInputStream(packed), most);
      case XZ -> all(new XZInputStream(packed, XZ_MEMORY_KIB), most);
    };
  }

  private static byte @Nullable [] inflate(InputStream packed, int most) throws IOException {
    Inflater inflater = new Inflater(true);
    try {
      return all(new InflaterInputStream(packed, inflater, 8192), most);
    } finally {
      inflater.end();
    }
  }

  /** The block ends with the checksum of its content. */
  private static byte @Nullable [] snappy(byte[] block, int most) throws IOException {
    int end = block.length - Integer.BYTES;
    if (end <= 0) {
      throw new IOException("it is too short");
    }
    int length = Snappy.uncompressedLength(block, 0, end);
    if (length < 0 || length > most) {
      return null;
    }
    byte[] content = new byte[length];
    Snappy.uncompress(block, 0, end, content, 0);
    CRC32 checksum = new CRC32();
    checksum.update(content);
    if ((int) checksum.getValue() != ByteBuffer.wrap(block).getInt(end)) {
      throw new IOException("its checksum is wrong");
    }
    return content;
  }

  private static byte @Nullable [] all(InputStream unpacked, int most) throws IOException {
    try (unpacked) {
      byte[] content = unpacked.readNBytes(most);
      return unpacked.read() < 0 ? content : null;
    }
  }
}
