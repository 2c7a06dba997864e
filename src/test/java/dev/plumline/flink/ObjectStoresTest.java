package dev.plumline.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.SetupException;
import dev.plumline.jobfile.JobFile;
import java.util.Map;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;

/** No test here opens a store: the paths are only judged. */
class ObjectStoresTest {
  private static final String CHECKPOINTS = CheckpointingOptions.CHECKPOINTS_DIRECTORY.key();

  private static Configuration prepare(String source, String export, Map<String, String> options) {
    String yaml =
        "{source: {path: '%s'}, target: {url: embedded}, tables: [{name: t, export: {path: '%s'}}]}"
            .formatted(source, export);
    Configuration flink = Configuration.fromMap(options);
    ObjectStores.prepare(JobFile.parse(yaml, "/job.yaml", Map.of(), Map.of()).job(), flink);
    return flink;
  }

  @Test
  void ossWithoutAnEndpointIsRefused() {
    assertThatThrownBy(() -> prepare("oss://b/in", "out", Map.of()))
        .isInstanceOf(SetupException.class)
        .hasMessageContainingAll("source.path", "s3.endpoint is not set");
    assertThatThrownBy(() -> prepare("in", "oss://b", Map.of("s3.bucket.c.endpoint", "oss.test")))
        .hasMessageContainingAll("export.path", "s3.bucket.b.endpoint");
    assertThatThrownBy(() -> prepare("in", "out", Map.of(CHECKPOINTS, "oss://b/state")))
        .hasMessageContainingAll(CHECKPOINTS, "s3.endpoint");
    assertThatThrownBy(() -> prepare("in", "oss://b", Map.of("s3.endpoint", "s3.amazonaws.com")))
        .hasMessageContaining("s3.endpoint is Amazon's");
    assertThatThrownBy(() -> prepare("oss://key:hidden/+@b/in", "out", Map.of()))
        .isInstanceOf(SetupException.class)
        .hasMessageNotContaining("hidden");
  }

  @Test
  void oneBucketMayHaveAnEndpointOfItsOwn() {
    Map<String, String> options =
        Map.of("fs.s3a.bucket.b.endpoint", "oss.test", CHECKPOINTS, "oss://b/state");
    assertThat(prepare("s3://c/in", "oss://b/out", options).toMap())
        .containsEntry(CHECKPOINTS, "s3://b/state");
  }
}
