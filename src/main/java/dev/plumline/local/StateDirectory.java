package dev.plumline.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.plumline.config.SetupException;
import dev.plumline.console.Console;
import dev.plumline.console.Failure;
import java.io.Closeable;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.regex.Pattern;
import org.apache.flink.util.FileUtils;

/**
 * What a local job keeps on disk.
 *
 * <pre>
 * plumline-layout   the version of this layout
 * run.lock          held by the one run that uses the directory
 * run-N/            a continuous run's checkpoints and savepoint; see {@link RunHistory}
 * log/
 * flink-tmp/        RocksDB and Flink's other working files, for as long as a run lasts
 * postgres/         an embedded target; see {@link EmbeddedDatabase}
 * </pre>
 */
public record StateDirectory(Path root) {
  private static final String LAYOUT = "1";
  private static final Pattern UNSAFE = Pattern.compile("[^\\p{L}\\p{N}_.-]");

  public StateDirectory {
    root = root.toAbsolutePath().normalize();
  }

  /** The default directory of a job. No name leads out of {@code .plumline} or to another job's. */
  public static StateDirectory of(String job) {
    String name =
        UNSAFE.matcher(job).replaceAll(unsafe -> URLEncoder.encode(unsafe.group(), UTF_8));
    return new StateDirectory(Path.of(".plumline", name.replaceFirst("^\\.", "%2E")));
  }

  public Path log() {
    return root.resolve("log");
  }

  Path temporary() {
    return root.resolve("flink-tmp");
  }

  Path postgres() {
    return root.resolve("postgres");
  }

  /** Makes the directory, or checks that this release knows its layout. */
  void open() {
    Path version = root.resolve("plumline-layout");
    try {
      Files.createDirectories(root);
      if (!Files.exists(version)) {
        write(version, LAYOUT + "\n");
      }
      String found = Files.readString(version).strip();
      if (!found.equals(LAYOUT)) {
        throw new SetupException(
            "The state directory %s has layout %s, and this release knows layout %s. Use the release that wrote it, or another --state-dir."
                .formatted(this, found, LAYOUT));
      }
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  /** Takes the directory for one run. The system lets go of it if the process is killed. */
  public Closeable lock() {
    open();
    try {
      FileChannel lock = FileChannel.open(root.resolve("run.lock"), CREATE, WRITE);
      if (lock.tryLock() == null) {
        lock.close();
        throw new SetupException(
            "Another run is using the state directory %s. Stop it, or give this one its own with --state-dir."
                .formatted(this));
      }
      FileUtils.deleteDirectory(temporary().toFile());
      Files.createDirectory(temporary());
      return () -> {
        FileUtils.deleteDirectoryQuietly(temporary().toFile());
        lock.close();
      };
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  private SetupException unusable(IOException cause) {
    return new SetupException(
        "Cannot use %s as the state directory (%s). Name another with --state-dir."
            .formatted(this, Failure.of(cause).message()),
        cause);
  }

  /** Writes a file that only its owner can read, and that is whole or absent after a crash. */
  static void write(Path file, String text) throws IOException {
    Path partial = Files.createTempFile(file.getParent(), ".draft", null);
    Files.writeString(partial, text, WRITE, java.nio.file.StandardOpenOption.SYNC);
    Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public String toString() {
    return Console.path(root);
  }
}
