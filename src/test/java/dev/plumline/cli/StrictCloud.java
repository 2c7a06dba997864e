package dev.plumline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.plumline.testing.Certificate;
import dev.plumline.testing.S3;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * Stand-ins on loopback for what no local S3 server shows. One is a proxy that refuses what OSS
 * refuses: path-style addressing, checksum trailers and chunked encoding. The other is a token
 * service that gives the store's keys for a web identity.
 *
 * <p>A process with the {@link #environment} finds them by a hosts file of its own, so it can look
 * up no other name, and never asks the machine's metadata service.
 */
final class StrictCloud implements AutoCloseable {
  static final String STORE = "oss.test";

  private static final String TOKENS = "sts.test";
  private static final String BUCKET_HOST = S3.BUCKET + "." + STORE;
  private static final String IDENTITY = "the-token-of-the-pod";
  private static final String SESSION = "the-session-token";
  private static final Set<String> PER_HOP =
      Set.of("host", "connection", "content-length", "expect", "transfer-encoding");

  /** The codes of the refusals so far. */
  final Queue<String> refusals = new ConcurrentLinkedQueue<>();

  private final Path folder;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpsServer secure = HttpsServer.create(loopback(0), 0);
  private final HttpServer plain = HttpServer.create(loopback(0), 0);
  private final HttpClient store;

  /** The server must take {@link #STORE} as its virtual host. */
  StrictCloud(S3 s3, Path folder) throws Exception {
    this.folder = Files.createDirectories(folder);
    store =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(ProxySelector.of(loopback(URI.create(s3.endpoint()).getPort())))
            .build();
    String names = "dns:%s,dns:%s,dns:%s".formatted(STORE, BUCKET_HOST, TOKENS);
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(
        Certificate.make(folder.resolve("trusted.p12"), "cloud", names),
        Certificate.PASSWORD.toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    secure.setHttpsConfigurator(new HttpsConfigurator(tls));
    HttpHandler handler = this::answer;
    for (HttpServer server : List.of(secure, plain)) {
      server.createContext("/", handler);
      server.setExecutor(threads);
      server.start();
    }
    Files.writeString(folder.resolve("token"), IDENTITY);
    Files.writeString(
        folder.resolve("hosts"),
        "127.0.0.1 localhost %s %s %s %s\n"
            .formatted(InetAddress.getLocalHost().getHostName(), STORE, BUCKET_HOST, TOKENS));
    writePlugins();
  }

  private static InetSocketAddress loopback(int port) {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }

  /** The AWS client takes the address of its token service only from a file on its class path. */
  private void writePlugins() throws IOException {
    Path plugin = Files.createDirectories(folder.resolve("plugins/s3"));
    Files.copy(
        Path.of("target/plugins/s3-fs-hadoop/flink-s3-fs-hadoop.jar"), plugin.resolve("s3.jar"));
    try (FileSystem jar =
        FileSystems.newFileSystem(plugin.resolve("endpoints.jar"), Map.of("create", true))) {
      Files.writeString(
          Files.createDirectories(jar.getPath("com/amazonaws/partitions/override"))
              .resolve("endpoints.json"),
          """
          {"version": 3, "partitions": [{
            "partition": "aws", "dnsSuffix": "test", "regionRegex": ".*", "regions": {},
            "defaults": {"hostname": "{service}.{dnsSuffix}:%d", "protocols": ["https"]},
            "services": {"sts": {"endpoints": {"local-test-1": {}}}}}]}"""
              .formatted(secure.getAddress().getPort()));
    }
  }

  /** The store's address, by {@code https} or {@code http}. */
  String endpoint(String scheme) {
    HttpServer server = scheme.equals("https") ? secure : plain;
    return scheme + "://" + STORE + ":" + server.getAddress().getPort();
  }

  /** What Kubernetes gives a pod that has a role, and what leads its Java here. */
  Map<String, String> environment() {
    return Map.of(
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        folder.resolve("token").toString(),
        "AWS_ROLE_ARN",
        "arn:aws:iam::000000000000:role/plumline",
        "AWS_REGION",
        "local-test-1",
        "AWS_STS_REGIONAL_ENDPOINTS",
        "regional",
        "AWS_ACCESS_KEY_ID",
        "",
        "NO_PROXY",
        "*.test",
        "AWS_EC2_METADATA_DISABLED",
        "true",
        "FLINK_PLUGINS_DIR",
        folder.resolve("plugins").toString(),
        "JAVA_OPTS",
        "-Djdk.net.hosts.file=%s/hosts -Djavax.net.ssl.trustStore=%1$s/trusted.p12 -Djavax.net.ssl.trustStorePassword=%s"
            .formatted(folder, Certificate.PASSWORD));
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      Headers headers = exchange.getRequestHeaders();
      byte[] body = exchange.getRequestBody().readAllBytes();
      String host = headers.getFirst("Host");
      if (host.startsWith(TOKENS + ":")) {
        giveKeys(exchange, new String(body, UTF_8));
      } else if (!host.startsWith(BUCKET_HOST + ":")) {
        refuse(exchange, 403, "SecondLevelDomainForbidden", "Use virtual hosted style");
      } else if (headers.containsKey("x-amz-trailer")
          || headers.containsKey("Transfer-Encoding")
          || String.valueOf(headers.get("x-amz-content-sha256")).contains("STREAMING")) {
        refuse(exchange, 400, "InvalidArgument", "aws-chunked encoding is not supported");
      } else if (!SESSION.equals(headers.getFirst("x-amz-security-token"))) {
        refuse(exchange, 403, "AccessDenied", "These keys need their session token");
      } else {
        forward(exchange, host, body);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void giveKeys(HttpExchange exchange, String form) throws IOException {
    if (!List.of(form.split("&", -1))
        .containsAll(List.of("Action=AssumeRoleWithWebIdentity", "WebIdentityToken=" + IDENTITY))) {
      refuse(exchange, 400, "InvalidIdentityToken", "Not the pod's token");
      return;
    }
    String answer =
        """
        <AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
        <AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>
        <SessionToken>%s</SessionToken><Expiration>%s</Expiration>
        </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"""
            .formatted(S3.ACCESS_KEY, S3.SECRET_KEY, SESSION, Instant.now().plusSeconds(3600));
    send(exchange, 200, answer.getBytes(UTF_8));
  }

  /** The request keeps its host, so the store behind checks its signature. */
  private void forward(HttpExchange exchange, String host, byte[] body)
      throws IOException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://" + host + exchange.getRequestURI()))
            .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
    exchange
        .getRequestHeaders()
        .forEach(
            (name, values) -> {
              if (!PER_HOP.contains(name.toLowerCase(Locale.ROOT))) {
                values.forEach(value -> request.header(name, value));
              }
            });
    HttpResponse<byte[]> response =
        store.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
    response.headers().map().forEach(exchange.getResponseHeaders()::put);
    exchange.getResponseHeaders().remove("Transfer-Encoding");
    send(exchange, response.statusCode(), response.body());
  }

  private void refuse(HttpExchange exchange, int status, String code, String message)
      throws IOException {
    refusals.add(code);
    String error = "<Error><Code>%s</Code><Message>%s</Message></Error>".formatted(code, message);
    send(exchange, status, error.getBytes(UTF_8));
  }

  private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
    boolean empty = body.length == 0 || exchange.getRequestMethod().equals("HEAD");
    exchange.sendResponseHeaders(status, empty ? -1 : body.length);
    if (!empty) {
      exchange.getResponseBody().write(body);
    }
  }

  @Override
  public void close() {
    secure.stop(0);
    plain.stop(0);
    threads.shutdownNow();
  }
}
