package dev.plumline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code mvn package} makes. {@code bin/cluster-test} runs this. */
class ReleaseIT {
  @Test
  void jarHoldsNothingOfAFlinkDistributionOrOfLocalRuns() throws IOException {
    Set<String> provided = new HashSet<>();
    for (Path library : FileUtils.listDirectory(Path.of(System.getenv("FLINK_HOME"), "lib"))) {
      provided.addAll(entries(library));
    }
    assertThat(provided.contains("org/apache/flink/core/fs/Path.class")).isTrue();

    List<String> own = entries(Path.of("target/plumline.jar"));
    assertThat(
            own.stream()
                .filter(
                    name ->
                        name.endsWith(".class")
                            && !name.startsWith("META-INF/")
                            && provided.contains(name))
                .limit(20))
        .isEmpty();
    assertThat(own.stream().filter(name -> name.endsWith(".txz") || name.startsWith("io/zonky/")))
        .isEmpty();
  }

  private static List<String> entries(Path jar) throws IOException {
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      return zip.stream().map(ZipEntry::getName).toList();
    }
  }

  @Test
  void tarballRunsTheQuickstartByItself(@TempDir Path here) {
    String tarball = Path.of("target/plumline.tar.gz").toAbsolutePath().toString();
    new Program(here, Map.of(), List.of("tar", "-xzf", tarball)).exits(0);
    assertThat(here.toFile().list()).containsExactly("plumline");
    for (String file :
        List.of(
            "target/plumline.jar",
            "flink-conf/config.yaml",
            "k8s/Dockerfile",
            "k8s/base/deployment.yaml")) {
      assertThat(here.resolve("plumline").resolve(file)).hasSameBinaryContentAs(Path.of(file));
    }

    // Not even root can make a directory there, so this is also a run without a cache.
    Map<String, String> environment = Map.of("XDG_CACHE_HOME", "/dev/null");
    List<String> command =
        List.of("plumline/bin/plumline", "run", "plumline/examples/quickstart/job.yaml");
    assertThat(new Program(here, environment, command).exits(0))
        .doesNotContain("SLF4J")
        .contains("4 inserted", "Café Añil");
    assertThat(here.resolve(".plumline/quickstart/log/plumline.0.log"))
        .content()
        .contains("Mini Cluster started");
  }
}
