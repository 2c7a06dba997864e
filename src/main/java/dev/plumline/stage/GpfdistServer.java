package dev.plumline.stage;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import dev.plumline.config.GpfdistSpec;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one window at a time to the segments that ask for it by its secret. Each block of rows
 * goes to whichever of them is ready.
 *
 * <p>It speaks version 1 of the gpfdist protocol: an HTTP answer whose body is blocks, each a
 * {@code D}, a length and whole rows. An empty block ends it, so a segment knows a cut transfer
 * from a whole one. The JDK's HTTP server will not do: it changes the case of the header that
 * announces this version, and Greenplum would not see it.
 */
final class GpfdistServer implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(GpfdistServer.class);
  private static final int BLOCK_BYTES = 64 * 1024;
  private static final int MOST_CONNECTIONS = 1024;
  private static final int LONGEST_REQUEST = 16 * 1024;
  private static final int PATIENCE_MILLIS = 30_000;
  private static final long PAUSE_NANOS = 100_000_000;
  private static final int BLANK_LINE = 0x0D0A0D0A;
  private static final String FOUND = "HTTP/1.0 200 OK\r\nX-GP-PROTO: 1\r\n\r\n";
  private static final String NOT_FOUND = "HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n";

  private final ServerSocket listener;
  private final String address;
  private final Thread acceptor;
  private final ThreadFactory threads = new ExecutorThreadFactory("plumline-gpfdist");
  private final Semaphore room = new Semaphore(MOST_CONNECTIONS);
  private final Set<Socket> connections = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Offer offer;

  /** Rows that are served until this is closed. */
  final class Offer implements AutoCloseable {
    private final byte[] request;
    private final Iterator<ByteBuffer> blocks;

    private Offer(String secret, CopyText rows) {
      request = ("GET /" + secret + " ").getBytes(US_ASCII);
      blocks = rows.blocks(BLOCK_BYTES).iterator();
    }

    private synchronized ByteBuffer next() {
      return blocks.hasNext() ? blocks.next() : ByteBuffer.allocate(0);
    }

    @Override
    public void close() {
      offer = null;
      // This frees the threads of segments that have stopped reading.
      connections.forEach(IOUtils::closeQuietly);
    }
  }

  /** Begins to listen. The message of a failure is for the user. */
  GpfdistServer(GpfdistSpec spec) throws IOException {
    String bind = spec.bind().reveal();
    String host = requireNonNullElse(spec.host(), spec.bind()).reveal();
    try {
      InetAddress local = InetAddress.getByName(plain(bind));
      if (local.isAnyLocalAddress() && spec.host() == null) {
        throw new IOException("that is every address, so target.gpfdist.host must name one");
      }
      address = plain(host).contains(":") ? "[" + host + "]" : host;
      listener = listen(local, spec.ports());
    } catch (IOException e) {
      throw new IOException(
          "target.gpfdist: cannot listen on %s, port %s: %s. Bind to an address of the machine that runs the job, and give a free port for each of its writers"
              .formatted(bind, spec.ports(), e.getMessage()),
          e);
    }
    acceptor = threads.newThread(this::accept);
    acceptor.start();
  }

  private static String plain(String host) throws IOException {
    if (!host.matches("[\\w.:-]+")) {
      throw new IOException("\"" + host + "\" is no host name or IP address");
    }
    return host;
  }

  private static ServerSocket listen(InetAddress local, GpfdistSpec.Ports ports)
      throws IOException {
    for (int port = ports.first(); ; port++) {
      try {
        return new ServerSocket(port, MOST_CONNECTIONS, local);
      } catch (BindException e) {
        if (port == ports.last()) {
          throw e;
        }
      }
    }
  }

  /** The host and port that segments connect to. */
  String address() {
    return address + ":" + listener.getLocalPort();
  }

  Offer offer(String secret, CopyText rows) {
    Offer next = new Offer(secret, rows);
    offer = next;
    return next;
  }

  private void accept() {
    while (!listener.isClosed()) {
      room.acquireUninterruptibly();
      try {
        Socket socket = listener.accept();
        connections.add(socket);
        threads.newThread(() -> answer(socket)).start();
      } catch (IOException closedOrOutOfFiles) {
        room.release();
        LockSupport.parkNanos(PAUSE_NANOS);
      }
    }
  }

  private void answer(Socket socket) {
    try (socket) {
      socket.setSoTimeout(PATIENCE_MILLIS);
      socket.setTcpNoDelay(true);
      InputStream in = new BufferedInputStream(socket.getInputStream());
      var out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
      byte[] request = request(in);
      Offer asked = offer;
      if (asked == null || !startsWith(request, asked.request)) {
        out.writeBytes(NOT_FOUND);
        out.flush();
        return;
      }
      out.writeBytes(FOUND);
      ByteBuffer block;
      do {
        block = asked.next();
        out.write('D');
        out.writeInt(block.remaining());
        out.write(block.array(), block.arrayOffset() + block.position(), block.remaining());
      } while (block.hasRemaining());
      out.flush();
      // A segment logs a line for each block that it reads after the connection has ended.
      int unused = in.read();
    } catch (IOException e) {
      LOG.debug("A connection ended early: {}", e.toString());
    } finally {
      connections.remove(socket);
      room.release();
    }
  }

  /** The request's line and headers, followed by zeros. */
  private static byte[] request(InputStream in) throws IOException {
    byte[] request = new byte[LONGEST_REQUEST];
    for (int length = 0, tail = 0; tail != BLANK_LINE; length++) {
      int next = in.read();
      if (next < 0 || length == request.length) {
        throw new IOException("The request has no end");
      }
      request[length] = (byte) next;
      tail = tail << Byte.SIZE | next;
    }
    return request;
  }

  /** How long this takes says nothing of the secret. */
  private static boolean startsWith(byte[] request, byte[] start) {
    return MessageDigest.isEqual(start, Arrays.copyOf(request, start.length));
  }

  @Override
  public void close() throws IOException {
    offer = null;
    listener.close();
    connections.forEach(IOUtils::closeQuietly);
    // The port is free only once the thread that waits on it has returned.
    LockSupport.unpark(acceptor);
    try {
      acceptor.join(PATIENCE_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
