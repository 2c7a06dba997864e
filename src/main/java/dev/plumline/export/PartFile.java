package dev.plumline.export;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.plumline.change.StoredJson;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.core.memory.DataOutputViewStreamWrapper;

/**
 * The text of an unfinished file: the older part on the local disk, the newer on the heap. Methods
 * that change it return how much heap they took or freed.
 */
final class PartFile {
  /** What stands before the text in a checkpoint. */
  record Label(FileKind kind, String prefix, long size) {}

  private static final StoredJson<Label> LABEL =
      new StoredJson<>("An unfinished export file", Label.class);

  /** A buffer of this size is worth a write of its own. */
  static final int LARGE_BUFFER = 1 << 19;

  private static final byte[] NONE = new byte[0];

  private final FileKind kind;
  private final String prefix;
  private final long maxSize;
  private final Path spillFile;
  private long spilled;
  private byte[] buffer = NONE;
  private int buffered;

  PartFile(FileKind kind, String prefix, long maxSize, Path spillFile) {
    this.kind = kind;
    this.prefix = prefix;
    this.maxSize = maxSize;
    this.spillFile = spillFile;
  }

  /** Reads what {@link #save} wrote, and no further. */
  static PartFile restore(InputStream state, Path spillFile) throws IOException {
    Label label = LABEL.read(new DataInputViewStreamWrapper(state));
    PartFile part = new PartFile(label.kind(), label.prefix(), label.size(), spillFile);
    while (part.room() > 0) {
      byte[] text = state.readNBytes((int) Math.min(part.room(), 1 << 20));
      if (text.length == 0) {
        throw new EOFException("The checkpoint ends within an unfinished export file");
      }
      Files.write(spillFile, text, CREATE, APPEND);
      part.spilled += text.length;
    }
    return part;
  }

  void save(OutputStream state) throws IOException {
    LABEL.write(new Label(kind, prefix, size()), new DataOutputViewStreamWrapper(state));
    copyTo(state);
  }

  /** An empty file for the same place, to hold what this one becomes. */
  PartFile sibling() {
    return new PartFile(kind, prefix, maxSize, Path.of(spillFile + ".finished"));
  }

  FileKind kind() {
    return kind;
  }

  String prefix() {
    return prefix;
  }

  long size() {
    return spilled + buffered;
  }

  long room() {
    return maxSize - size();
  }

  int buffered() {
    return buffered;
  }

  int append(byte[] text, int from, int to) {
    int before = buffer.length;
    int needed = buffered + to - from;
    if (needed > before) {
      buffer = Arrays.copyOf(buffer, Math.max(needed, before + before / 2));
    }
    System.arraycopy(text, from, buffer, buffered, to - from);
    buffered = needed;
    return buffer.length - before;
  }

  int spill() throws IOException {
    if (buffered > 0) {
      try (OutputStream out = Files.newOutputStream(spillFile, CREATE, APPEND)) {
        out.write(buffer, 0, buffered);
      }
      spilled += buffered;
    }
    return freeBuffer();
  }

  int drop() throws IOException {
    if (spilled > 0) {
      Files.delete(spillFile);
    }
    return freeBuffer();
  }

  private int freeBuffer() {
    int freed = buffer.length;
    buffer = NONE;
    buffered = 0;
    return freed;
  }

  InputStream read() throws IOException {
    InputStream newer = new ByteArrayInputStream(buffer, 0, buffered);
    return spilled == 0 ? newer : new SequenceInputStream(Files.newInputStream(spillFile), newer);
  }

  void copyTo(OutputStream out) throws IOException {
    if (spilled > 0) {
      Files.copy(spillFile, out);
    }
    out.write(buffer, 0, buffered);
  }
}
