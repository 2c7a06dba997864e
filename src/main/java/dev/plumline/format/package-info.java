/**
 * Turns bytes into messages: a {@link dev.plumline.format.SourceFormat} cuts files and reads
 * records. Each lives in a subpackage, and has one line in {@code decode.Formats}. Knows nothing of
 * routing, keys or Flink, and of a column only its type.
 */
package dev.plumline.format;
