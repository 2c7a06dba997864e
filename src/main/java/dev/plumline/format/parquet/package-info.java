/**
 * Parquet files. parquet-java decodes footers and values. Pages are fetched and unpacked here,
 * since its file reader needs Hadoop and holds a whole row group on the heap.
 */
package dev.plumline.format.parquet;
