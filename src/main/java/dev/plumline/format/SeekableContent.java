package dev.plumline.format;

import dev.plumline.change.FileShare;
import java.io.IOException;
import java.io.InputStream;

/**
 * What the cutter of a {@link SourceFormat.Trait#SPLIT} format is given: a file that can be read at
 * any place, and the share of it to read.
 */
public abstract class SeekableContent extends InputStream {
  public abstract FileShare share();

  public abstract long size() throws IOException;

  /** Reads the file as it is stored, and gives how many bytes it had of those asked for. */
  public abstract int readAt(long position, byte[] target, int offset, int length)
      throws IOException;
}
