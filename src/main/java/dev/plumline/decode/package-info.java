/**
 * Turns messages into changes and rejects: finds each record's feeds, maps its fields to columns,
 * and counts. Only {@link dev.plumline.decode.Formats} names a format. Knows nothing of sources or
 * connections, and merges no record with another.
 */
package dev.plumline.decode;
