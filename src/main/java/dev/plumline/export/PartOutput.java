package dev.plumline.export;

import java.io.IOException;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;

/** A {@link PartFile} as parquet-java writes to it. */
final class PartOutput extends PositionOutputStream implements OutputFile {
  private final PartFile part;
  private final byte[] one = new byte[1];

  PartOutput(PartFile part) {
    this.part = part;
  }

  @Override
  public long getPos() {
    return part.size();
  }

  @Override
  public void write(int single) throws IOException {
    one[0] = (byte) single;
    write(one, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    part.append(bytes, from, from + length);
    if (part.buffered() >= PartFile.LARGE_BUFFER) {
      part.spill();
    }
  }

  @Override
  public PositionOutputStream create(long blockSize) {
    return this;
  }

  @Override
  public PositionOutputStream createOrOverwrite(long blockSize) {
    return this;
  }

  @Override
  public boolean supportsBlockSize() {
    return false;
  }

  @Override
  public long defaultBlockSize() {
    return 0;
  }
}
