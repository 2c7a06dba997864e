package dev.plumline.source.file;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import org.apache.flink.core.fs.FSDataInputStream;

/** A local file, as the kind of stream that Flink's file systems give. */
final class LocalFileStream extends FSDataInputStream {
  private final SeekableByteChannel channel;
  private final InputStream bytes;

  LocalFileStream(SeekableByteChannel channel) {
    this.channel = channel;
    this.bytes = Channels.newInputStream(channel);
  }

  @Override
  public void seek(long position) throws IOException {
    channel.position(position);
  }

  @Override
  public long getPos() throws IOException {
    return channel.position();
  }

  @Override
  public int read() throws IOException {
    return bytes.read();
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    return bytes.read(target, offset, length);
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
