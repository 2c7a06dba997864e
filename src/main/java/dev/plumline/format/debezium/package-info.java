/**
 * Debezium's change events, with or without schemas, and its encodings of values. Knows nothing of
 * how the connector is set, beyond {@code source.debezium}.
 */
package dev.plumline.format.debezium;
