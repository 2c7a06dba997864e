package dev.plumline.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.plumline.config.JobSpec;
import dev.plumline.config.Secret;
import dev.plumline.flink.ObjectStores;
import dev.plumline.jobfile.JobFile;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.MetricOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds k8s/ and flink-conf/ against the operator's CRD and Flink's options. */
class DeploymentFilesTest {
  private static final ObjectMapper YAML = new YAMLMapper();
  private static final String REPORTER = "metrics.reporter.prometheus.";

  @ParameterizedTest
  @ValueSource(strings = {"k8s/base", "k8s/overlays/example"})
  void theDeploymentFitsTheOperatorsCrd(String directory) throws IOException {
    Schema crd = crd();
    ObjectNode deployment = deployment(directory);
    assertThat(crd.validate(deployment)).isEmpty();
    assertThat(deployment.at("/spec/job/upgradeMode").asText()).isEqualTo("savepoint");

    deployment.withObject("/spec/job").put("upgrademode", "savepoint");
    assertThat(crd.validate(deployment)).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"k8s/base", "k8s/overlays/example"})
  void theJobIsContinuousAndTakesItsPasswordFromTheEnvironment(String directory)
      throws IOException {
    JobSpec job =
        JobFile.parse(
                Files.readString(Path.of(directory, "job.yaml")),
                "/etc/plumline/job.yaml",
                Map.of(),
                Map.of("PGPASSWORD", "a", "KAFKA_PASSWORD", "b"))
            .job();
    assertThat(job.source().input().bounded()).isFalse();
    assertThat(job.target().login().password()).isEqualTo(new Secret("${PGPASSWORD}", true));
  }

  @Test
  void theManifestsAndTheImageAgreeOnNames() throws IOException {
    JsonNode spec = deployment("k8s/base").get("spec");
    JsonNode pod = spec.at("/podTemplate/spec");
    JsonNode generator = read("k8s/base/kustomization.yaml").at("/configMapGenerator/0");
    assertThat(pod.at("/volumes/0/configMap/name").asText())
        .isEqualTo(generator.get("name").asText());
    assertThat(spec.at("/job/args/0").asText())
        .isEqualTo(
            pod.at("/containers/0/volumeMounts/0/mountPath").asText()
                + "/"
                + generator.at("/files/0").asText());
    assertThat(spec.get("serviceAccount"))
        .isEqualTo(read("k8s/base/rbac.yaml").at("/metadata/name"));
    assertThat(
            Path.of(
                "src/main/java", spec.at("/job/entryClass").asText().replace('.', '/') + ".java"))
        .content()
        .contains("static void main");
    assertThat(Path.of("k8s/Dockerfile"))
        .content()
        .contains(
            "COPY target/plumline.jar " + spec.at("/job/jarURI").asText().replace("local://", ""))
        .contains("USER " + pod.at("/securityContext/runAsUser").asInt() + ":");
  }

  @Test
  void flinkKnowsEveryOptionAndTakesItsValue() throws Exception {
    Configuration standalone = GlobalConfiguration.loadConfiguration("flink-conf");
    Configuration kubernetes = new Configuration();
    deployment("k8s/overlays/example")
        .at("/spec/flinkConfiguration")
        .properties()
        .forEach(option -> kubernetes.setString(option.getKey(), option.getValue().asText()));
    assertThat(kubernetes.toMap())
        .containsEntry("s3.aws.credentials.provider", ObjectStores.CREDENTIALS);
    Map<String, ConfigOption<?>> known = flinkOptions();
    for (Configuration configuration : List.of(standalone, kubernetes)) {
      assertThat(configuration.get(CheckpointingOptions.INCREMENTAL_CHECKPOINTS)).isTrue();
      for (String key : configuration.keySet()) {
        // Plugins have options of their own.
        if (!key.startsWith("s3.")
            && !key.equals(REPORTER + "port")
            && !key.equals(REPORTER + MetricOptions.REPORTER_FACTORY_CLASS.key())) {
          assertThat(known).containsKey(key);
          assertThat(configuration.getOptional(known.get(key))).as(key).isPresent();
        }
      }
    }
    assertThat(
            TaskExecutorProcessUtils.processSpecFromConfig(standalone)
                .getTaskHeapSize()
                .getMebiBytes())
        .isGreaterThan(1024);
  }

  private static JsonNode read(String path) throws IOException {
    return YAML.readTree(new File(path));
  }

  /** The base with the directory's patch merged in, as Kustomize does for a custom resource. */
  private static ObjectNode deployment(String directory) throws IOException {
    return merge(
        (ObjectNode) read("k8s/base/deployment.yaml"), read(directory + "/deployment.yaml"));
  }

  private static ObjectNode merge(ObjectNode base, JsonNode patch) {
    patch
        .properties()
        .forEach(
            entry ->
                base.set(
                    entry.getKey(),
                    base.get(entry.getKey()) instanceof ObjectNode inner
                        ? merge(inner, entry.getValue())
                        : entry.getValue()));
    return base;
  }

  private static Schema crd() throws IOException {
    try (InputStream in =
        DeploymentFilesTest.class.getResourceAsStream(
            "/META-INF/fabric8/flinkdeployments.flink.apache.org-v1.yml")) {
      JsonNode schema = YAML.readTree(in).at("/spec/versions/0/schema/openAPIV3Schema");
      // This release of the operator's API is older than Flink 2.2.
      ((ArrayNode) schema.at("/properties/spec/properties/flinkVersion/enum")).add("v2_2");
      refuseUnknownFields(schema.at("/properties/spec"));
      return SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_4).getSchema(schema);
    }
  }

  /** Kubernetes drops a field that the CRD does not list, so a misspelt one must fail here. */
  private static void refuseUnknownFields(JsonNode schema) {
    if (schema.has("properties")) {
      ((ObjectNode) schema).put("additionalProperties", false);
      schema.get("properties").forEach(DeploymentFilesTest::refuseUnknownFields);
    } else if (schema.has("items")) {
      refuseUnknownFields(schema.get("items"));
    }
  }

  private static Map<String, ConfigOption<?>> flinkOptions() throws IllegalAccessException {
    Map<String, ConfigOption<?>> options = new HashMap<>();
    for (Class<?> holder :
        List.of(
            CheckpointingOptions.class,
            CoreOptions.class,
            HighAvailabilityOptions.class,
            JobManagerOptions.class,
            RestartStrategyOptions.class,
            StateBackendOptions.class,
            TaskManagerOptions.class)) {
      for (Field field : holder.getFields()) {
        if (!field.isAnnotationPresent(Deprecated.class)
            && field.get(null) instanceof ConfigOption<?> option) {
          options.put(option.key(), option);
        }
      }
    }
    return options;
  }
}
