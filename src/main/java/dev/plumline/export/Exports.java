package dev.plumline.export;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.change.Receipt;
import dev.plumline.change.Receipt.Exported;
import dev.plumline.change.Streams;
import dev.plumline.config.ExportSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The export's place in a job.
 *
 * <p>Rows become lines next to the fold, and are shuffled by prefix to writers. A writer keeps an
 * unfinished file to itself, and in its checkpoints. It stores the file whole but invisible when it
 * closes, and hands the committer a receipt, which makes it visible. So at every checkpoint a row
 * is in just one place, a writer's state or a receipt, and nothing in the store is ever appended
 * to.
 */
public final class Exports {
  private static final Logger LOG = LoggerFactory.getLogger(Exports.class);

  private Exports() {}

  /**
   * The two ways on from the fold.
   *
   * @param rows what goes on to staging
   * @param files a receipt for each finished file
   */
  public record Split(DataStream<Event> rows, DataStream<Receipt> files) {}

  /** Adds the export's operators behind the fold, to which the first of them is chained. */
  public static Split wire(DataStream<Event> folded, Plan plan) {
    SingleOutputStreamOperator<Event> rows =
        folded
            .transform("split export", Streams.EVENTS, new SplitOperator(plan))
            .uid("export-split");
    SingleOutputStreamOperator<Receipt> files =
        rows.getSideOutput(SplitOperator.LINES)
            .partitionCustom((Integer lane, int writers) -> lane % writers, Lines::lane)
            .transform("write export", Streams.RECEIPTS, new WriteOperator(plan))
            .uid("export-write");
    rows.getTransformation().setParallelism(folded.getParallelism(), false);
    files.getTransformation().setParallelism(folded.getParallelism(), false);
    return new Split(rows, files);
  }

  /**
   * Makes sure that each export's settings fit its table, and that its path can be written.
   *
   * @throws SetupException if not
   */
  public static void check(Plan plan) {
    Set<ExportStore> stores = new LinkedHashSet<>();
    plan.feeds().forEach(new ExportPlaces(plan)::claim);
    for (TableSpec entry : plan.job().tables()) {
      ExportSpec export = entry.export();
      if (export != null
          && !export.template()
          && entry.template()
          && (entry.creates() || !entry.wildcard())) {
        throw new SetupException(
            "The tables of %s would mix their files in %s; put {schema} and {table} in export.path"
                .formatted(entry.name(), export.path()));
      } else if (export != null) {
        stores.add(ExportStore.at(ExportLayout.fixedPart(export)));
      }
    }
    for (ExportStore store : stores) {
      try (Wait unusedWait = Waits.UNLISTED.begin(store.root())) {
        StoreProbe.requireWritable(store);
      }
    }
  }

  /** What {@code check} prints about a table's export. */
  public static String describe(Plan plan, Feed feed) {
    return Description.of(ExportLayout.of(plan, feed));
  }

  /** Where a receipt's file is once it is published. */
  public static String path(byte[] handle) {
    try {
      return Upload.of(handle).path();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Makes files visible, waiting for a store that is away. Doing it twice does no harm.
   *
   * @param onPublished hears each visible file's path, from any thread
   * @return the paths of the files that are neither visible nor waiting to be
   */
  public static List<String> publish(Plan plan, List<byte[]> handles, Consumer<String> onPublished)
      throws IOException {
    Waits waits = Waits.of(plan.job());
    List<Upload> uploads = new ArrayList<>();
    Map<ExportStore, Duration> loading = new HashMap<>();
    for (byte[] handle : handles) {
      Upload upload = Upload.of(handle);
      uploads.add(upload);
      if (upload.bounded()) {
        loading.put(upload.store(), upload.patience());
      }
    }
    // An earlier run's marker must not vouch for a load that is half visible.
    Transfers.each(
        loading.keySet(), store -> store.unmarkSuccess(waits, requireNonNull(loading.get(store))));
    Queue<String> missing = new ConcurrentLinkedQueue<>();
    Transfers.each(
        uploads,
        upload -> {
          if (upload.publish(waits)) {
            onPublished.accept(upload.path());
          } else {
            missing.add(upload.path());
          }
        });
    return List.copyOf(missing);
  }

  /** Ends a bounded run's export, once all of its files are visible. */
  public static void markSuccess(Plan plan) throws IOException {
    Transfers.each(
        stores(plan),
        store -> store.markSuccess(Waits.of(plan.job()), plan.job().target().retryFor()));
  }

  /** Removes files that will never be published, as far as the store allows. */
  public static void discard(List<Exported> files) {
    try {
      Transfers.each(files, file -> Upload.of(file.handle()).discard());
    } catch (IOException e) {
      LOG.warn("Some unpublished export files remain", e);
    }
  }

  private static List<ExportStore> stores(Plan plan) {
    return plan.feeds().stream()
        .filter(feed -> feed.spec().export() != null && !feed.awaitsSource())
        .map(feed -> ExportLayout.store(plan, feed))
        .distinct()
        .toList();
  }
}
