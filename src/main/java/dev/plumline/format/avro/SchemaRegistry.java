package dev.plumline.format.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.plumline.change.JobFailure;
import dev.plumline.config.Login;
import dev.plumline.config.SetupException;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Rejects;
import java.io.IOException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The schemas of one registry, each fetched once for all readers in the process. Only the
 * registry's own word makes a reject: while it gives none, the caller waits.
 */
public final class SchemaRegistry {
  /** An unknown id may be one that a replica of the registry has not yet heard of. */
  private static final Duration ASK_AGAIN = Duration.ofSeconds(10);

  private static final int MOST_UNUSABLE = 10_000;
  private static final int MOST_REFERENCES = 100;
  private static final Map<Login, SchemaRegistry> SHARED = new ConcurrentHashMap<>();

  private record Unusable(String reason, long askAgainAt) {}

  private final RegistryClient client;
  private final Map<Integer, Schema> schemas = new HashMap<>();

  /** The answers for subjects and versions that schemas refer to, by their paths. */
  private final Map<String, JsonNode> referenced = new HashMap<>();

  /** Oldest first. */
  private final Map<Integer, Unusable> unusable = new LinkedHashMap<>();

  private SchemaRegistry(Login login) {
    client = new RegistryClient(login);
  }

  static SchemaRegistry at(Login login) {
    return SHARED.computeIfAbsent(login, SchemaRegistry::new);
  }

  /**
   * Gives a warning if the registry is away, which a job waits out.
   *
   * @throws SetupException if it refuses the login
   */
  public static Optional<String> check(Login login) {
    RegistryClient client = new RegistryClient(login);
    String away;
    try {
      int status = client.get("/schemas/types").status();
      if (status == 401) {
        throw new SetupException(client.refusal(status));
      }
      // A user may be allowed schemas and nothing else, and an old registry lacks this path.
      if (status < 500) {
        return Optional.empty();
      }
      away = "it answers " + status;
    } catch (IOException e) {
      away = RegistryClient.describe(e);
    } catch (BadRecordException e) {
      away = "its answer has no end";
    }
    return Optional.of(
        "the job will wait for the schema registry at " + client.address + ": " + away);
  }

  synchronized Schema schema(int id, Waits waits) throws BadRecordException {
    Schema schema = schemas.get(id);
    if (schema != null) {
      return schema;
    }
    Unusable known = unusable.get(id);
    if (known == null || known.askAgainAt - System.nanoTime() < 0) {
      unusable.remove(id);
      try {
        schema = fetch(id, waits);
        schemas.put(id, schema);
        return schema;
      } catch (BadRecordException e) {
        String reason = "schema id " + Integer.toUnsignedString(id) + ": " + e.reason();
        known = new Unusable(reason, System.nanoTime() + ASK_AGAIN.toNanos());
      }
      if (unusable.size() == MOST_UNUSABLE) {
        unusable.remove(unusable.keySet().iterator().next());
      }
      unusable.put(id, known);
    }
    throw new BadRecordException(known.reason);
  }

  private Schema fetch(int id, Waits waits) throws BadRecordException {
    // No registry has a negative id, and some answer one with an error of their own.
    JsonNode answer = id < 0 ? null : ask("/schemas/ids/" + id, waits);
    if (answer == null) {
      throw new BadRecordException(
          "the registry at " + client.address + " does not know it; check source.registry.url");
    }
    List<String> texts = new ArrayList<>();
    collect(answer, new HashSet<>(), texts, waits);
    return AvroSchema.parse(texts.toArray(String[]::new));
  }

  /** Adds a schema's text, after those of the schemas that it refers to. */
  private void collect(JsonNode answer, Set<String> seen, List<String> texts, Waits waits)
      throws BadRecordException {
    String type = answer.path("schemaType").asText("AVRO");
    if (!type.equals("AVRO")) {
      throw new BadRecordException("its type is " + Rejects.quoted(type) + ", not Avro");
    }
    for (JsonNode reference : answer.path("references")) {
      String subject = reference.path("subject").asText();
      int version = reference.path("version").asInt();
      String path =
          "/subjects/%s/versions/%d"
              .formatted(URLEncoder.encode(subject, UTF_8).replace("+", "%20"), version);
      if (!seen.add(path)) {
        continue;
      }
      if (seen.size() > MOST_REFERENCES) {
        throw new BadRecordException("it refers to more than " + MOST_REFERENCES + " schemas");
      }
      JsonNode other = referenced.containsKey(path) ? referenced.get(path) : ask(path, waits);
      if (other == null) {
        throw new BadRecordException(
            "it refers to version %d of subject %s, which the registry does not know"
                .formatted(version, Rejects.quoted(subject)));
      }
      referenced.put(path, other);
      collect(other, seen, texts, waits);
    }
    texts.add(answer.path("schema").asText());
  }

  /** The registry's answer with a schema, or null if it says that it has none. */
  private @Nullable JsonNode ask(String path, Waits waits) throws BadRecordException {
    try (Wait wait = waits.begin("the schema registry at " + client.address)) {
      while (true) {
        try {
          RegistryClient.Answer answer = client.get(path);
          int status = answer.status();
          if (status == 200 && answer.body().path("schema").isTextual()) {
            return answer.body();
          } else if (answer.isUnknown()) {
            return null;
          } else if (status == 401 || status == 403) {
            throw new JobFailure(client.refusal(status));
          }
          boolean busy = status >= 500 || status == 408 || status == 429;
          wait.backOff(
              "it answers "
                  + status
                  + (busy ? "" : " without a schema; check source.registry.url"));
        } catch (IOException e) {
          wait.backOff(RegistryClient.describe(e));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("Stopped while waiting for the schema registry");
    }
  }
}
