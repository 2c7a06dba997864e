package dev.plumline.stage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.GpfdistSpec;
import dev.plumline.config.Secret;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The server by itself, asked as a segment asks. */
class GpfdistServerTest {
  private static final String LOOPBACK = "127.0.0.1";
  private static final String FOUND = "HTTP/1.0 200 OK\r\nX-GP-PROTO: 1\r\n\r\n";

  @AutoClose final GpfdistServer server = new GpfdistServer(spec(LOOPBACK, null, 0, 0));

  @AutoClose("shutdownNow")
  final ExecutorService segments = Executors.newCachedThreadPool();

  GpfdistServerTest() throws IOException {}

  @Test
  void eachRowGoesWholeToOneSegment() throws Exception {
    CopyText rows = rows(3000);
    server.offer("secret", rows);
    Callable<List<String>> fetch = () -> blocks(ask("GET /secret HTTP/1.1"));

    List<String> blocks = new ArrayList<>();
    for (Future<List<String>> share : segments.invokeAll(List.of(fetch, fetch, fetch))) {
      blocks.addAll(share.get());
    }

    assertThat(blocks).hasSizeGreaterThan(10).allMatch(block -> block.endsWith("\n"));
    assertThat(blocks.stream().flatMap(String::lines).sorted().toList())
        .isEqualTo(new String(rows.slice(0, rows.rows()), UTF_8).lines().toList());
    assertThat(fetch.call()).as("a late segment's share").isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"GET /", "GET /secre", "GET /secrets", "GET /earlier", "POST /secret", "GET"})
  void nothingIsServedWithoutTheSecret(String request) throws IOException {
    server.offer("earlier", rows(1)).close();
    server.offer("secret", rows(1));

    assertThat(answer(request + " HTTP/1.1")).startsWith("HTTP/1.0 404").endsWith("\r\n\r\n");
    assertThat(blocks(ask("GET /secret HTTP/1.1"))).hasSize(1);
  }

  @Test
  void nothingIsServedBetweenWindows() throws IOException {
    server.offer("secret", rows(1)).close();
    assertThat(answer("GET /secret HTTP/1.1")).startsWith("HTTP/1.0 404");
  }

  @Test
  void transferThatIsCutHasNoEnd() throws IOException {
    GpfdistServer.Offer offer = server.offer("secret", rows(30_000));
    try (Socket segment = ask("GET /secret HTTP/1.1")) {
      assertThat(segment.getInputStream().readNBytes(FOUND.length()))
          .asString(UTF_8)
          .isEqualTo(FOUND);
      offer.close();
      assertThatThrownBy(() -> blocks(new DataInputStream(segment.getInputStream())))
          .isInstanceOf(IOException.class);
    }
  }

  @Test
  void listensOnlyWhereItIsToldAndUntilItIsClosed() throws IOException {
    // The port is still free at another address, which it would not be under a wildcard.
    try (GpfdistServer beside = new GpfdistServer(spec("127.0.0.2", "writer", port(), port()))) {
      assertThat(beside.address()).isEqualTo("writer:" + port());
    }
    server.close();
    assertThatThrownBy(() -> ask("GET /")).isInstanceOf(ConnectException.class);
  }

  @Test
  void takesTheNextFreePortOfItsRange() throws IOException {
    try (GpfdistServer next = new GpfdistServer(spec(LOOPBACK, null, port(), 0xFFFF))) {
      assertThat(port(next)).isGreaterThan(port());
    }
    assertThatThrownBy(() -> new GpfdistServer(spec(LOOPBACK, null, port(), port())))
        .hasMessageContainingAll("cannot listen on 127.0.0.1, port " + port(), "a free port");
  }

  @Test
  void addressThatNoSegmentCouldUseIsRefused() {
    assertThatThrownBy(() -> new GpfdistServer(spec("0.0.0.0", null, 0, 0)))
        .hasMessageContaining("target.gpfdist.host must name one");
    assertThatThrownBy(() -> new GpfdistServer(spec(LOOPBACK, "a/b'", 0, 0)))
        .hasMessageContaining("\"a/b'\" is no host name");
  }

  private static GpfdistSpec spec(String bind, String host, int first, int last) {
    return new GpfdistSpec(
        Secret.literal(bind),
        host == null ? null : Secret.literal(host),
        new GpfdistSpec.Ports(first, last));
  }

  /** Some are longer than a block. */
  private static CopyText rows(int count) {
    Random random = new Random(count);
    CopyText rows = new CopyText();
    for (int row = 0; row < count; row++) {
      rows.beginRow();
      rows.add("é\n".repeat(random.nextInt(random.nextInt(100) == 0 ? 50_000 : 100)));
      rows.endRow();
    }
    rows.number(CopyText.LEAST_ID);
    return rows;
  }

  private int port() {
    return port(server);
  }

  private static int port(GpfdistServer of) {
    return Integer.parseInt(of.address().replaceFirst(".*:", ""));
  }

  private Socket ask(String request) throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), port());
    socket.getOutputStream().write((request + "\r\nX-GP-PROTO: 1\r\n\r\n").getBytes(UTF_8));
    return socket;
  }

  private String answer(String request) throws IOException {
    try (Socket socket = ask(request)) {
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }

  private static List<String> blocks(Socket segment) throws IOException {
    try (segment) {
      DataInputStream in = new DataInputStream(segment.getInputStream());
      assertThat(in.readNBytes(FOUND.length())).asString(UTF_8).isEqualTo(FOUND);
      return blocks(in);
    }
  }

  private static List<String> blocks(DataInputStream in) throws IOException {
    List<String> blocks = new ArrayList<>();
    while (true) {
      assertThat(in.readByte()).isEqualTo((byte) 'D');
      byte[] block = new byte[in.readInt()];
      if (block.length == 0) {
        return blocks;
      }
      in.readFully(block);
      blocks.add(new String(block, UTF_8));
    }
  }
}
