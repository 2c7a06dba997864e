package dev.plumline.flink;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.apache.flink.util.ExceptionUtils;

/**
 * What Flink's S3 plugin needs to serve Alibaba's OSS and Kubernetes. It does not know the scheme
 * {@code oss}, so it is given those paths as {@code s3://}, and only its endpoint keeps them from
 * AWS.
 */
public final class ObjectStores {
  /** Keys from the options, else what AWS's own tools would find, a web identity included. */
  public static final String CREDENTIALS =
      String.join(
          ",",
          "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider",
          "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
          "com.amazonaws.auth.DefaultAWSCredentialsProviderChain");

  private static final String OSS = "oss://";
  private static final String PROVIDERS = "aws.credentials.provider";
  private static final List<ConfigOption<String>> STATE_PATHS =
      List.of(
          CheckpointingOptions.CHECKPOINTS_DIRECTORY,
          CheckpointingOptions.SAVEPOINT_DIRECTORY,
          StateRecoveryOptions.SAVEPOINT_PATH);

  private ObjectStores() {}

  /** The options for this process's file systems. The plugin by itself ignores a web identity. */
  public static Configuration options(Configuration given) {
    Configuration options = new Configuration(given);
    if (System.getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != null && find(given, PROVIDERS).isEmpty()) {
      options.setString("s3." + PROVIDERS, CREDENTIALS);
    }
    return options;
  }

  /**
   * Rewrites the options' paths as Flink knows them.
   *
   * @throws SetupException if one of those or of the job's is {@code oss://} and would go to AWS
   */
  public static void prepare(JobSpec job, Configuration flink) {
    job.source().input().paths().forEach(path -> resolve("source.path", path, flink));
    for (TableSpec table : job.tables()) {
      if (table.export() != null && table.export().path().startsWith(OSS)) {
        requireEndpoint("export.path", table.export().path(), flink);
      }
    }
    for (ConfigOption<String> option : STATE_PATHS) {
      flink
          .getOptional(option)
          .ifPresent(path -> flink.set(option, resolve(option.key(), path, flink)));
    }
  }

  /** As {@link #forFlink}, for a setting that has not been checked. */
  public static String resolve(String setting, String path, Configuration flink) {
    String known = forFlink(path);
    if (!known.equals(path)) {
      requireEndpoint(setting, path, flink);
    }
    return known;
  }

  /**
   * A path as Flink knows it. A cluster that has a plugin for {@code oss://} goes on using that.
   */
  public static String forFlink(String path) {
    return path.startsWith(OSS) && !hasPluginFor(bucket(path))
        ? "s3://" + path.substring(OSS.length())
        : path;
  }

  private static boolean hasPluginFor(String bucket) {
    try {
      FileSystem.get(URI.create(OSS + bucket + "/"));
      return true;
    } catch (IOException e) {
      return !(e instanceof UnsupportedFileSystemSchemeException);
    }
  }

  private static void requireEndpoint(String setting, String path, Configuration flink) {
    String own = "bucket." + bucket(path) + ".endpoint";
    Optional<String> endpoint = find(flink, own).or(() -> find(flink, "endpoint"));
    if (endpoint.isEmpty() || endpoint.get().contains(".amazonaws.com")) {
      throw new SetupException(
          """
          %s is in the OSS bucket %s, but %s, so it would go to AWS.
          Set s3.endpoint, such as https://s3.oss-cn-hangzhou-internal.aliyuncs.com, or for this bucket alone s3.%s.
          A local run takes it from under flink in the job file, and a cluster from its own configuration."""
              .formatted(
                  setting,
                  bucket(path),
                  endpoint.isEmpty() ? "s3.endpoint is not set" : "s3.endpoint is Amazon's",
                  own));
    }
  }

  /** Of a path that holds keys, which must not be shown, nothing. */
  private static String bucket(String path) {
    return path.replaceFirst("(?s)oss://(?:([\\w.-]+)(?=/|$))?.*", "$1");
  }

  /** An option of the plugin, under any of its prefixes. */
  private static Optional<String> find(Configuration flink, String name) {
    return Stream.of("s3.", "s3a.", "fs.s3a.")
        .map(prefix -> flink.getString(prefix + name, ""))
        .filter(value -> !value.isBlank())
        .findFirst();
  }

  /** The cure for a store's refusal. A refusal of a HEAD request does not give its cause. */
  public static Optional<String> advice(Throwable error) {
    String trace = ExceptionUtils.stringifyException(error);
    if (trace.contains("Status Code: 403")) {
      return Optional.of(
          "access is denied; check s3.access-key and s3.secret-key under flink, and that they may list, read, write and delete there. OSS also denies s3.path.style.access: true, and newer accounts its public endpoints");
    }
    return trace.contains("aws-chunked") || trace.contains("MultiChunkedEncoding")
        ? Optional.of(
            "the store refuses uploads that are signed in chunks; use an https s3.endpoint")
        : Optional.empty();
  }
}
