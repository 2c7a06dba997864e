package dev.plumline.export;

import dev.plumline.change.Receipt;
import dev.plumline.change.StoredJson;
import dev.plumline.db.Waits;
import java.io.BufferedOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import java.util.zip.GZIPOutputStream;
import org.apache.flink.core.fs.RecoverableFsDataOutputStream;
import org.apache.flink.core.fs.RecoverableWriter;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * A file that is whole in the store, but not visible: a multipart upload that lacks only its
 * completion, or a local file with a hidden name. This record is a receipt's handle.
 *
 * @param file its path below the root
 * @param bounded whether its run ends with a success marker
 * @param patienceMillis how long a store that is away is waited for
 * @param recoverable Flink's own, versioned, note of it
 */
record Upload(String root, String file, boolean bounded, long patienceMillis, byte[] recoverable) {
  /** The most bytes in a file's name. */
  static final int LONGEST_NAME = "part-20000101T000000Z-0123456789abcdef.jsonl.gz".length();

  private static final StoredJson<Upload> HANDLE =
      new StoredJson<>("An export file's handle", Upload.class);
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);
  private static final int BUFFER_BYTES = 1 << 16;

  static Upload of(byte[] handle) throws IOException {
    return HANDLE.fromBytes(handle);
  }

  /** Stores a file. Each attempt starts afresh under a new name. */
  static Receipt.Exported store(PartFile part, boolean bounded, Waits waits, Duration patience)
      throws IOException {
    FileKind kind = part.kind();
    ExportStore store = new ExportStore(kind.root());
    String directory = part.prefix().isEmpty() ? "" : part.prefix() + "/";
    SupplierWithException<Upload, IOException> attempt =
        () -> {
          String file = directory + newName() + kind.extension();
          return new Upload(
              kind.root(), file, bounded, patience.toMillis(), write(part, store, file));
        };
    byte[] handle = HANDLE.toBytes(store.patiently(waits, patience, attempt));
    return new Receipt.Exported(
        kind.table(),
        part.prefix(),
        kind.root() + directory,
        kind.format(),
        kind.columns(),
        handle);
  }

  private static String newName() {
    UUID random = UUID.randomUUID();
    long bits = random.getMostSignificantBits() ^ random.getLeastSignificantBits();
    return "part-" + STAMP.format(Instant.now()) + "-" + HexFormat.of().toHexDigits(bits);
  }

  /**
   * A gzip file has one member, because Greenplum's s3 protocol reads no further than the first.
   */
  private static byte[] write(PartFile part, ExportStore store, String file) throws IOException {
    RecoverableWriter writer = store.writer();
    RecoverableFsDataOutputStream stream = writer.open(store.path(file));
    // Closing the stream would abandon the file, so the layers above it must not.
    OutputStream buffered =
        new BufferedOutputStream(stream, BUFFER_BYTES) {
          @Override
          public void close() throws IOException {
            flush();
          }
        };
    try {
      try (OutputStream out = part.kind().gzip() ? new GZIPOutputStream(buffered) : buffered) {
        part.copyTo(out);
      }
      return SimpleVersionedSerialization.writeVersionAndSerialize(
          writer.getCommitRecoverableSerializer(), stream.closeForCommit().getRecoverable());
    } catch (IOException | RuntimeException e) {
      IOUtils.closeQuietly(stream);
      throw e;
    }
  }

  ExportStore store() {
    return new ExportStore(root);
  }

  Duration patience() {
    return Duration.ofMillis(patienceMillis);
  }

  String path() {
    return root + file;
  }

  /** Whether the file is visible now. If not, it is not waiting either. */
  boolean publish(Waits waits) throws IOException {
    return store().patiently(waits, patience(), this::complete);
  }

  private boolean complete() throws IOException {
    RecoverableWriter writer = store().writer();
    RecoverableFsDataOutputStream.Committer upload =
        writer.recoverForCommit(
            SimpleVersionedSerialization.readVersionAndDeSerialize(
                writer.getCommitRecoverableSerializer(), recoverable));
    if (store().local()) {
      // The local committer says nothing of a file that is missing.
      return finds(upload::commitAfterRecovery) && store().files().exists(store().path(file));
    }
    // After any error, the first call only looks for the object. The second gives the error itself,
    // so an upload is not taken for lost because the store had a bad moment.
    return finds(upload::commitAfterRecovery) || finds(upload::commit);
  }

  private static boolean finds(ThrowingRunnable<IOException> step) throws IOException {
    try {
      step.run();
      return true;
    } catch (IOException e) {
      if (ExceptionUtils.findThrowable(e, FileNotFoundException.class).isPresent()) {
        return false;
      }
      throw e;
    }
  }

  /** Removes a local file. Flink's file systems offer no way to abort a multipart upload. */
  void discard() throws IOException {
    if (store().local()) {
      Path target = Path.of(store().path(file).getPath());
      try (DirectoryStream<Path> hidden =
          Files.newDirectoryStream(target.getParent(), "." + target.getFileName() + ".*")) {
        for (Path unpublished : hidden) {
          Files.delete(unpublished);
        }
      }
    }
  }
}
