/**
 * Turns messages into changes and rejects: finds each record's feeds, maps its fields to columns,
 * and counts. Only {@link dev.plumline.decode.Formats} names a format. Knows nothing of sources or
 * connections, and keeps nothing from one record for the next.
 */
package dev.plumline.decode;
