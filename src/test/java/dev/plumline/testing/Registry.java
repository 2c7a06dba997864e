package dev.plumline.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.apicurio.registry.utils.converter.avro.AvroData;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A stand-in for a schema registry: the part of Confluent's documented API that a reader uses. */
public final class Registry implements AfterEachCallback, AutoCloseable {
  public static final String USER = "reader";
  public static final String PASSWORD = "registry-secret-9";

  /** The paths that were asked for, in order. */
  public final List<String> requests = new CopyOnWriteArrayList<>();

  /** While it is not 0, every answer has this status and no body. At -1 there is no answer. */
  public volatile int failing;

  /** A process remembers schemas by their registry's URL, and a port may be used again. */
  private final String root = "/" + UUID.randomUUID();

  private final Map<String, ObjectNode> answers = new ConcurrentHashMap<>();
  private final Map<String, Integer> ids = new ConcurrentHashMap<>();
  private final AtomicInteger lastId = new AtomicInteger();
  private final AvroData converter = new AvroData(100);
  private final HttpServer server;

  public Registry() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", this::answer);
    server.start();
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + root;
  }

  /** The setting, in YAML's flow style. */
  public String yaml() {
    return "registry: {url: '%s', username: %s, password: %s}".formatted(url(), USER, PASSWORD);
  }

  /** A schema from JSON with single quotes. */
  public static Schema schema(String json) {
    return new Schema.Parser().parse(json.replace('\'', '"'));
  }

  /** A record's schema. Each field is its name, a space and its type. */
  public static String record(String name, String... fields) {
    List<String> declared =
        List.of(fields).stream()
            .map(field -> field.replaceFirst("(?s)(\\S+) (.*)", "{'name':'$1','type':$2}"))
            .toList();
    return "{'type':'record','name':'%s','fields':%s}".formatted(name, declared);
  }

  /** Gives a schema's text its id. It refers to version 1 of these subjects. */
  public int register(String text, String... references) {
    return ids.computeIfAbsent(
        text,
        unused -> {
          int id = lastId.incrementAndGet();
          put("/schemas/ids/" + id, text, references);
          return id;
        });
  }

  /** Answers a path with a schema. The caller may add to the answer. */
  public ObjectNode put(String path, String text, String... references) {
    ObjectNode answer = JsonNodeFactory.instance.objectNode().put("schema", text);
    for (String subject : references) {
      var reference = answer.withArray("references").addObject();
      reference.put("name", subject).put("subject", subject).put("version", 1);
    }
    answers.put(path, answer);
    return answer;
  }

  /** A message, from Avro's own JSON encoding with single quotes. */
  public byte[] message(Schema schema, String json) {
    return message(schema, datum(schema, json));
  }

  /** A message, from one of Avro's generic values. */
  public byte[] message(Schema schema, Object datum) {
    return framed(register(schema.toString()), binary(schema, datum));
  }

  /** A message, from a key or value of Kafka Connect. Apicurio's converter makes Avro of it. */
  public byte[] convert(org.apache.kafka.connect.data.Schema schema, Object value) {
    return value == null
        ? null
        : message(converter.fromConnectSchema(schema), converter.fromConnectData(schema, value));
  }

  public static Object datum(Schema schema, String json) {
    try {
      return new GenericDatumReader<>(schema)
          .read(null, DecoderFactory.get().jsonDecoder(schema, json.replace('\'', '"')));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static byte[] binary(Schema schema, Object datum) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try {
      new GenericDatumWriter<>(schema)
          .write(datum, EncoderFactory.get().directBinaryEncoder(out, null));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }

  public static byte[] framed(int id, byte[] avro) {
    return ByteBuffer.allocate(5 + avro.length).put((byte) 0).putInt(id).put(avro).array();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String full = exchange.getRequestURI().getRawPath();
      String path = full.replace(root, "");
      int status = failing;
      requests.add(path);
      String login = Base64.getEncoder().encodeToString((USER + ":" + PASSWORD).getBytes(UTF_8));
      if (status != 0) {
        if (status > 0) {
          exchange.sendResponseHeaders(status, -1);
        }
      } else if (!("Basic " + login)
          .equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
        send(exchange, 401, "{\"error_code\":401,\"message\":\"Unauthorized\"}");
      } else if (answers.containsKey(path)) {
        send(exchange, 200, answers.get(path).toString());
      } else if (path.equals("/schemas/types")) {
        send(exchange, 200, "[\"AVRO\"]");
      } else {
        int code =
            path.startsWith("/schemas/") ? 40403 : path.startsWith("/subjects/") ? 40401 : 404;
        send(exchange, 404, "{\"error_code\":" + code + ",\"message\":\"Not found\"}");
      }
    }
  }

  private static void send(HttpExchange exchange, int status, String json) throws IOException {
    byte[] body = json.getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "application/vnd.schemaregistry.v1+json");
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    close();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
