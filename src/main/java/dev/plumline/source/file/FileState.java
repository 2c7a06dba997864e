package dev.plumline.source.file;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Positions;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * What a checkpoint keeps of the search for files.
 *
 * @param nextNumber the number that the next file gets
 * @param known the paths that have been given a number and were still there when last listed
 * @param waiting the files that no reader has yet
 */
record FileState(long nextNumber, Collection<String> known, Collection<FileSplit> waiting) {
  static final SimpleVersionedSerializer<FileSplit> SPLITS =
      new Stored<>() {
        @Override
        void write(FileSplit split, DataOutputStream out) throws IOException {
          writeSplit(split, out);
        }

        @Override
        FileSplit read(DataInputStream in) throws IOException {
          return readSplit(in);
        }
      };

  static final SimpleVersionedSerializer<FileState> STATES =
      new Stored<>() {
        @Override
        void write(FileState state, DataOutputStream out) throws IOException {
          out.writeLong(state.nextNumber());
          out.writeInt(state.known().size());
          for (String path : state.known()) {
            out.writeUTF(path);
          }
          out.writeInt(state.waiting().size());
          for (FileSplit split : state.waiting()) {
            writeSplit(split, out);
          }
        }

        @Override
        FileState read(DataInputStream in) throws IOException {
          long nextNumber = in.readLong();
          List<String> known = new ArrayList<>();
          for (int left = in.readInt(); left > 0; left--) {
            known.add(in.readUTF());
          }
          List<FileSplit> waiting = new ArrayList<>();
          for (int left = in.readInt(); left > 0; left--) {
            waiting.add(readSplit(in));
          }
          return new FileState(nextNumber, known, waiting);
        }
      };

  /** The state of a job that has read this much. */
  static FileState after(Positions read) {
    Map<String, Positions.File> files = read.files();
    List<FileSplit> unfinished = new ArrayList<>();
    files.forEach(
        (path, file) -> {
          if (!file.finished()) {
            unfinished.add(new FileSplit(file.number(), path, file.name(), file.records()));
          }
        });
    long last = files.values().stream().mapToLong(Positions.File::number).max().orElse(-1);
    return new FileState(last + 1, files.keySet(), unfinished);
  }

  private static void writeSplit(FileSplit split, DataOutputStream out) throws IOException {
    out.writeLong(split.number());
    out.writeUTF(split.path());
    out.writeUTF(split.name());
    out.writeLong(split.records());
  }

  private static FileSplit readSplit(DataInputStream in) throws IOException {
    return new FileSplit(in.readLong(), in.readUTF(), in.readUTF(), in.readLong());
  }

  private abstract static class Stored<T> implements SimpleVersionedSerializer<T> {
    private static final int VERSION = 1;

    abstract void write(T value, DataOutputStream out) throws IOException;

    abstract T read(DataInputStream in) throws IOException;

    @Override
    public int getVersion() {
      return VERSION;
    }

    @Override
    public byte[] serialize(T value) throws IOException {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      write(value, new DataOutputStream(bytes));
      return bytes.toByteArray();
    }

    @Override
    public T deserialize(int version, byte[] bytes) throws IOException {
      if (version != VERSION) {
        throw new JobFailure(
            "The file source's state has version %d, and this release of Plumline reads version %d"
                .formatted(version, VERSION));
      }
      return read(new DataInputStream(new ByteArrayInputStream(bytes)));
    }
  }
}
