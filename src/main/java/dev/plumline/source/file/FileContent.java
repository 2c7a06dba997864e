package dev.plumline.source.file;

import dev.plumline.change.FileShare;
import dev.plumline.db.Wait;
import dev.plumline.format.SeekableContent;
import java.io.BufferedInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.flink.core.fs.FSDataInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A file's bytes, unpacked if its name ends in {@code .gz}. A failure of the store, which may pass,
 * is told from damage to the file, which will not.
 */
final class FileContent extends SeekableContent {
  /** The file is not sound gzip. */
  static final class DamagedException extends IOException {
    private static final long serialVersionUID = 1L;

    private DamagedException(String path, IOException cause) {
      super(
          "Cannot unpack %s: it is cut short, damaged or not gzip%s"
              .formatted(path, cause.getMessage() == null ? "" : " (" + cause.getMessage() + ")"),
          cause);
    }
  }

  private final String path;
  private final LongConsumer progress;
  private final Supplier<Wait> waits;
  private final FileShare share;
  private final FSDataInputStream file;
  private final StoreStream stored = new StoreStream();
  private @Nullable InputStream content;

  /**
   * Opens a file by its {@link FileShare} key, and reports its bytes, as stored, while they are
   * read. Each call to the store is a wait.
   */
  FileContent(String key, LongConsumer progress, Supplier<Wait> waits) throws IOException {
    this.path = FileShare.pathOf(key);
    this.share = FileShare.of(key);
    this.progress = progress;
    this.waits = waits;
    try (Wait unused = waits.get()) {
      this.file = InputStore.of(path).open(path);
    }
  }

  @Override
  public int read() throws IOException {
    return readOne(this);
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    try {
      if (content == null) {
        content = path.toLowerCase(Locale.ROOT).endsWith(".gz") ? unpack() : stored;
      }
      return content.read(target, offset, length);
    } catch (IOException e) {
      throw stored.failed ? e : new DamagedException(path, e);
    }
  }

  @Override
  public FileShare share() {
    return share;
  }

  @Override
  public long size() throws IOException {
    try (Wait unused = waits.get()) {
      InputStore.Item item = InputStore.of(path).find(path);
      if (item == null) {
        throw new FileNotFoundException(path);
      }
      return item.size();
    }
  }

  @Override
  public int readAt(long position, byte[] target, int offset, int length) throws IOException {
    try (Wait unused = waits.get()) {
      file.seek(position);
    }
    return stored.readNBytes(target, offset, length);
  }

  @SuppressWarnings("deprecation") // Its successor is newer than the copy in Flink's distribution.
  private InputStream unpack() throws IOException {
    return new GzipCompressorInputStream(new BufferedInputStream(stored, 64 << 10), true);
  }

  @Override
  public void close() throws IOException {
    (content != null ? content : stored).close();
  }

  private static int readOne(InputStream in) throws IOException {
    byte[] one = new byte[1];
    return in.read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
  }

  private final class StoreStream extends InputStream {
    private boolean failed;

    @Override
    public int read() throws IOException {
      return readOne(this);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      try (Wait unused = waits.get()) {
        int count = file.read(target, offset, length);
        progress.accept(Math.max(count, 0));
        return count;
      } catch (IOException e) {
        failed = true;
        throw e;
      }
    }

    @Override
    public void close() throws IOException {
      file.close();
    }
  }
}
