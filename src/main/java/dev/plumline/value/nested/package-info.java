/**
 * Converters of values that hold others: arrays, JSON and hstore. An array knows its elements only
 * by their converter.
 */
package dev.plumline.value.nested;
