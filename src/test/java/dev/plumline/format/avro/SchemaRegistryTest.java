package dev.plumline.format.avro;

import static dev.plumline.testing.Registry.framed;
import static dev.plumline.testing.Registry.record;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.config.Login;
import dev.plumline.config.Secret;
import dev.plumline.config.SetupException;
import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import dev.plumline.jobfile.JobFile;
import dev.plumline.testing.Registry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SchemaRegistryTest extends DecodingTest {
  private static final byte[] ONE = {2};

  @RegisterExtension final Registry registry = new Registry();
  private final byte[] message = framed(registry.register(text("R", "id 'int'")), ONE);

  private static String text(String name, String... fields) {
    return record(name, fields).replace('\'', '"');
  }

  private Decoding topic() {
    return kafka("avro, " + registry.yaml(), T, "name: t");
  }

  private static String read(Decoding t, byte[] value) {
    return t.show(t.events(value).get(0));
  }

  @Test
  void eachIdIsAskedForOnceByAllReadersWhetherItIsKnownOrNot() {
    for (Decoding t : List.of(topic(), topic())) {
      for (int i = 0; i < 3; i++) {
        assertThat(read(t, message)).isEqualTo("t: id=1");
        assertThat(read(t, framed(77, ONE)))
            .startsWith(
                "reject: schema id 77: the registry at " + registry.url() + " does not know");
      }
    }

    assertThat(registry.requests).containsExactly("/schemas/ids/1", "/schemas/ids/77");
  }

  @Test
  void referencesAreFollowedAndFetchedOnce() {
    registry.put("/subjects/a%2Fb%20c/versions/1", text("Inner", "v 'int'"));
    registry.put("/subjects/outer/versions/1", text("Outer", "i 'Inner'"), "a/b c");
    int both = registry.register(text("A", "id 'int'", "a 'Outer'", "x 'Inner'"), "outer", "a/b c");
    int one = registry.register(text("B", "id 'int'", "a 'Inner'"), "a/b c");
    int lacking = registry.register(text("C", "a 'Gone'"), "gone");
    registry.put("/schemas/ids/50", "syntax = 'proto3';").put("schemaType", "PROTOBUF");
    Decoding t = kafka("avro, " + registry.yaml(), T.replace("text", "jsonb"), "name: t");

    assertThat(read(t, framed(both, new byte[] {2, 4, 6})))
        .isEqualTo("t: id=1 a={\"i\":{\"v\":2}}");
    assertThat(read(t, framed(one, new byte[] {2, 4}))).isEqualTo("t: id=1 a={\"v\":2}");
    assertThat(read(t, framed(lacking, ONE))).contains("version 1 of subject \"gone\"");
    assertThat(read(t, framed(50, ONE))).endsWith("its type is \"PROTOBUF\", not Avro");
    assertThat(registry.requests).doesNotHaveDuplicates();
  }

  @Test
  void registryThatIsAwayOrHiddenByAProxyIsWaitedFor() throws Exception {
    Decoding t = topic();
    FutureTask<String> reading = new FutureTask<>(() -> read(t, message));
    registry.failing = -1;
    new Thread(reading).start();

    for (int status : new int[] {-1, 503, 404, 200}) {
      registry.failing = status;
      awaitRequest();
    }
    assertThat(reading).isNotDone();
    registry.failing = 0;

    assertThat(reading.get()).isEqualTo("t: id=1");
  }

  @Test
  void cancellingTheWaitMakesNoReject() {
    Decoding t = topic();
    registry.failing = 503;
    FutureTask<List<Event>> reading = new FutureTask<>(() -> t.events(message));
    Thread task = new Thread(reading);
    task.start();
    awaitRequest();

    task.interrupt();

    assertThatThrownBy(reading::get).hasCauseInstanceOf(CancellationException.class);
  }

  private void awaitRequest() {
    int before = registry.requests.size();
    await().pollInterval(Duration.ofMillis(10)).until(() -> registry.requests.size() > before);
  }

  @Test
  void wrongLoginFailsTheCheckAndTheJobAndIsNotShown() {
    String url = registry.url().replace("//", "//" + Registry.USER + ":wrong-word@");
    Decoding t = kafka("avro, registry: {url: '" + url + "'}", T, "name: t");
    String refusal =
        "The schema registry at %s answers 401: it refuses the login; check source.registry.username and password"
            .formatted(registry.url());

    assertThatThrownBy(() -> SchemaRegistry.check(login(url)))
        .isInstanceOf(SetupException.class)
        .hasMessage(refusal);
    assertThatThrownBy(() -> t.events(message)).isInstanceOf(JobFailure.class).hasMessage(refusal);
    assertThatThrownBy(() -> SchemaRegistry.check(login(registry.url())))
        .hasMessageContaining("it wants a login");
    assertThat(SchemaRegistry.check(login(url.replace("wrong-word", Registry.PASSWORD)))).isEmpty();
    registry.failing = 503;
    assertThat(SchemaRegistry.check(login(url)))
        .contains(
            "the job will wait for the schema registry at " + registry.url() + ": it answers 503");
  }

  private static Login login(String url) {
    return new Login(Secret.literal(url), null, null);
  }

  @Test
  void settingIsNeededJustWhereItApplies() {
    String kafka = Decoding.KAFKA + ", format: ";
    Map.of(
            kafka + "avro",
            "source.registry",
            kafka + "json, registry: {url: 'http://r'}",
            "applies only to",
            kafka + "avro, registry: {url: 'r:8081'}",
            "an http or https URL",
            kafka + "avro, registry: {username: u}",
            "url",
            kafka + "avro, registry: {url: 'http://r', password: p}",
            "username",
            "path: in, format: avro, registry: {url: 'http://r'}",
            "source.type: kafka",
            "path: in, format: debezium-avro",
            "only Kafka")
        .forEach(
            (source, error) -> {
              String yaml = "source: {%s}\ntarget: {url: embedded}\ntables: [{name: t}]";
              assertThatThrownBy(
                      () -> JobFile.parse(yaml.formatted(source), "job.yaml", Map.of(), Map.of()))
                  .isInstanceOf(SetupException.class)
                  .hasMessageContaining(error);
            });
  }
}
