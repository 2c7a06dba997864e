package dev.plumline.source.file;

import dev.plumline.change.FileShare;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Positions;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.function.BiConsumerWithException;
import org.apache.flink.util.function.FunctionWithException;

/**
 * What a checkpoint keeps of the search for files.
 *
 * @param nextNumber the number that the next file gets
 * @param known the {@link FileShare} keys of the files that have been given a number and were still
 *     there when last listed
 * @param waiting the files that no reader has yet
 */
record FileState(long nextNumber, Collection<String> known, Collection<FileSplit> waiting) {
  static final SimpleVersionedSerializer<FileSplit> SPLITS =
      new BinarySerializer<>(FileState::writeSplit, FileState::readSplit);
  static final SimpleVersionedSerializer<FileState> STATES =
      new BinarySerializer<>(FileState::write, FileState::read);

  /** The state of a job that has read this much. */
  static FileState after(Positions read) {
    Map<String, Positions.File> files = read.files();
    List<FileSplit> unfinished = new ArrayList<>();
    Set<String> known = new HashSet<>(files.keySet());
    files.forEach(
        (key, file) -> {
          if (!file.finished()) {
            unfinished.add(new FileSplit(file.number(), key, file.name(), file.records()));
          }
          // A share that no reader had begun has no position. It keeps its file's place in the
          // order.
          for (String other : FileShare.keys(FileShare.pathOf(key), FileShare.of(key).count())) {
            if (known.add(other)) {
              unfinished.add(new FileSplit(file.number(), other, file.name(), 0));
            }
          }
        });
    long last = files.values().stream().mapToLong(Positions.File::number).max().orElse(-1);
    return new FileState(last + 1, known, unfinished);
  }

  private void write(DataOutput out) throws IOException {
    out.writeLong(nextNumber);
    out.writeInt(known.size());
    for (String path : known) {
      out.writeUTF(path);
    }
    out.writeInt(waiting.size());
    for (FileSplit split : waiting) {
      writeSplit(split, out);
    }
  }

  private static FileState read(DataInput in) throws IOException {
    FileState state = new FileState(in.readLong(), new ArrayList<>(), new ArrayList<>());
    for (int left = in.readInt(); left > 0; left--) {
      state.known.add(in.readUTF());
    }
    for (int left = in.readInt(); left > 0; left--) {
      state.waiting.add(readSplit(in));
    }
    return state;
  }

  private static void writeSplit(FileSplit split, DataOutput out) throws IOException {
    out.writeLong(split.number());
    out.writeUTF(split.key());
    out.writeUTF(split.name());
    out.writeLong(split.records());
  }

  private static FileSplit readSplit(DataInput in) throws IOException {
    return new FileSplit(in.readLong(), in.readUTF(), in.readUTF(), in.readLong());
  }

  /** The layout that savepoints have had since format 1. */
  private record BinarySerializer<T>(
      BiConsumerWithException<T, DataOutput, IOException> writer,
      FunctionWithException<DataInput, T, IOException> reader)
      implements SimpleVersionedSerializer<T> {
    private static final int VERSION = 1;

    @Override
    public int getVersion() {
      return VERSION;
    }

    @Override
    public byte[] serialize(T value) throws IOException {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      writer.accept(value, new DataOutputStream(bytes));
      return bytes.toByteArray();
    }

    @Override
    public T deserialize(int version, byte[] bytes) throws IOException {
      if (version != VERSION) {
        throw new JobFailure(
            "The file source's state has version %d, and this release of Plumline reads version %d"
                .formatted(version, VERSION));
      }
      return reader.apply(new DataInputStream(new ByteArrayInputStream(bytes)));
    }
  }
}
