package dev.plumline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Postgres;
import dev.plumline.testing.Program;
import dev.plumline.testing.S3;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A job with no keys but a web identity, whose files and state are all in a store like OSS. */
class OssTest {
  @RegisterExtension final Postgres database = new Postgres();
  @RegisterExtension final S3 s3 = new S3(StrictCloud.STORE);
  @TempDir Path here;
  private StrictCloud cloud;

  @BeforeEach
  void prepare() throws Exception {
    cloud = new StrictCloud(s3, here.resolve("cloud"));
    database.execute("CREATE TABLE t (id int)");
    Files.writeString(
        here.resolve("job.yaml"),
        """
        source: {path: 'oss://bucket/in/*.jsonl', watch: 200ms}
        target:
        %sbatch: {timeout: 500ms}
        flink:
          s3.endpoint: %s
          execution.checkpointing.dir: oss://bucket/checkpoints
          execution.checkpointing.savepoint-dir: oss://bucket/savepoints
        tables: [{name: t, mode: copy, export: {path: 'oss://bucket/out'}}]
        """
            .formatted(database.targetYaml(), cloud.endpoint("https")));
  }

  @AfterEach
  void stop() {
    cloud.close();
  }

  private Program plumline(String... arguments) {
    return Program.plumline(here, cloud.environment(), arguments);
  }

  private void feed(Program run, int id) {
    s3.put("in/" + id + ".jsonl", ("{\"id\": " + id + "}").getBytes(UTF_8));
    run.meanwhile().until(() -> database.count("t") >= id);
  }

  @Test
  void jobReadsExportsAndResumesThroughAStoreAsStrictAsOss() {
    try (Program run = plumline("run", "job.yaml")) {
      feed(run, 1);
    }
    try (Program run = plumline("run", "job.yaml")) {
      feed(run, 2);
      run.interrupt();
      assertThat(run.exits(0)).contains("Resuming from s3://bucket/checkpoints/");
    }

    assertThat(database.rows("SELECT id FROM t ORDER BY id")).containsExactly("1", "2");
    assertThat(s3.keys())
        .anyMatch(key -> key.matches("savepoints/.*/_metadata"))
        .filteredOn(key -> key.startsWith("out/part-"))
        .flatMap(key -> new String(s3.get(key), UTF_8).lines().toList())
        .containsExactlyInAnyOrder("{\"id\":1}", "{\"id\":2}");
    assertThat(cloud.refusals).isEmpty();
  }

  @Test
  void plainHttpIsNamedAsTheCauseOfARefusedUpload() {
    assertThat(plumline("check", "job.yaml", "-Ds3.endpoint=" + cloud.endpoint("http")).exits(2))
        .contains("an https s3.endpoint");
  }
}
