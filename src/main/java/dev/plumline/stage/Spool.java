package dev.plumline.stage;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.plumline.ledger.StagingName;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A queue of windows whose text is on local disk, in a file that no crash leaves behind. */
final class Spool implements Closeable {
  /** A channel passes what it is given through direct memory, of which a cluster has little. */
  private static final int PIECE_BYTES = 256 << 10;

  /** A window, the staging table that it would go to, and where its text is. */
  record Kept(StagingName name, RowWindow window, long position, int length) {}

  private final Path directory;
  private final Queue<Kept> kept = new ArrayDeque<>();
  private volatile @Nullable FileChannel file;
  private long size;

  Spool(Path directory) {
    this.directory = directory;
  }

  /** It takes at most half of the space that was free. */
  boolean hasRoom() {
    return size < directory.toFile().getUsableSpace();
  }

  /** A window that cannot be kept stays as it is. */
  void keep(StagingName name, RowWindow window) throws IOException {
    int length = window.text().length();
    OutputStream out = Channels.newOutputStream(file().position(size));
    for (int at = 0; at < length; at += PIECE_BYTES) {
      out.write(window.text().array(), at, Math.min(PIECE_BYTES, length - at));
    }
    kept.add(new Kept(name, window, size, length));
    size += length;
    window.setText(new CopyText());
  }

  /** Takes the earliest window out, or gives null. */
  @Nullable Kept next() throws IOException {
    Kept first = kept.poll();
    if (first == null) {
      return null;
    }
    byte[] text = new byte[first.length()];
    var in = new DataInputStream(Channels.newInputStream(file().position(first.position())));
    for (int at = 0; at < text.length; at += PIECE_BYTES) {
      in.readFully(text, at, Math.min(PIECE_BYTES, text.length - at));
    }
    first.window().setText(CopyText.of(text));
    return first;
  }

  private FileChannel file() throws IOException {
    FileChannel open = file;
    if (open == null) {
      Path path = Files.createTempFile(directory, "plumline-", ".copy");
      open = FileChannel.open(path, READ, WRITE, DELETE_ON_CLOSE);
      file = open;
    }
    return open;
  }

  @Override
  public void close() throws IOException {
    FileChannel open = file;
    if (open != null) {
      open.close();
    }
  }
}
