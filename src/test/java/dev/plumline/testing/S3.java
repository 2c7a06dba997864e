package dev.plumline.testing;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginManager;
import org.apache.flink.core.plugin.PluginUtils;
import org.gaul.s3proxy.S3Proxy;
import org.gaul.s3proxy.auth.AuthenticationType;
import org.gaul.s3proxy.blobstore.BlobStore;
import org.gaul.s3proxy.blobstore.domain.MultipartUpload;
import org.gaul.s3proxy.nio2blob.TransientNio2BlobStore;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import software.amazon.awssdk.services.s3.model.CreateMultipartUploadRequest;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;

/**
 * An S3 server on loopback with one empty bucket, for one test. It can be stopped and started again
 * with its contents and its port. Flink's file systems in this process are pointed at it.
 */
public final class S3 implements BeforeEachCallback, AfterEachCallback {
  public static final String BUCKET = "bucket";
  public static final String ACCESS_KEY = "test-access-key";
  public static final String SECRET_KEY = "test-secret-key";

  private static final PluginManager PLUGINS =
      PluginUtils.createPluginManagerFromRootFolder(new Configuration());

  private final BlobStore contents = new TransientNio2BlobStore();
  private final String virtualHost;
  private S3Proxy server;
  private int port;

  /** For path-style requests. */
  public S3() {
    this(null);
  }

  /** For requests whose host is the bucket's name in front of this one. */
  public S3(String virtualHost) {
    this.virtualHost = virtualHost;
    contents.createContainer(BUCKET);
  }

  @Override
  public void beforeEach(ExtensionContext context) throws Exception {
    start();
    connect(Map.of());
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    stop();
  }

  public void start() throws Exception {
    S3Proxy.Builder builder =
        S3Proxy.builder()
            .blobStore(contents)
            .endpoint(URI.create(endpoint()))
            .awsAuthentication(AuthenticationType.AWS_V2_OR_V4, ACCESS_KEY, SECRET_KEY)
            .ignoreUnknownHeaders(true)
            .stopTimeout(0);
    server = (virtualHost == null ? builder : builder.virtualHost(virtualHost)).build();
    server.start();
    port = server.getPort();
  }

  public void stop() throws Exception {
    server.stop();
  }

  public String endpoint() {
    return "http://127.0.0.1:" + port;
  }

  /** Flink options that lead here and nowhere else, for a client that soon gives up. */
  public Map<String, String> options() {
    return Map.of(
        "s3.endpoint", endpoint(),
        "s3.endpoint.region", "us-east-1",
        "s3.path.style.access", "true",
        "s3.access-key", ACCESS_KEY,
        "s3.secret-key", SECRET_KEY,
        "s3.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "s3.attempts.maximum", "1",
        "s3.retry.limit", "1",
        "s3.retry.interval", "10ms");
  }

  /** Sets up Flink's file systems anew, with some of the options changed. */
  public void connect(Map<String, String> changes) {
    Configuration flink = Configuration.fromMap(options());
    changes.forEach(flink::setString);
    FileSystem.initialize(flink, PLUGINS);
  }

  /** The keys of all visible objects, directory markers included. */
  public List<String> keys() {
    List<String> keys = new ArrayList<>();
    String token = null;
    do {
      ListObjectsV2Response page =
          contents.list(
              ListObjectsV2Request.builder().bucket(BUCKET).continuationToken(token).build());
      page.contents().forEach(object -> keys.add(object.key()));
      token = page.nextContinuationToken();
    } while (token != null);
    // The store lists an object under a name of its own while it is being written.
    keys.removeIf(
        key -> key.matches(".*/part-.*-\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}"));
    return keys;
  }

  public byte[] get(String key) {
    try (InputStream in = contents.getBlob(BUCKET, key)) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void put(String key, byte[] content) {
    contents.putBlob(
        PutObjectRequest.builder()
            .bucket(BUCKET)
            .key(key)
            .contentLength((long) content.length)
            .build(),
        new ByteArrayInputStream(content));
  }

  /** Aborts every incomplete multipart upload, as a lifecycle rule does. */
  public void abortUploads() {
    for (var upload : contents.listMultipartUploads(BUCKET)) {
      contents.abortMultipartUpload(
          new MultipartUpload(
              upload.uploadId(),
              CreateMultipartUploadRequest.builder().bucket(BUCKET).key(upload.key()).build()));
    }
  }

  public void remove(String key) {
    contents.removeBlob(BUCKET, key);
  }
}
