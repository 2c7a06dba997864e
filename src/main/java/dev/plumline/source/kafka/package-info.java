/**
 * Kafka topics as messages, with each partition's position and topic id. {@code KafkaInput} is the
 * way in. It does not look inside a record.
 */
package dev.plumline.source.kafka;
