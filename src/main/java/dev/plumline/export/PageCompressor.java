package dev.plumline.export;

import com.github.luben.zstd.Zstd;
import dev.plumline.config.ExportSpec.Compression;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.xerial.snappy.Snappy;

/** Packs Parquet's pages. parquet-java's own codecs need Hadoop. */
record PageCompressor(Compression compression) implements BytesInputCompressor {
  @Override
  public BytesInput compress(BytesInput page) throws IOException {
    return switch (compression) {
      case NONE -> page;
      case GZIP -> BytesInput.from(gzip(whole(page)));
      case SNAPPY -> BytesInput.from(Snappy.compress(whole(page)));
      case ZSTD -> BytesInput.from(Zstd.compress(whole(page)));
    };
  }

  private static byte[] whole(BytesInput page) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(Math.toIntExact(page.size()));
    page.writeAllTo(bytes);
    return bytes.toByteArray();
  }

  private static byte[] gzip(byte[] page) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed, 8192)) {
      out.write(page);
    }
    return packed.toByteArray();
  }

  @Override
  public CompressionCodecName getCodecName() {
    return switch (compression) {
      case NONE -> CompressionCodecName.UNCOMPRESSED;
      case GZIP -> CompressionCodecName.GZIP;
      case SNAPPY -> CompressionCodecName.SNAPPY;
      case ZSTD -> CompressionCodecName.ZSTD;
    };
  }

  @Override
  public void release() {}
}
