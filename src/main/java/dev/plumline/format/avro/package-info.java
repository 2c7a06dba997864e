/**
 * Avro: container files, and Kafka messages whose schemas are in a registry. Each schema is
 * compiled once into readers that write JSON, so that later code knows nothing of Avro.
 */
package dev.plumline.format.avro;
