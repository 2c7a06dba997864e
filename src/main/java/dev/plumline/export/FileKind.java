package dev.plumline.export;

import org.jspecify.annotations.Nullable;

/**
 * What one table's files have in common. It is kept with unfinished files, so that they can be
 * finished after the job file has changed.
 *
 * @param root the export's path, ending in a slash
 * @param format {@code json}, {@code csv} or {@code parquet}
 * @param gzip whether the whole file is packed
 * @param columns as in a table definition
 * @param parquet null for the other formats
 */
record FileKind(
    String table,
    String root,
    String format,
    boolean gzip,
    String columns,
    @Nullable ParquetLayout parquet) {
  String extension() {
    return (format.equals("json") ? ".jsonl" : "." + format) + (gzip ? ".gz" : "");
  }
}
