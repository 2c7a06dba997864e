package dev.plumline.format;

import dev.plumline.config.SourceSpec;
import java.io.IOException;
import java.io.InputStream;
import java.util.Set;
import java.util.function.Function;

/**
 * All that the rest of the job knows of a format.
 *
 * @param name its word in {@code source.format}. Savepoints hold it, so it never changes
 * @param dialect makes a reader of its messages, for one thread
 */
public record SourceFormat(
    String name, Set<Trait> traits, Cutter cutter, Function<SourceSpec, Dialect> dialect) {
  /** What decides the settings that apply to a format. */
  public enum Trait {
    /** A record names its source table, and says itself whether it is a delete. */
    CDC,
    /** It has a {@link Dialect#position}, for {@code order-by: log-position}. */
    LOG_POSITION,
    /** Several readers can share one of its files, each given a {@link SeekableContent}. */
    SPLIT,
    /** Its Kafka messages name schemas that {@code source.registry} has. */
    REGISTRY,
    /** Its rows are flat text, as {@code source.csv} describes them. */
    CSV,
    /** Its values are written as {@code source.debezium} describes them. */
    DEBEZIUM
  }

  /** Starts on a file. Closing the reader closes the stream. */
  public interface Cutter {
    MessageReader open(InputStream content, InputFile file) throws IOException;
  }

  public boolean has(Trait trait) {
    return traits.contains(trait);
  }
}
