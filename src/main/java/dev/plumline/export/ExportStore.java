package dev.plumline.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.JobFailure;
import dev.plumline.config.SetupException;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.InvalidPathException;
import java.time.Duration;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.RecoverableWriter;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.SupplierWithException;

/**
 * The directory or bucket that an export goes to.
 *
 * @param root the path as users see it, ending in a slash
 */
record ExportStore(String root) {
  private static final Pattern BUCKET = Pattern.compile("(?:s3a?|oss)://([^/]+)/(.*)");
  private static final String SUCCESS = "_SUCCESS";

  /** OSS takes a byte less than S3. */
  private static final int LONGEST_KEY = 1023;

  /** How the S3 client reports answers that waiting will not change. */
  private static final Pattern REFUSAL =
      Pattern.compile(
          "AccessDenied|UnknownStore|NoSuchBucket|NoAuthWithAWS|AWSRedirect|Status Code: 40[0135](?!; Error Code: RequestTimeout)");

  /** The store of an {@code export.path}. */
  static ExportStore at(String path) {
    String root = path.replaceFirst("^file:/+", "/").replaceFirst("/*$", "/");
    if (root.matches("\\w+://[^/]*(@|:.*@).*")) {
      throw new SetupException(
          "export.path holds a user or a key; give keys as s3.access-key and s3.secret-key under flink");
    }
    if (root.startsWith("/")) {
      return new ExportStore(
          java.nio.file.Path.of(root).normalize().toString().replaceFirst("/*$", "/"));
    }
    if (!root.matches("(s3a?|oss)://[\\w.-]+/((?!\\.\\.?/)[^/\\\\]+/)*")) {
      throw new SetupException(
          "export.path \"%s\" is neither a local directory nor like s3://bucket/directory or oss://bucket/directory"
              .formatted(path));
    }
    return new ExportStore(root);
  }

  boolean local() {
    return root.startsWith("/");
  }

  String bucket() {
    return BUCKET.matcher(root).replaceFirst("$1");
  }

  /** What every key starts with. */
  String keyStart() {
    return BUCKET.matcher(root).replaceFirst("$2");
  }

  /** The most bytes in a prefix. */
  int longestPrefix() {
    return local()
        ? LONGEST_KEY
        : LONGEST_KEY - keyStart().getBytes(UTF_8).length - 1 - Upload.LONGEST_NAME;
  }

  /** A place below the root. The name is taken as it is, and never read as a URI. */
  Path path(String name) {
    return local()
        ? new Path("file", null, root + name)
        : new Path(root.startsWith("s3a") ? "s3a" : "s3", bucket(), "/" + keyStart() + name);
  }

  FileSystem files() throws IOException {
    return FileSystem.getUnguardedFileSystem(path("").toUri());
  }

  RecoverableWriter writer() throws IOException {
    return files().createRecoverableWriter();
  }

  void markSuccess(Waits waits, Duration patience) throws IOException {
    patiently(
        waits,
        patience,
        () -> {
          files().create(path(SUCCESS), FileSystem.WriteMode.OVERWRITE).close();
          return true;
        });
  }

  void unmarkSuccess(Waits waits, Duration patience) throws IOException {
    patiently(waits, patience, () -> files().delete(path(SUCCESS), false));
  }

  /** Repeats a step for as long as a remote store is away. */
  <T> T patiently(Waits waits, Duration patience, SupplierWithException<T, IOException> step)
      throws IOException {
    try (Wait wait = waits.begin(root)) {
      long start = System.nanoTime();
      while (true) {
        try {
          return step.get();
        } catch (InvalidPathException e) {
          throw new JobFailure(
              "This Java cannot name the file %s; run it with LC_ALL=C.UTF-8"
                  .formatted(e.getInput()),
              e);
        } catch (IOException e) {
          if (local()
              || REFUSAL.matcher(ExceptionUtils.stringifyException(e)).find()
              || Duration.ofNanos(System.nanoTime() - start).compareTo(patience) >= 0) {
            throw new IOException("Cannot write the export to " + root + ": " + e.getMessage(), e);
          }
          wait.backOff(String.valueOf(e.getMessage()));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Stopped waiting for " + root);
    }
  }
}
