package dev.plumline.format.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.plumline.config.Login;
import dev.plumline.config.Secret;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Message;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.Base64;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes single requests of a registry that has Confluent's API. */
final class RegistryClient {
  private static final int TIMEOUT_MILLIS = 10_000;
  private static final JsonMapper JSON = new JsonMapper();

  /** The body is missing if it is no JSON. */
  record Answer(int status, JsonNode body) {
    /** A proxy, or a wrong path, gives 404 too, but not one of these codes. */
    boolean isUnknown() {
      return status == 404 && body.path("error_code").asInt() / 100 == 404;
    }
  }

  /** The URL, without any login. */
  final String address;

  private final @Nullable String authorization;

  RegistryClient(Login login) {
    URI url = URI.create(login.url().reveal());
    String host = url.getRawAuthority().replaceFirst(".*@", "");
    address = url.getScheme() + "://" + host + url.getRawPath().replaceFirst("/+$", "");
    Secret username = login.username();
    Secret password = login.password();
    String user =
        username == null
            ? userOf(url)
            : username.reveal() + ":" + (password == null ? "" : password.reveal());
    authorization =
        user == null ? null : "Basic " + Base64.getEncoder().encodeToString(user.getBytes(UTF_8));
  }

  /** {@link URI#getUserInfo} gives none where the host has an underscore, as a container's may. */
  private static @Nullable String userOf(URI url) {
    int at = url.getAuthority().lastIndexOf('@');
    return at < 0 ? null : url.getAuthority().substring(0, at);
  }

  Answer get(String path) throws IOException, BadRecordException {
    HttpURLConnection call =
        (HttpURLConnection) URI.create(address + path).toURL().openConnection();
    call.setConnectTimeout(TIMEOUT_MILLIS);
    call.setReadTimeout(TIMEOUT_MILLIS);
    call.setRequestProperty("Accept", "application/vnd.schemaregistry.v1+json, application/json");
    if (authorization != null) {
      call.setRequestProperty("Authorization", authorization);
    }
    int status = call.getResponseCode();
    try (InputStream body = status < 400 ? call.getInputStream() : call.getErrorStream()) {
      byte[] text = body == null ? new byte[0] : body.readNBytes(Message.MAX_BYTES);
      if (status == 200 && text.length == Message.MAX_BYTES) {
        throw AvroSchema.tooLarge();
      }
      return new Answer(status, JSON.readTree(text));
    } catch (JsonProcessingException e) {
      return new Answer(status, MissingNode.getInstance());
    } finally {
      call.disconnect();
    }
  }

  /** What to say to a status of 401 or 403. */
  String refusal(int status) {
    return "The schema registry at %s answers %d: %s source.registry.username and password"
        .formatted(
            address,
            status,
            authorization == null
                ? "it wants a login; set"
                : status == 401 ? "it refuses the login; check" : "it denies this user; check");
  }

  static String describe(IOException failure) {
    return failure instanceof UnknownHostException
        ? "its host is unknown"
        : Objects.requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName());
  }
}
