package dev.plumline.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.SetupException;
import dev.plumline.db.Sql;
import dev.plumline.testing.Certificate;
import dev.plumline.testing.Job;
import dev.plumline.testing.Postgres;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.util.Base64;
import java.util.stream.Stream;
import org.apache.flink.util.InstantiationUtil;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.Configurator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A server that lets the job in only over TLS and with a SCRAM password, which the build puts in
 * the environment.
 */
class TlsTest {
  private static final String REFERENCE = "${PLUMLINE_TEST_PASSWORD}";
  private static final String PASSWORD = System.getenv("PLUMLINE_TEST_PASSWORD");
  private static final String TABLES = "tables: [{name: t}]\n";

  @TempDir static Path folder;
  private static EmbeddedPostgres server;

  @RegisterExtension final Job job = new Job(new Postgres(Postgres.address(server)));

  @BeforeAll
  static void startServer() throws Exception {
    makeCertificate("server");
    makeCertificate("stranger");
    Path rules =
        Files.writeString(
            folder.resolve("hba.conf"),
            "host all postgres 127.0.0.1/32 trust\nhostssl all loader 127.0.0.1/32 scram-sha-256\n");
    server =
        Postgres.builder()
            .setServerConfig("ssl", "on")
            .setServerConfig("ssl_cert_file", folder.resolve("server.crt").toString())
            .setServerConfig("ssl_key_file", folder.resolve("server.key").toString())
            .setServerConfig("hba_file", rules.toString())
            .start();
    try (Postgres any = new Postgres(Postgres.address(server))) {
      any.execute("CREATE ROLE loader LOGIN PASSWORD " + Sql.literal(PASSWORD));
    }
  }

  @AfterAll
  static void stopServer() throws IOException {
    server.close();
  }

  /** A self-signed certificate for 127.0.0.1, and its key. */
  private static void makeCertificate(String name) throws Exception {
    KeyStore keys = Certificate.make(folder.resolve(name + ".p12"), name, "ip:127.0.0.1");
    char[] password = Certificate.PASSWORD.toCharArray();
    writePem(name + ".crt", "CERTIFICATE", keys.getCertificate(name).getEncoded());
    writePem(name + ".key", "PRIVATE KEY", keys.getKey(name, password).getEncoded());
  }

  private static void writePem(String name, String kind, byte[] content) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve(name),
            "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
                .formatted(kind, Base64.getMimeEncoder().encodeToString(content)));
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
  }

  @BeforeEach
  void createTable() {
    job.db.execute(
        "CREATE TABLE t (id int PRIMARY KEY); GRANT ALL ON t TO loader; CREATE SCHEMA plumline AUTHORIZATION loader");
  }

  /** What follows the login in a URL. */
  private String place(String trusted) {
    return job.db.url().replace("jdbc:postgresql://", "")
        + "?sslmode=verify-full&sslrootcert="
        + folder.resolve(trusted + ".crt");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{url: 'jdbc:postgresql://%2$s', username: loader, password: '%1$s'}",
        "{url: 'postgres://loader:%1$s@%2$s'}"
      })
  void loadsOverTlsAndKeepsThePasswordOutOfGraphSavepointAndLog(String target) throws Exception {
    job.defineWhole(
        Job.WATCHED + TABLES + "target: " + target.formatted(REFERENCE, place("server")));
    String savepoint;
    try (Overheard log = new Overheard()) {
      Job.Running running = job.feed("{'id':1}").start();
      job.awaitRows("SELECT id FROM t", "1");
      assertThat(
              job.db.rows(
                  "SELECT DISTINCT ssl, pg_terminate_backend(pid) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'loader'"))
          .containsExactly("t|t");
      job.feed("{'id':2}").awaitRows("SELECT id FROM t", "1", "2");
      savepoint = running.stop();
      assertThat(log.text.toString())
          .contains("Waiting for the database", "Completed checkpoint")
          .doesNotContain(PASSWORD);
    }

    assertThat(new String(InstantiationUtil.serializeObject(job.graph(null, false)), ISO_8859_1))
        .contains(REFERENCE)
        .doesNotContain(PASSWORD);
    StringBuilder saved = new StringBuilder();
    try (Stream<Path> files = Files.list(Path.of(savepoint.replaceFirst("^file:", "")))) {
      for (Path file : files.toList()) {
        saved.append(Files.readString(file, ISO_8859_1));
      }
    }
    assertThat(saved).contains("public.t").doesNotContain(PASSWORD);
  }

  @Test
  void wrongCertificateHostOrPasswordIsRefusedBeforeAnythingMoves() {
    assertRefused(place("stranger"), REFERENCE, "certification path");
    assertRefused(
        place("server").replace("127.0.0.1", "localhost"),
        REFERENCE,
        "hostname localhost could not be verified");
    assertRefused(place("server"), REFERENCE + "x", "password authentication failed");
    assertRefused(place("server").replace("verify-full", "disable"), REFERENCE, "no encryption");
  }

  private void assertRefused(String place, String password, String cause) {
    job.defineWhole(
        Job.FILES + TABLES + "target: {url: 'postgres://loader:%s@%s'}".formatted(password, place));
    assertThatThrownBy(job::start)
        .isInstanceOf(SetupException.class)
        .hasMessageContaining(cause)
        .hasMessageNotContaining(PASSWORD);
  }

  /** Everything that is logged in this process, down to the debug level. */
  private static final class Overheard implements AutoCloseable {
    final StringWriter text = new StringWriter();

    private final Logger root = (Logger) LogManager.getRootLogger();
    private final Level usual = root.getLevel();
    private final Appender appender =
        WriterAppender.newBuilder().setName("overheard").setTarget(text).build();

    Overheard() {
      appender.start();
      root.addAppender(appender);
      Configurator.setRootLevel(Level.DEBUG);
    }

    @Override
    public void close() {
      Configurator.setRootLevel(usual);
      root.removeAppender(appender);
    }
  }
}
