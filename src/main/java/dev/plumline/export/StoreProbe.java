package dev.plumline.export;

import static java.util.Objects.requireNonNull;

import dev.plumline.config.SetupException;
import dev.plumline.flink.ObjectStores;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.apache.flink.util.ExceptionUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out whether a store can be written, by making a hidden file and removing it. */
final class StoreProbe {
  private static final Logger LOG = LoggerFactory.getLogger(StoreProbe.class);

  /** The S3 client by itself would go on trying for many minutes. */
  private static final int PATIENCE_SECONDS = 20;

  private StoreProbe() {}

  static void requireWritable(ExportStore store) {
    FutureTask<Boolean> probe = new FutureTask<>(() -> probe(store));
    try {
      store.writer(); // Loading the S3 client takes a while, and is not the store's fault.
      Transfers.thread(probe).start();
      probe.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      throw refusal(
          store, "no answer in " + PATIENCE_SECONDS + " seconds; check s3.endpoint under flink", e);
    } catch (UnsupportedFileSystemSchemeException e) {
      throw refusal(
          store,
          "Flink has no S3 file system; put flink-s3-fs-hadoop in its plugins/s3-fs-hadoop/",
          e);
    } catch (ExecutionException e) {
      throw refusal(store, explain(store, requireNonNull(e.getCause())), e);
    } catch (IOException e) {
      throw refusal(store, explain(store, e), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw refusal(store, "the check was interrupted", e);
    } finally {
      probe.cancel(true);
    }
  }

  private static boolean probe(ExportStore store) throws IOException {
    FileSystem files = store.files();
    Path file = store.path(".plumline-check-" + UUID.randomUUID());
    List<Path> missing = new ArrayList<>();
    for (Path at = file.getParent();
        at != null && isMissing(files, at, missing.isEmpty());
        at = at.getParent()) {
      missing.add(at);
    }
    files.create(file, FileSystem.WriteMode.OVERWRITE).close();
    files.delete(file, false);
    try {
      for (Path directory : missing) {
        files.delete(directory, false);
      }
    } catch (IOException e) {
      LOG.info("Another writer has begun to use {}", store.root(), e);
    }
    return true;
  }

  /** A key may well be denied what lies above the export's own path. */
  private static boolean isMissing(FileSystem files, Path directory, boolean own)
      throws IOException {
    try {
      return !files.exists(directory);
    } catch (IOException e) {
      if (own) {
        throw e;
      }
      return false;
    }
  }

  private static String explain(ExportStore store, Throwable error) {
    String trace = ExceptionUtils.stringifyException(error);
    if (store.local()) {
      return error.getMessage() + "; choose a directory that this user can write";
    }

    if (trace.contains("NoSuchBucket") || trace.contains("UnknownStore")) {
      return "there is no bucket %s; create it, or check s3.endpoint under flink"
          .formatted(store.bucket());
    }
    if (trace.contains("NoAuthWithAWS")) {
      return "there are no keys; set s3.access-key and s3.secret-key under flink, or check the machine's or the pod's role";
    }

    return ObjectStores.advice(error)
        .orElse(
            String.valueOf(error.getMessage()).lines().findFirst().orElse("")
                + "; check s3.endpoint and s3.path.style.access under flink");
  }

  private static SetupException refusal(ExportStore store, String why, Exception cause) {
    return new SetupException("Cannot write to export.path " + store.root() + ": " + why, cause);
  }
}
