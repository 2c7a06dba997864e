package dev.plumline.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.util.IOUtils;

/**
 * Stands on loopback in front of a database, and cuts a connection at a chosen point of its
 * protocol.
 */
final class Relay implements AutoCloseable {
  private static final int TLS_REQUEST = 80877103;

  private final ServerSocket listener;
  private final URI server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicReference<Order> waiting = new AtomicReference<>();

  private final AtomicLong commits = new AtomicLong();
  private final AtomicLong refusals = new AtomicLong();

  private volatile boolean refusing;

  enum Cut {
    /** The server gets half of a piece of COPY data, or is left to fetch through gpfdist alone. */
    IN_COPY,
    /** The server finishes a COPY or commits what it fetched, and its answer is lost. */
    AFTER_COPY,
    /** The COMMIT of a transaction that wrote the ledger never reaches the server. */
    BEFORE_COMMIT,
    /** The server carries out that COMMIT, and its answer is lost. */
    AFTER_COMMIT
  }

  private record Order(Cut cut, boolean stayAway, CompletableFuture<Void> done) {}

  Relay(URI server) {
    this.server = server;
    try {
      listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    threads.execute(this::accept);
  }

  URI address() {
    return URI.create(
        "postgresql://%s@127.0.0.1:%d%s"
            .formatted(server.getRawUserInfo(), listener.getLocalPort(), server.getRawPath()));
  }

  /**
   * Cuts the next connection that gets to this point. The result is done once that has happened.
   */
  Future<Void> cut(Cut cut) {
    return place(new Order(cut, false, new CompletableFuture<>()));
  }

  /** Loses an answer, and then {@linkplain #refuse refuses} every connection. */
  Future<Void> cutAndStayAway(Cut cut) {
    return place(new Order(cut, true, new CompletableFuture<>()));
  }

  private Future<Void> place(Order order) {
    waiting.set(order);
    return order.done();
  }

  /** While this is on, a connection ends as soon as either side says anything. */
  void refuse(boolean on) {
    refusing = on;
  }

  /** How many connections have ended for that reason. */
  long refusals() {
    return refusals.get();
  }

  /** How many transactions that wrote the ledger have had their COMMIT passed on. */
  long commits() {
    return commits.get();
  }

  private Order take(Cut cut) {
    Order order = waiting.get();
    return order != null && order.cut() == cut && waiting.compareAndSet(order, null) ? order : null;
  }

  private void accept() {
    while (!listener.isClosed()) {
      Socket client = null;
      try {
        client = listener.accept();
        Link link = new Link(client, new Socket(server.getHost(), server.getPort()));
        threads.execute(link::requests);
        threads.execute(link::answers);
      } catch (IOException serverIsAway) {
        IOUtils.closeQuietly(client);
      }
    }
  }

  /** One connection. When either side ends, so does the other. */
  private final class Link {
    private final Socket client;
    private final Socket database;
    private volatile Order losingAnswer;

    Link(Socket client, Socket database) throws IOException {
      this.client = client;
      this.database = database;
      client.setTcpNoDelay(true);
      database.setTcpNoDelay(true);
    }

    void requests() {
      try (client;
          database) {
        DataInputStream in = new DataInputStream(new BufferedInputStream(client.getInputStream()));
        OutputStream out = database.getOutputStream();
        byte[] greeting = message(in, 0);
        if (ByteBuffer.wrap(greeting).getInt(4) == TLS_REQUEST) {
          client.getOutputStream().write('N');
          greeting = message(in, 0);
        }
        out.write(greeting);
        for (boolean wroteLedger = false, fetches = false; ; ) {
          byte[] message = message(in, 1);
          String sql = message[0] == 'P' ? new String(message, ISO_8859_1) : "";
          boolean ends = sql.contains("\0COMMIT\0");
          boolean commit = ends && wroteLedger;
          boolean staged = message[0] == 'c' || (ends && fetches);
          wroteLedger =
              (wroteLedger && !ends) || sql.contains("INSERT INTO \"plumline\".\"commits\"");
          fetches = sql.isEmpty() ? fetches : sql.contains("FROM pg_temp.plumline_gpfdist");
          boolean staging = message[0] == 'd' || (fetches && message[0] == 'S');
          Order now = commit ? take(Cut.BEFORE_COMMIT) : staging ? take(Cut.IN_COPY) : null;
          if (now != null) {
            now.done().complete(null);
            out.write(message, 0, commit ? 0 : fetches ? message.length : message.length / 2);
            return;
          }
          if (commit || staged) {
            losingAnswer = take(commit ? Cut.AFTER_COMMIT : Cut.AFTER_COPY);
          }
          out.write(message);
          commits.addAndGet(commit ? 1 : 0);
        }
      } catch (IOException ended) {
        // Both sockets are closed.
      }
    }

    void answers() {
      boolean succeeded = false;
      try (client;
          database) {
        DataInputStream in =
            new DataInputStream(new BufferedInputStream(database.getInputStream()));
        while (true) {
          byte[] message = message(in, 1);
          if (losingAnswer == null) {
            client.getOutputStream().write(message);
          } else if (message[0] == 'Z') {
            if (losingAnswer.stayAway()) {
              refuse(true);
            }
            return;
          } else if (message[0] == 'E') {
            throw new IOException("The server refused, so there was no success to lose");
          } else if (message[0] == 'C') {
            succeeded = true;
          }
        }
      } catch (IOException ended) {
        succeeded = false;
      } finally {
        if (losingAnswer != null && succeeded) {
          losingAnswer.done().complete(null);
        } else if (losingAnswer != null) {
          waiting.set(losingAnswer);
        }
      }
    }
  }

  /** Reads a message, whose length follows this many bytes of type. */
  private byte[] message(DataInputStream in, int typeBytes) throws IOException {
    byte[] head = new byte[typeBytes + Integer.BYTES];
    in.readFully(head);
    if (refusing) {
      refusals.incrementAndGet();
      throw new IOException("The database is to seem away");
    }
    byte[] message = Arrays.copyOf(head, typeBytes + ByteBuffer.wrap(head).getInt(typeBytes));
    in.readFully(message, head.length, message.length - head.length);
    return message;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdown();
  }
}
