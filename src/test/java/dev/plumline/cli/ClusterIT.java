package dev.plumline.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Postgres;
import dev.plumline.testing.Program;
import dev.plumline.testing.Registry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** {@code plumline.jar} on a real cluster. {@code bin/cluster-test} runs this. */
class ClusterIT {
  private static final String JAR = Path.of("target/plumline.jar").toAbsolutePath().toString();
  private static final String JOB_FILE_SECRET = "the-secret-in-the-job-file";

  @RegisterExtension final Postgres database = new Postgres();
  @TempDir Path here;

  private final String password =
      database.password().isEmpty() ? "the-password-of-the-target" : database.password();

  @Test
  void jobMovesFromASessionToAnApplicationAndOutlivesItsJobManagerAndItsState() throws Exception {
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, at int, v text); CREATE TABLE seen (id int)");
    Files.createDirectory(here.resolve("in"));
    String job =
        Files.writeString(
                here.resolve("job.yaml"),
                """
                source: {type: file, format: json, path: in, watch: 200ms}
                target: {url: '%s', username: '%s', password: '${DB_PASSWORD}'}
                batch: {timeout: 1s}
                flink: {s3.secret-key: %s}
                tables:
                  - {name: t, from: '.*', order-by: at}
                  - {name: seen, from: '.*', mode: copy, unknown-fields: ignore}
                """
                    .formatted(database.url(), database.username(), JOB_FILE_SECRET))
            .toString();

    try (StandaloneCluster cluster = new StandaloneCluster(here, Map.of("DB_PASSWORD", password))) {
      cluster.startServers();

      cluster.configure("session");
      Program session = cluster.session();
      Program worker = cluster.taskManager();
      String id =
          find(
              "JobID (\\w{32})", cluster.client("run", "--detached", "-p", "1", JAR, job).exits(0));
      feed(worker, 1, 9, "newest");
      assertNoSecretShows(cluster, id);
      String savepoint = find("Path: (s3://\\S+)", cluster.client("stop", id).exits(0));
      session.close();
      worker.close();

      cluster.configure("application");
      String[] application = {
        "-Dparallelism.default=2",
        "--jars",
        "file:" + JAR,
        "--job-classname",
        Submit.class.getName(),
        "--fromSavepoint",
        savepoint,
        job
      };
      Program first = cluster.application(application);
      worker = cluster.taskManager();
      feed(first, 2, 1, "late");
      first.close();

      Program second = cluster.application(application);
      feed(second, 3, 2, "late");
      second.awaitOutput("was recovered successfully");
      id = find("\"id\":\"(\\w{32})\"", cluster.rest("/jobs"));
      assertThat(cluster.rest("/jobs/" + id)).contains("\"parallelism\":2");
      assertThat(worker.output()).contains("RocksDB");
      assertNoSecretShows(cluster, id);
      second.close();
      worker.close();

      cluster.configure("without-state");
      cluster.session();
      worker = cluster.taskManager();
      assertThat(cluster.client("run", "--detached", JAR, job).exits(1)).contains("--from-target");
      cluster.client("run", "--detached", JAR, job, "--from-target").exits(0);
      feed(worker, 4, 10, "newest");
    }
    assertThat(database.rows("SELECT v, count(*) FROM t GROUP BY v")).containsExactly("newest|100");
    assertThat(database.count("seen")).isEqualTo(400);
  }

  @Test
  void jarReadsEveryAvroCodecAndWritesAndReadsParquet() throws Exception {
    database.execute("CREATE TABLE t (codec text)");
    List<String> codecs = List.of("deflate", "snappy", "zstandard", "bzip2", "xz");
    Schema row = Registry.schema(Registry.record("Row", "codec 'string'"));
    Path in = Files.createDirectory(here.resolve("in"));
    for (String codec : codecs) {
      try (var writer = new DataFileWriter<>(new GenericDatumWriter<>(row))) {
        writer.setCodec(CodecFactory.fromString(codec)).create(row, in.resolve(codec).toFile());
        writer.append(Registry.datum(row, "{'codec':'" + codec + "'}"));
      }
    }

    try (StandaloneCluster cluster = new StandaloneCluster(here, Map.of("DB_PASSWORD", password))) {
      cluster.startServers();
      cluster.configure("formats");
      cluster.session();
      cluster.taskManager();
      load(cluster, "avro", "in", "mode: export, export: {path: out, format: parquet}");
      load(cluster, "parquet", "out", "mode: copy");
    }
    assertThat(database.rows("SELECT codec FROM t")).containsExactlyInAnyOrderElementsOf(codecs);
  }

  private void load(StandaloneCluster cluster, String format, String path, String table)
      throws IOException {
    String job =
        """
        source: {format: %s, path: %s}
        target: {url: '%s', username: '%s', password: '${DB_PASSWORD}'}
        tables: [{name: t, %s}]
        """
            .formatted(format, path, database.url(), database.username(), table);
    Path file = Files.writeString(here.resolve(format + ".yaml"), job);
    cluster.client("run", "-p", "1", JAR, file.toString()).exits(0);
  }

  /** Adds the file of this number, with a change for each of 100 keys, and waits for its commit. */
  private void feed(Program running, int number, int at, String value) throws IOException {
    List<String> lines =
        IntStream.range(0, 100)
            .mapToObj(id -> "{\"id\": %s, \"at\": %s, \"v\": \"%s\"}".formatted(id, at, value))
            .toList();
    Files.move(Files.write(here.resolve("draft"), lines), here.resolve("in/" + number + ".jsonl"));
    running.meanwhile().until(() -> database.count("seen") >= 100L * number);
  }

  private void assertNoSecretShows(StandaloneCluster cluster, String id) throws Exception {
    StringBuilder shown =
        new StringBuilder(cluster.logs()).append(cluster.rest("/jobmanager/config"));
    for (String page :
        List.of("", "/config", "/plan", "/exceptions", "/jobmanager/config", "/checkpoints")) {
      shown.append(cluster.rest("/jobs/" + id + page));
    }
    String stored = bytesUnder(cluster.storage().resolve("flink"));
    assertThat(stored.contains("${DB_PASSWORD}"))
        .as("the job graph is among what was searched")
        .isTrue();
    assertThat(List.of(password, JOB_FILE_SECRET, StandaloneCluster.S3_SECRET))
        .noneMatch(secret -> shown.indexOf(secret) >= 0)
        .noneMatch(stored::contains);
  }

  /** Checkpoints come and go meanwhile. */
  private static String bytesUnder(Path path) throws IOException {
    try {
      if (!Files.isDirectory(path)) {
        return Files.readString(path, ISO_8859_1);
      }
      StringBuilder bytes = new StringBuilder();
      for (Path entry : FileUtils.listDirectory(path)) {
        bytes.append(bytesUnder(entry));
      }
      return bytes.toString();
    } catch (NoSuchFileException e) {
      return "";
    }
  }

  private static String find(String pattern, String text) {
    Matcher found = Pattern.compile(pattern).matcher(text);
    assertThat(found.find()).as(text).isTrue();
    return found.group(1);
  }
}
