package dev.plumline.faults;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.util.IOUtils;

/**
 * Stands between the segments of a Greenplum on this machine and the job's writers, at another
 * loopback address, and cuts a transfer.
 */
final class FetchRelay implements AutoCloseable {
  private static final String WRITERS = "127.0.0.1";
  private static final String RELAY = "127.0.0.2";
  private static final int PORTS = 6;

  /** An answer of this length has rows. */
  private static final int HAS_ROWS = 80;

  /** An empty block, and the last value's line end and one byte of it. */
  private static final int TAIL = 7;

  /** Below those that the system hands out. */
  private final int firstPort = ThreadLocalRandom.current().nextInt(20_000, 30_000);

  private final List<ServerSocket> listeners = new ArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicReference<CompletableFuture<Void>> order = new AtomicReference<>();

  /** Begins to relay, and gives the line of a job's {@code target} that leads here. */
  String start() throws IOException {
    for (int port = firstPort; port < firstPort + PORTS; port++) {
      ServerSocket listener = new ServerSocket(port, 0, InetAddress.getAllByName(RELAY)[0]);
      listeners.add(listener);
      threads.execute(() -> accept(listener));
    }
    return "gpfdist: {bind: %s, host: %s, ports: %d-%d}"
        .formatted(WRITERS, RELAY, firstPort, firstPort + PORTS - 1);
  }

  /** Cuts the next transfer within its last value, where no count of rows could tell. */
  Future<Void> cut() {
    CompletableFuture<Void> done = new CompletableFuture<>();
    order.set(done);
    return done;
  }

  private void accept(ServerSocket listener) {
    while (!listener.isClosed()) {
      Socket segment = null;
      try {
        Socket from = listener.accept();
        segment = from;
        Socket writer = new Socket(InetAddress.getLoopbackAddress(), listener.getLocalPort());
        threads.execute(() -> pass(from, writer, false));
        threads.execute(() -> pass(writer, from, true));
      } catch (IOException writerIsAway) {
        IOUtils.closeQuietly(segment);
      }
    }
  }

  private void pass(Socket from, Socket to, boolean answer) {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      byte[] bytes = new byte[1 << 16];
      for (int length = in.read(bytes); length > 0; length = in.read(bytes)) {
        CompletableFuture<Void> done = answer && length >= HAS_ROWS ? order.getAndSet(null) : null;
        if (done != null) {
          done.complete(null);
          to.getOutputStream().write(bytes, 0, length - TAIL);
          return;
        }
        to.getOutputStream().write(bytes, 0, length);
      }
    } catch (IOException ended) {
      // Both sockets are closed.
    }
  }

  @Override
  public void close() {
    listeners.forEach(IOUtils::closeQuietly);
    threads.shutdown();
  }
}
