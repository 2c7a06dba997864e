package dev.plumline.export;

import dev.plumline.config.ExportSpec;
import java.util.List;

/** All that it takes to make Parquet files of {@link PackedRows}. Unfinished files store it. */
record ParquetLayout(List<Field> fields, ExportSpec.Compression compression, long maxSize) {
  record Field(String name, ParquetType type) {}
}
