/**
 * Converters of integers, decimals, floats and money. They know nothing of the format that a value
 * came in.
 */
package dev.plumline.value.number;
