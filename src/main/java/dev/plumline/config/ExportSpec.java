package dev.plumline.config;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table's files. {@code path} is absolute or has a scheme; empty {@code columns} are all of them.
 */
public record ExportSpec(
    String path,
    String prefix,
    @Nullable String prefixColumn,
    List<String> columns,
    Rows rows,
    Format format,
    boolean header,
    Compression compression,
    int spread,
    long maxFileSize,
    Duration roll)
    implements Serializable {

  /** An upload may have 10,000 parts, and Flink's have 5 MiB. The rest is for what gzip may add. */
  private static final long MOST_UPLOADED = 48L << 30;

  public ExportSpec {
    maxFileSize =
        path.matches("(?s)(s3a?|oss)://.*") ? Math.min(maxFileSize, MOST_UPLOADED) : maxFileSize;
  }

  /** Whether the source table's name is part of the path. */
  public boolean template() {
    return TableSpec.PLACEHOLDER.matcher(path).find();
  }

  /** Which rows of a merge table are written. */
  public enum Rows {
    MERGED,
    CHANGES
  }

  /** How a row is written. */
  public enum Format {
    JSON,
    CSV,
    PARQUET
  }

  /** How a file is packed, or in Parquet each page. */
  public enum Compression {
    NONE,
    GZIP,
    SNAPPY,
    ZSTD
  }
}
